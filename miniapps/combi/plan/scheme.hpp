#pragma once

// A truncated combination scheme. Its index set is all levels from lmin to lmax that exceed lmin by no more
// in sum than lmax does along one axis. Each member names a hierarchical subspace, and may name a grid.

#include <array>
#include <string_view>
#include <vector>

#include "miniapps/combi/plan/axis.hpp"

namespace roofbeam::combi {

inline constexpr int most_dimensions = 10;
inline constexpr int highest_level = 28;
inline constexpr Index most_subspaces = 20'000;

using Level = std::vector<int>;
inline constexpr int no_subspace = -1;

/// Counts through a box of levels or positions, the first axis fastest. False once it is back at the start.
template <class Vector>
bool advance(Vector& at, const Vector& first, const Vector& last) {
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    if (at[axis]++ < last[axis]) return true;
    at[axis] = first[axis];
  }
  return false;
}

class Scheme {
 public:
  /// Throws InputError, which calls the two levels by these names.
  Scheme(const Level& lmin, const Level& lmax, bool periodic,
         std::array<std::string_view, 2> names = {"lmin", "lmax"});

  int dimensions() const { return to_int(axes_.size()); }
  const std::vector<AxisLevels>& axes() const { return axes_; }
  /// The index set, in lexicographic order, so lmin is first. Subspaces and grids are known by their place in
  /// it.
  const std::vector<Level>& levels() const { return levels_; }
  int find(const Level& level) const;
  /// The subspaces of a grid.
  std::vector<int> below(int grid) const;
  /// The members that exceed this one by 0 or 1 along each axis, each with its sign in the coefficient.
  std::vector<std::pair<int, int>> cube_above(int member) const;
  /// For each member.
  const std::vector<int>& coefficients() const { return coefficients_; }

  /// A coordinate, wrapped into the unit interval if the scheme is periodic. Throws InputError if it is
  /// outside.
  double within_domain(double x) const;

  Index grid_points(int grid) const;
  Index subspace_points(int subspace) const;

 private:
  void list_levels(Level& level, std::size_t axis, int spare);

  std::vector<AxisLevels> axes_;
  std::vector<Level> levels_;
  std::vector<int> coefficients_;
};

}  // namespace roofbeam::combi
