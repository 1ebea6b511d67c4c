#include "miniapps/fmm/plan/tree_shape.hpp"

#include <algorithm>
#include <cmath>

namespace roofbeam::fmm {

double typical_occupancy(Index leaf_size) { return static_cast<double>(leaf_size) / 2; }

LeafGrid leaf_grid(const std::array<double, 3>& extents, double points, Index leaf_size) {
  const double longest = std::ranges::max(extents);
  if (longest == 0 || points <= static_cast<double>(leaf_size)) return {};
  // Flat and thin sets fill one layer of cells.
  const auto leaves_with = [&](double cells) {
    double leaves = 1;
    for (const double extent : extents) leaves *= std::max(1.0, cells * extent / longest);
    return leaves;
  };
  const double wanted = points / typical_occupancy(leaf_size);
  double fewest = 1;
  double most = wanted;
  while (most > 1.0001 * fewest) {
    const double between = std::sqrt(fewest * most);
    (leaves_with(between) < wanted ? fewest : most) = between;
  }
  LeafGrid grid{fewest > 11 ? 2 * std::llround(fewest / 2 + 0.1)
                            : std::max<Index>(2, std::llround(fewest + 0.25))};
  while (Index{1} << grid.depth < grid.cells) ++grid.depth;
  return grid;
}

}  // namespace roofbeam::fmm
