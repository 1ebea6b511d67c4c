#include "miniapps/fmm/model/census.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "miniapps/fmm/plan/tree/stages.hpp"

namespace roofbeam::fmm {
namespace {

/// Along one axis of a level: the boxes with a box at this offset, whose parents touch.
double boxes_with_offset(Range boxes, int offset, bool periodic) {
  const int apart = std::abs(offset);
  if (periodic) return static_cast<double>(apart == 3 ? boxes.size() / 2 : boxes.size());
  // Three apart, the lower of the two must be a lower child.
  const Range lower{boxes.begin, std::max(boxes.begin, boxes.end - apart)};
  return static_cast<double>(apart == 3 ? ceil_div(lower.end, 2) - ceil_div(lower.begin, 2) : lower.size());
}

}  // namespace

double Census::m2l_pairs() const { return std::accumulate(m2l.begin(), m2l.end(), 0.0); }

Census Census::scaled(double factor) const {
  Census all = *this;
  for (double* count : all.totals()) *count *= factor;
  for (double& count : all.m2l) count *= factor;
  return all;
}

std::vector<StageSize> EvenCube::stages() const {
  const LeafGrid leaves = grid();
  const double all = std::max(sources, targets);
  const auto boxes_on = [&](int level) {
    const Index side = Index{1} << std::max(0, leaves.depth - level);
    const Index first = leaves.first_of(leaves.cells);
    return cubed(real(ceil_div(first + leaves.cells, side) - first / side));
  };
  const auto fullest_on = [&](int level) {
    const double cells = level == 0 ? real(leaves.cells)
                                    : std::min(real(leaves.cells) / 2, std::ldexp(1.0, leaves.depth - level));
    return all * cubed(cells / real(leaves.cells));
  };
  const Stages stages(ranks, plan);
  std::vector<StageSize> sizes;
  for (int number = 0; number < stages.count(); ++number) {
    const Stage stage = stages.of(ranks - 1, number);
    const Index teams = stages.teams_before(number);
    StageSize size{.teams = teams,
                   .ranks = stage.team.size(),
                   .parts = real(stages.teams_before(number + 1)) / real(teams),
                   .is_last = stage.is_last};
    const auto of_team = [&](int level) { return std::ceil(boxes_on(level) / real(teams)); };
    const double limit = real(stage.block_limit(std::llround(all / real(teams)), plan.leaf_size));
    int depth = 0;
    while (depth < leaves.depth && fullest_on(depth) > limit) size.boxes += of_team(++depth);
    for (int level = 0, levels = 1; level < depth; level += std::exchange(levels, 1)) {
      while (levels < levels_in_a_pass && fullest_on(level) > std::ldexp(limit, 3 * levels - 1)) ++levels;
      size.summed_counts.push_back(std::ldexp(of_team(level), 3 * levels));
    }
    size.splits_at_cuts = depth < leaves.depth;
    sizes.push_back(std::move(size));
  }
  return sizes;
}

LeafGrid EvenCube::grid() const {
  const double points = std::max(sources, targets);
  if (plan.is_direct && points > real(plan.leaf_size)) return {2, 1};  // The root is split just once.
  if (!plan.period) return leaf_grid({1, 1, 1}, points, plan.leaf_size);
  LeafGrid grid;
  while (points / cubed(static_cast<double>(grid.cells)) > static_cast<double>(plan.leaf_size))
    grid = {2 * grid.cells, grid.depth + 1};
  return grid;
}

Census EvenCube::census() const {
  const auto [cells, depth] = grid();
  const Index first = grid().first_of(cells);
  const auto side = static_cast<double>(cells);
  const bool periodic = plan.period.has_value();
  Census census{.sources = sources, .targets = targets, .leaves = cubed(side), .boxes = 1};
  census.idle_ranks = std::max(0.0, real(ranks) - census.leaves);
  census.sorted_points =
      (plan.mutual ? sources : sources + targets) * static_cast<double>(ceil_div(depth, levels_in_a_pass));
  for (int above = 0; above < depth; ++above) {
    const Range boxes{first >> above, ceil_div(first + cells, Index{1} << above)};
    census.boxes += cubed(static_cast<double>(boxes.size()));
    for (int index = 0; index < offset_count; ++index) {
      const BoxOffset offset = offset_at(index);
      if (!is_well_separated(offset)) continue;
      census.m2l[index] += boxes_with_offset(boxes, offset[0], periodic) *
                           boxes_with_offset(boxes, offset[1], periodic) *
                           boxes_with_offset(boxes, offset[2], periodic);
    }
  }
  const double between_two_leaves = sources * targets / (census.leaves * census.leaves);
  const double touching = cubed(periodic ? 3 * side : 3 * side - 2);
  census.pairs = touching * between_two_leaves;
  // Two leaves of one rank share their sums. Each rank is taken to have a cube of leaves.
  const double block = std::max(1.0, side / std::cbrt(ranks));
  const double within_ranks = ranks == 1 ? touching : cubed(side / block) * cubed(3 * block - 2);
  const double shared = plan.mutual ? (within_ranks - census.leaves) / 2 : 0;
  (plan.mutual ? census.mutual_sums : census.one_way_sums) = (touching - shared) * between_two_leaves;
  return census;
}

}  // namespace roofbeam::fmm
