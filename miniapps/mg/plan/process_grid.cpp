#include "miniapps/mg/plan/process_grid.hpp"

#include <cmath>
#include <tuple>
#include <utility>

#include "common/base/work.hpp"

namespace roofbeam::mg {
namespace {

/// Every rank lists the ranges of all positions on every level, which must stay small beside its own cells.
constexpr Index most_positions = Index{1} << 14;
/// The costs are estimates, so ranks stay idle only for a clear gain.
constexpr double least_gain = 1.05;
constexpr double least_cells_saved = 2048;
constexpr double least_gain_in_memory = 1.12;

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

/// So many ranks along one axis, and the most layers that one of them stores on each level.
struct AxisCut {
  struct Level {
    double layers;
    double image_layers;  ///< Those that it holds for the finer level, if ranks merge along any axis.
    bool merges;
  };

  AxisCut(const LevelShapes& shapes, int axis, Index its_ranks) : ranks(its_ranks) {
    constexpr std::array padding{1.0, 2.0, 16.0};
    Index active = ranks;
    for (const Shape& shape : shapes.cells) {
      const Index cells = shape[axis];
      const auto stored = [&](Index parts, double depth) {
        const Index sides = shapes.periodic[axis] && cells > 1 ? 2 : std::min<Index>(parts - 1, 2);
        return real(ceil_div(cells, parts)) + depth * real(sides) + padding[axis];
      };
      const Index finer = std::exchange(active, levels.empty() ? active : ranks_after_merging(cells, active));
      levels.push_back({stored(active, 5.5), stored(finer, 4), active != finer});
    }
  }

  Index ranks;
  std::vector<Level> levels;
};

/// Roughly, with u and f in double precision on the first so many levels.
double bytes_on_rank(const AxisCut& along_x, const AxisCut& along_y, const AxisCut& along_z,
                     std::size_t levels) {
  double cells = 0;
  for (std::size_t i = 0; i < levels; ++i) {
    const auto [x, y, z] = std::tie(along_x.levels[i], along_y.levels[i], along_z.levels[i]);
    cells += x.layers * y.layers * z.layers;
    if (x.merges || y.merges || z.merges) cells += x.image_layers * y.image_layers * z.image_layers;
  }
  return program_bytes + 2 * double_bytes * cells;
}

/// `grid`, unless another needs clearly less memory. Stretched cells coarsen along one axis first, and a grid
/// that cuts mainly that axis merges its ranks while the levels are still large.
Shape leanest_grid(const LevelShapes& shapes, Index ranks, Shape grid) {
  const std::size_t levels = shapes.cells.size();
  double least = bytes_on_rank({shapes, 0, grid[0]}, {shapes, 1, grid[1]}, {shapes, 2, grid[2]}, levels) /
                 least_gain_in_memory;
  std::array<std::vector<AxisCut>, 3> cuts;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Index count : useful_counts(shapes.cells.front(), axis, ranks))
      cuts[axis].emplace_back(shapes, axis, count);
  }
  for (const AxisCut& x : cuts[0]) {
    for (const AxisCut& y : cuts[1]) {
      if (x.ranks * y.ranks > ranks) break;
      auto z = std::ranges::upper_bound(cuts[2], ranks / x.ranks / y.ranks, {}, &AxisCut::ranks);
      while (z != cuts[2].begin() && bytes_on_rank(x, y, *std::prev(z), 1) < least) {
        --z;
        if (const double bytes = bytes_on_rank(x, y, *z, levels); bytes < least)
          std::tie(least, grid) = std::pair(bytes, Shape{x.ranks, y.ranks, z->ranks});
      }
    }
  }
  return grid;
}

}  // namespace

Shape choose_grid(const LevelShapes& levels, Index ranks) {
  const CheapestGrid of_all = grid_of_all(levels.cells.front(), ranks);
  const CheapestGrid of_some = grid_of_at_most(levels.cells.front(), ranks);
  const bool idles = least_gain * of_some.cost + least_cells_saved < of_all.cost;
  return leanest_grid(levels, ranks, idles ? of_some.grid : of_all.grid);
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
