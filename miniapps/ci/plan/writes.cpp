// The paper's weighted write frequencies, and the regions that are cut by them.

#include <algorithm>
#include <numeric>

#include "miniapps/ci/plan/teams.hpp"

namespace roofbeam::ci {
namespace {

/// The end of the longest run from `first` with at most this much work.
Index reach_forward(const std::vector<double>& before, Index first, double most) {
  return std::ranges::upper_bound(before, before[first] + most) - before.begin() - 1;
}

double least_capacity(const std::vector<double>& before, Index parts) {
  double enough = before.back();
  double too_little = enough / real(parts + 1);
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (enough + too_little) / 2;
    Index end = 0;
    for (Index part = 0; part < parts; ++part) end = reach_forward(before, end, middle);
    (end + 1 == std::ssize(before) ? enough : too_little) = middle;
  }
  return enough * (1 + 1e-9);
}

}  // namespace

std::vector<ByTerm<Index>> writes_to_rows(const Structure& structure, Range output, Range input) {
  const Side& side = structure.basis.side(rows);
  std::vector<ByTerm<Index>> writes(output.size());
  const Range own = common_part(output, input);
  for (Index row = own.begin; row < own.end; ++row) {
    writes[row - output.begin][diagonal_term] = side.sector(row).partners.size();
    writes[row - output.begin][columns_term] =
        structure.column_jumps(side.sector_of[row], side.sector_of[row]);
  }
  std::vector<LinkRun> runs;
  const auto add = [&](Term term, const Intermediates& intermediates, const auto& per_jump) {
    for (Index i = 0; i < intermediates.size(); ++i) {
      find_runs(side, links_within(intermediates[i], input), std::array{side.size()}, runs);
      for (const Removal& link : links_within(intermediates[i], output)) {
        for (const LinkRun& from : runs)
          writes[link.determinant - output.begin][term] +=
              from.count * per_jump(side.sector_of[link.determinant], from.sector);
      }
    }
  };
  add(rows_term, structure.like[rows], [&](int to, int from) {
    return std::min(side.sectors[to].partners.size(), side.sectors[from].partners.size());
  });
  add(mixed_term, structure.mixed[rows], structure.mixed_jumps);
  return writes;
}

std::vector<Range> cut_by_writes(std::span<const ByTerm<Index>> writes, const ByTerm<double>& weights,
                                 Index parts) {
  std::vector<double> before{0};
  for (const ByTerm<Index>& row : writes)
    before.push_back(std::inner_product(row.begin(), row.end(), weights.begin(), before.back()));
  const double capacity = least_capacity(before, parts);
  // Where each part must end at the earliest, for the later ones to manage the rest.
  std::vector<Index> earliest(parts, std::ssize(writes));
  for (Index part = parts - 2; part >= 0; --part)
    earliest[part] = std::ranges::lower_bound(before, before[earliest[part + 1]] - capacity) - before.begin();
  std::vector<Range> cut;
  for (Index part = 0, first = 0; part < parts; first = cut[part++].end) {
    const double even = (before.back() - before[first]) / real(parts - part);
    Index end = reach_forward(before, first, even);
    if (end < std::ssize(writes) && before[end] + before[end + 1] < 2 * (before[first] + even)) ++end;
    end = std::max(earliest[part], std::min(end, reach_forward(before, first, capacity)));
    cut.push_back({first, end});
  }
  return cut;
}

std::vector<ThreadRegion> regions_by_writes(std::span<const ByTerm<Index>> writes,
                                            const ByTerm<double>& weights, int threads) {
  constexpr double heavy_share = 0.05;
  const auto work_of = [&](Index row) {
    return std::inner_product(writes[row].begin(), writes[row].end(), weights.begin(), 0.0);
  };
  std::vector<Index> order(writes.size());
  std::iota(order.begin(), order.end(), 0);
  double mean = 0;
  for (const Index row : order) mean += work_of(row) / threads;
  const auto light =
      std::ranges::stable_partition(order, [&](Index row) { return work_of(row) > heavy_share * mean; });
  std::ranges::stable_sort(order.begin(), light.begin(), std::greater(), work_of);

  std::vector<ThreadRegion> regions(threads);
  const auto give = [&](ThreadRegion& region, Index row) {
    if (region.runs.empty() || region.runs.back().end != row) region.runs.push_back({row, row});
    ++region.runs.back().end;
    region.work += work_of(row);
  };
  for (const Index row : std::span(order.begin(), light.begin()))
    give(*std::ranges::min_element(regions, {}, &ThreadRegion::work), row);
  auto next = light.begin();
  double owed = 0;  // To the threads so far, which the next one makes up for.
  for (ThreadRegion& region : regions) {
    for (; next != light.end() &&
           (region.work + work_of(*next) / 2 < mean + owed || &region == &regions.back());
         ++next)
      give(region, *next);
    owed += mean - region.work;
  }
  return regions;
}

}  // namespace roofbeam::ci
