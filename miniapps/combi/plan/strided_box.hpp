#pragma once

#include <array>

#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {

/// A pass over fewer values is left to one thread.
inline constexpr Index values_worth_sharing = 20'000;

/// A box within an array, by its axes in memory, the contiguous one first.
struct StridedBox {
  double* first = nullptr;
  int dimensions = 0;
  std::array<Index, most_dimensions> extents{};
  std::array<Index, most_dimensions> strides{};

  Index size() const {
    Index values = 1;
    for (int axis = 0; axis < dimensions; ++axis) values *= extents[axis];
    return values;
  }

  /// The same box without gaps, starting there.
  StridedBox packed_at(double* start) const {
    StridedBox packed{start, dimensions, extents};
    for (Index axis = 0, stride = 1; axis < dimensions; stride *= extents[axis++])
      packed.strides[axis] = stride;
    return packed;
  }
};

/// Between two boxes of the same extents.
struct BoxCopy {
  StridedBox from;
  StridedBox to;
};

/// Calls `visit(run of a, run of b, length)` over two boxes of the same extents, in runs as long as both
/// allow.
template <class Visit>
void for_each_run(const StridedBox& a, const StridedBox& b, const Visit& visit) {
  if (a.size() == 0) return;
  Index length = 1;
  int outer = 0;
  while (outer < a.dimensions && a.strides[outer] == length && b.strides[outer] == length)
    length *= a.extents[outer++];
  std::array<Index, most_dimensions> at{};
  for (Index in_a = 0, in_b = 0;;) {
    visit(a.first + in_a, b.first + in_b, length);
    int axis = outer;
    for (; axis < a.dimensions && ++at[axis] == a.extents[axis]; at[axis++] = 0) {
      in_a -= (a.extents[axis] - 1) * a.strides[axis];
      in_b -= (a.extents[axis] - 1) * b.strides[axis];
    }
    if (axis == a.dimensions) return;
    in_a += a.strides[axis];
    in_b += b.strides[axis];
  }
}

}  // namespace roofbeam::combi
