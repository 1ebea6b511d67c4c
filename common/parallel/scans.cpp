#include "common/parallel/scans.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "common/parallel/loops.hpp"

namespace roofbeam {
namespace {

// These passes wait for memory, so the vectors that every CPU has are wide enough.
using ScanVector [[gnu::vector_size(2 * sizeof(double))]] = double;
constexpr Index scan_block = 1024;

/// Folds the values with `join`, which takes vectors, in several chains at once. `neutral` changes nothing.
template <class Join>
double fold_values(std::span<const double> values, double neutral, Join join) {
  std::array<ScanVector, 4> chains{};
  chains.fill(ScanVector{neutral, neutral});
  const std::size_t step = 2 * chains.size();
  std::size_t at = 0;
  for (; at + step <= values.size(); at += step) {
    for (std::size_t chain = 0; chain < chains.size(); ++chain) {
      ScanVector next;
      std::memcpy(&next, &values[at + 2 * chain], sizeof next);
      chains[chain] = join(chains[chain], next);
    }
  }
  ScanVector all = join(join(chains[0], chains[1]), join(chains[2], chains[3]));
  for (; at < values.size(); ++at) all = join(all, ScanVector{values[at], neutral});
  return join(all, ScanVector{all[1], neutral})[0];
}

double quick_sum(std::span<const double> values) {
  return fold_values(values, 0, [](ScanVector a, ScanVector b) { return a + b; });
}

/// Each thread's result, after it has called `scan(result, block, its position)` on its blocks in order.
template <class Result, class Scan>
std::vector<Result> scan_in_blocks(std::span<const double> values, Result neutral, Scan scan) {
  std::vector<Result> results(omp_get_max_threads(), neutral);
  share_among_threads(std::ssize(values), values_worth_a_thread, [&](Range part, int thread) {
    Result result = neutral;
    for (Index at = part.begin; at < part.end; at += scan_block)
      scan(result, values.subspan(at, std::min(scan_block, part.end - at)), at);
    results[thread] = result;
  });
  return results;
}

}  // namespace

std::optional<Index> first_not_finite(std::span<const double> values) {
  const Index none = std::ssize(values);
  const Index first = std::ranges::min(
      scan_in_blocks(values, none, [&](Index& found, std::span<const double> block, Index at) {
        if (found != none || std::isfinite(quick_sum(block))) return;
        const auto bad = std::ranges::find_if_not(block, [](double value) { return std::isfinite(value); });
        if (bad != block.end()) found = at + (bad - block.begin());
      }));
  return first == none ? std::nullopt : std::optional(first);
}

long double sum_of_values(std::span<const double> values) {
  const std::vector<long double> sums =
      scan_in_blocks(values, 0.0L, [](long double& sum, std::span<const double> block, Index /*at*/) {
        const double quick = quick_sum(block);
        sum += std::isfinite(quick) ? quick : std::accumulate(block.begin(), block.end(), 0.0L);
      });
  return std::accumulate(sums.begin(), sums.end(), 0.0L);
}

std::array<double, 2> extremes_of_values(std::span<const double> values) {
  using Extremes = std::array<double, 2>;
  Extremes all{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  const auto widen = [](Extremes& found, std::span<const double> block, Index /*at*/) {
    found = {fold_values(block, found[0], [](ScanVector a, ScanVector b) { return b < a ? b : a; }),
             fold_values(block, found[1], [](ScanVector a, ScanVector b) { return b > a ? b : a; })};
  };
  for (const auto& [least, most] : scan_in_blocks(values, all, widen))
    all = {std::min(all[0], least), std::max(all[1], most)};
  return all;
}

double largest_magnitude_in_block(std::span<const double> values) {
  if (std::isnan(quick_sum(values)) &&
      std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return HUGE_VAL;
  return fold_values(values, 0, [](ScanVector a, ScanVector b) {
    const ScanVector magnitude = -b > b ? -b : b;
    return magnitude > a ? magnitude : a;
  });
}

}  // namespace roofbeam
