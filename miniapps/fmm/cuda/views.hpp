#pragma once

// A rank's tree and points on the GPU, as kernels see them.

#include "miniapps/fmm/plan/tree/list_rules.hpp"

namespace roofbeam::fmm::cuda {

struct alignas(16) Point {
  Position at;
  double charge;
};

struct ListView {
  const int* targets = nullptr;
  const Index* starts = nullptr;  ///< One more than there are targets.
  const Source* sources = nullptr;
  Index size = 0;
};

struct TreeView : NeighbourView {
  double side = 1;
  std::array<ListView, 3> lists{};

  constexpr double side_of(const Node& node) const { return side * node.share_of_root_side(); }
};

struct PointView {
  std::array<Point*, 2> of{};  ///< By the set. Other ranks' sources follow this one's.
  std::array<Index, 2> count{};
  double* sums = nullptr;

  /// The potential, and then the gradient's three parts. In rows of their own, a warp's sums share cache
  /// lines.
  constexpr double& sum(int which, Index target) const { return sums[which * count[target_set] + target]; }
};

/// Where a leaf's or a foreign box's distinct points lie.
constexpr Range points_of(const Node& node, Set set) {
  return {node.first[set], node.first[set] + node.distinct(set)};
}

constexpr Position relative_to(const Centre& centre, const Position& point) {
  Position offset{};
  for (int axis = 0; axis < 3; ++axis) offset[axis] = (point[axis] - centre.high[axis]) - centre.low[axis];
  return offset;
}

}  // namespace roofbeam::fmm::cuda
