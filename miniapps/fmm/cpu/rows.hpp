#pragma once

// Plain passes over rows and records, as `Operations` describes them.

#include "miniapps/fmm/backend.hpp"

namespace roofbeam::fmm::cpu {

void copy_rows(const Strided& rows, Index width, double* to);
Extent fill_records(const Region& region, const Strided& rows, std::optional<double> period,
                    Records& records);
void line_up(const Region& region, const Record* from, std::span<const Range> pieces, Record* to,
             Index* origins);
void renumber(const Region& region, std::span<Record> records);
void gather(const Region& region, const Strided& charges, const Index* origins, double* to);
void scatter(const Region& region, const double* rows, const Index* origins, const Results& results);
Drawn draw(const Lottery& lottery);
std::vector<double> pick_rows(const Strided& rows, Index width, std::span<const Index> numbers);

}  // namespace roofbeam::fmm::cpu
