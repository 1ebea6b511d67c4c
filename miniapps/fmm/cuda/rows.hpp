#pragma once

// Plain passes over the caller's rows and the records, as `Operations` describes them.

#include "common/gpu/table.hpp"
#include "miniapps/fmm/backend.hpp"

namespace roofbeam::fmm::cuda {

/// Ranges, as the places that they take one after the other.
class LinedUpRuns {
 public:
  struct View {
    const Index* starts;
    const Range* runs;
    Index count;
    Index items;
  };

  View assign(std::span<const Range> runs);

 private:
  gpu::Table<Index> starts_;
  gpu::Table<Range> runs_;
};

void copy_rows(const Strided& rows, Index width, double* to);
Extent fill_records(const Strided& rows, std::optional<double> period, Record* records,
                    gpu::Room<double>& room);
/// Without `origins`, each record keeps its place.
void copy_runs(const Record* from, const LinedUpRuns::View& runs, Record* to, Index* origins);
void renumber(std::span<Record> records);
void gather(const Strided& rows, Index width, const Index* numbers, Index count, double* to);
void scatter(const double* rows, const Index* origins, const Results& results);

double sum_of(const Strided& values, gpu::Room<double>& room);
/// The sums of the squares and of the fourth powers of the rows' first values, which may lie beyond a double.
Norms even_powers_of(const Strided& rows, Index width, gpu::Room<double>& room);

}  // namespace roofbeam::fmm::cuda
