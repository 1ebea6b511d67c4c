#include "miniapps/mg/aggregates/plan/border.hpp"

#include <algorithm>

namespace roofbeam::mg::aggregates {

std::vector<RankRun> runs_of(std::span<const RankNode> list) {
  std::vector<RankRun> runs;
  for (Index i = 0; i < std::ssize(list); ++i) {
    if (runs.empty() || runs.back().rank != list[i].rank) runs.push_back({list[i].rank, {i, i}});
    ++runs.back().nodes.end;
  }
  return runs;
}

std::vector<RankNode> grouped_by_rank(std::span<const RankNode> list) {
  std::vector<RankRun> runs = runs_of(list);
  std::ranges::sort(runs, {}, [](const RankRun& run) { return std::pair(run.rank, run.nodes.begin); });
  std::vector<RankNode> grouped;
  grouped.reserve(list.size());
  for (const RankRun& run : runs)
    grouped.insert(grouped.end(), list.begin() + run.nodes.begin, list.begin() + run.nodes.end);
  return grouped;
}

void sort_without_repeats(std::vector<RankNode>& list) {
  // Most repeats are neighbours already.
  list.erase(std::ranges::unique(list).begin(), list.end());
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

NodeIndex place_in(std::span<const RankNode> list, RankNode node) {
  return static_cast<NodeIndex>(std::ranges::lower_bound(list, node) - list.begin());
}

}  // namespace roofbeam::mg::aggregates
