#include "miniapps/mg/plan/process_grid.hpp"

#include <cmath>

namespace roofbeam::mg {
namespace {

/// Every rank lists the ranges of all positions on every level, which must stay small beside its own cells.
constexpr Index most_positions = Index{1} << 14;
/// The costs are estimates, so ranks stay idle only for a clear gain.
constexpr double least_gain = 1.05;
constexpr double least_cells_saved = 2048;

/// Even cuts keep a coarse cell's fine cells together.
Range part_of_axis(Index cells, Index parts, Index part) {
  return share_in_grains({0, cells}, cells >= 4 * parts ? 2 : 1, parts, part);
}

/// The layers that the busiest rank sweeps. A halo along z weighs more, since it costs whole vectors.
double swept_along(const Shape& cells, int axis, Index ranks) {
  constexpr std::array halo{3.0, 3.1, 8.0};  // For each neighbour.
  return real(part_of_axis(cells[axis], ranks, 0).size()) + real(std::min<Index>(ranks - 1, 2)) * halo[axis];
}

struct CheapestGrid {
  void consider(const Shape& cells, const Shape& other) {
    double swept = std::ranges::max(other) <= most_positions ? 1 : HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis) swept *= swept_along(cells, axis, other[axis]);
    if (swept < cost) *this = {other, swept};
  }

  Shape grid{};
  double cost = HUGE_VAL;
};

CheapestGrid grid_of_all(const Shape& cells, Index ranks) {
  std::vector<Index> divisors;
  for (Index divisor = 1; divisor * divisor <= ranks; ++divisor) {
    if (ranks % divisor == 0) divisors.insert(divisors.end(), {divisor, ranks / divisor});
  }
  CheapestGrid best;
  best.consider(cells, {ranks, 1, 1});
  for (const Index x : divisors) {
    for (const Index y : divisors) {
      if (ranks / x % y == 0) best.consider(cells, {x, y, ranks / x / y});
    }
  }
  return best;
}

/// Those that sweep less than any smaller count does, rising.
std::vector<Index> useful_counts(const Shape& cells, int axis, Index ranks) {
  std::vector<Index> counts{1};
  for (Index count = 2; count <= std::min({ranks, cells[axis], most_positions}); ++count) {
    if (swept_along(cells, axis, count) < swept_along(cells, axis, counts.back())) counts.push_back(count);
  }
  return counts;
}

CheapestGrid grid_of_at_most(const Shape& cells, Index ranks) {
  const std::vector<Index> along_y = useful_counts(cells, 1, ranks);
  const std::vector<Index> along_z = useful_counts(cells, 2, ranks);
  CheapestGrid best;
  for (const Index x : useful_counts(cells, 0, ranks)) {
    for (const Index y : along_y) {
      if (x * y > ranks) break;
      best.consider(cells, {x, y, *std::prev(std::ranges::upper_bound(along_z, ranks / x / y))});
    }
  }
  return best;
}

}  // namespace

Shape choose_grid(const Shape& cells, Index ranks) {
  const CheapestGrid of_all = grid_of_all(cells, ranks);
  const CheapestGrid of_some = grid_of_at_most(cells, ranks);
  return least_gain * of_some.cost + least_cells_saved < of_all.cost ? of_some.grid : of_all.grid;
}

std::vector<Range> distribute(Index cells, Index positions, Index parts) {
  std::vector<Range> ranges;
  for (Index part = 0; part < parts; ++part) {
    const Range mine = part_of_axis(cells, parts, part);
    ranges.push_back(mine);
    ranges.resize(share(positions, parts, part).end, {mine.end, mine.end});
  }
  return ranges;
}

}  // namespace roofbeam::mg
