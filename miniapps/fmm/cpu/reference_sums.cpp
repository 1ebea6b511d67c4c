#include "miniapps/fmm/cpu/reference_sums.hpp"

#include <omp.h>

#include <algorithm>

#include "miniapps/fmm/cpu/ewald.hpp"
#include "miniapps/fmm/cpu/source_block.hpp"

namespace roofbeam::fmm::cpu {
namespace {

using ReferenceSums = std::vector<ReferenceSum>;

/// A thread with fewer pairs would mostly set up, and wait.
Index threads_for(Index sources, Index targets, Index least_pairs) {
  return std::clamp<Index>(std::min(sources, sources * targets / least_pairs), 1, omp_get_max_threads());
}

/// In a fixed order, so that the same threads give the same bits.
ReferenceSums added(std::span<const ReferenceSums> parts) {
  ReferenceSums totals = parts.front();
#pragma omp parallel for if (parts.size() > 4)
  for (std::size_t i = 0; i < totals.size(); ++i) {
    for (const ReferenceSums& part : parts.subspan(1)) {
      for (int which = 0; which < 4; ++which) totals[i].field[which] += part[i].field[which];
      for (int kind = 0; kind < 2; ++kind) {
        totals[i].largest_part[kind] = std::max(totals[i].largest_part[kind], part[i].largest_part[kind]);
        totals[i].sum_of_parts[kind] += part[i].sum_of_parts[kind];
      }
    }
  }
  return totals;
}

ReferenceSums sums_in_free_space(const Kernels& kernels, Index block_sources, const Strided& sources,
                                 const Strided& charges, std::span<const Position> targets) {
  std::vector<ReferenceSums> parts(threads_for(sources.count, std::ssize(targets), 100'000));
#pragma omp parallel for if (parts.size() > 1)
  for (Index part = 0; part < std::ssize(parts); ++part) {
    const Range mine = share(sources.count, std::ssize(parts), part);
    parts[part].resize(targets.size());
    SourceBlock block(block_sources);
    for (Index first = mine.begin; first < mine.end; first += block_sources) {
      const Index count = std::min(block_sources, mine.end - first);
      for (Index j = 0; j < count; ++j) {
        const double* row = sources[first + j];
        block.set(j, {row[0], row[1], row[2]}, *charges[first + j]);
      }
      for (std::size_t i = 0; i < targets.size(); ++i)
        kernels.sum_reference(targets[i], block.points({0, count}), nullptr, parts[part][i]);
    }
  }
  return added(parts);
}

ReferenceSums sums_in_a_cube(const Kernels& kernels, double period, double accuracy, const Strided& sources,
                             const Strided& charges, std::span<const Position> targets) {
  const Index count = std::ssize(targets);
  const Index threads = threads_for(sources.count, count + pairs_like_spreading, 500'000);
  const EwaldSum ewald(kernels, {accuracy, real(sources.count) / real(threads), real(count)}, period);
  std::vector<ReferenceSums> parts(threads);
  std::vector<Matrix> structures(threads);
#pragma omp parallel for if (threads > 1)
  for (Index part = 0; part < threads; ++part) {
    parts[part].resize(count);
    structures[part] =
        ewald.add_near(targets, sources, charges, share(sources.count, threads, part), parts[part]);
  }
  ReferenceSums totals = added(parts);
  Matrix& structure = structures.front();
#pragma omp parallel for if (threads > 4)
  for (Index row = 0; row < structure.rows(); ++row) {
    for (const Matrix& other : std::span(structures).subspan(1))
      std::transform(other[row], other[row] + other.columns(), structure[row], structure[row], std::plus());
  }
  constexpr Index at_once = 64;
#pragma omp parallel for if (count > at_once)
  for (Index first = 0; first < count; first += at_once) {
    const Index size = std::min(at_once, count - first);
    ewald.add_waves(targets.subspan(first, size), structure, std::span(totals).subspan(first, size));
  }
  return totals;
}

}  // namespace

std::vector<ReferenceSum> reference_sums(const Kernels& kernels, const Plan& plan, double accuracy,
                                         const Strided& sources, const Strided& charges,
                                         const Strided& targets) {
  if (sources.count == 0 || targets.count == 0) return ReferenceSums(targets.count);
  std::vector<Position> places(targets.count);
  for (Index i = 0; i < targets.count; ++i) {
    const double* row = targets[i];
    places[i] = plan.period ? around_origin(row, *plan.period) : Position{row[0], row[1], row[2]};
  }
  return plan.period
             ? sums_in_a_cube(kernels, *plan.period, accuracy, sources, charges, places)
             : sums_in_free_space(kernels, plan.sources_in_a_direct_block(), sources, charges, places);
}

}  // namespace roofbeam::fmm::cpu
