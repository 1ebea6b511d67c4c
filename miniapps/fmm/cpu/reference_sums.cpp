#include "miniapps/fmm/cpu/reference_sums.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>

#include "miniapps/fmm/cpu/ewald.hpp"

namespace roofbeam::fmm::cpu {
namespace {

/// Copies some rows into a matrix's first three, and returns them with its fourth as their charges.
Points as_columns(const Strided& rows, Range part, std::optional<double> period, Matrix& columns) {
  for (Index i = 0; i < part.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const double given = rows[part.begin + i][axis];
      columns[axis][i] = period ? std::remainder(given, *period) : given;
    }
  }
  return {{columns[0], columns[1], columns[2]}, columns[3], part.size()};
}

void add_sum(const ReferenceSum& part, ReferenceSum& total) {
  for (int which = 0; which < 4; ++which) total.field[which] += part.field[which];
  for (int kind = 0; kind < 2; ++kind) {
    total.largest_part[kind] = std::max(total.largest_part[kind], part.largest_part[kind]);
    total.sum_of_parts[kind] += part.sum_of_parts[kind];
  }
}

}  // namespace

std::vector<ReferenceSum> reference_sums(const Kernels& kernels, const Plan& plan, double accuracy,
                                         const Strided& sources, const Strided& charges,
                                         const Strided& targets) {
  const std::optional<double> period = plan.period;
  const Index block_sources = plan.sources_in_a_direct_block();
  Matrix target_columns(4, targets.count);
  const Points sample = as_columns(targets, {0, targets.count}, period, target_columns);
  std::vector<ReferenceSum> total(targets.count);
#pragma omp parallel
  if (const Range mine = share(sources.count, omp_get_num_threads(), omp_get_thread_num()); !mine.empty()) {
    std::vector<ReferenceSum> sums(targets.count);
    std::optional<EwaldSum> ewald;
    if (period) ewald.emplace(kernels, *period, accuracy);
    Matrix columns(4, block_sources);
    for (Index first = mine.begin; first < mine.end; first += block_sources) {
      const Points block =
          as_columns(sources, {first, std::min(mine.end, first + block_sources)}, period, columns);
      for (Index j = 0; j < block.count; ++j) columns[3][j] = *charges[first + j];
      if (ewald) {
        ewald->add_near(sample, block, sums);
      } else {
        kernels.sum_reference(sample, block, nullptr, sums.data());
      }
    }
    if (ewald) ewald->add_waves(sample, sums);
#pragma omp critical
    for (Index i = 0; i < targets.count; ++i) add_sum(sums[i], total[i]);
  }
  return total;
}

}  // namespace roofbeam::fmm::cpu
