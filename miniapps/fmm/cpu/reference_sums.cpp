#include "miniapps/fmm/cpu/reference_sums.hpp"

#include <algorithm>

#include "miniapps/fmm/cpu/ewald.hpp"
#include "miniapps/fmm/cpu/source_block.hpp"
#include "miniapps/fmm/cpu/thread_sums.hpp"

namespace roofbeam::fmm::cpu {
namespace {

using ReferenceSums = std::vector<ReferenceSum>;

ReferenceSums sums_in_free_space(const Kernels& kernels, Index block_sources, const Strided& sources,
                                 const Strided& charges, std::span<const Position> targets) {
  ThreadSums by_thread(std::ssize(targets));
  share_among_threads(sources.count, direct_sources_worth_a_thread(std::ssize(targets)),
                      [&](Range mine, int thread) {
                        const std::span sums = by_thread.of(thread);
                        SourceBlock block(block_sources);
                        for (Index first = mine.begin; first < mine.end; first += block_sources) {
                          const Index count = std::min(block_sources, mine.end - first);
                          for (Index j = 0; j < count; ++j) {
                            const double* row = sources[first + j];
                            block.set(j, {row[0], row[1], row[2]}, *charges[first + j]);
                          }
                          for (std::size_t i = 0; i < targets.size(); ++i)
                            kernels.sum_reference(targets[i], block.points({0, count}), nullptr, sums[i]);
                        }
                      });
  return by_thread.totals();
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
  if (!plan.period)
    return sums_in_free_space(kernels, plan.sources_in_a_direct_block(), sources, charges, places);
  const EwaldSplit split(accuracy, real(sources.count), real(targets.count));
  return EwaldSum(kernels, split, *plan.period).at(places, sources, charges);
}

}  // namespace roofbeam::fmm::cpu
