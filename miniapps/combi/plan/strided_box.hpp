#pragma once

#include <array>

#include "common/base/thread_bound.hpp"
#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {

/// A thread is woken for no fewer values.
inline constexpr Index values_worth_a_task = 10'000;

constexpr int threads_for_values(Index values, int all) {
  return threads_worth_waking(values, values_worth_a_task, all);
}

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

/// Calls `visit(run, length)` over some of a box's values, which count in the order of its axes.
template <class Visit>
void for_each_run(const StridedBox& box, Range values, const Visit& visit) {
  if (values.empty()) return;
  Index length = 1;
  int outer = 0;
  while (outer < box.dimensions && box.strides[outer] == length) length *= box.extents[outer++];
  std::array<Index, most_dimensions> at{};
  Index offset = 0;
  for (Index axis = outer, rest = values.begin / length; axis < box.dimensions; rest /= box.extents[axis++]) {
    at[axis] = rest % box.extents[axis];
    offset += at[axis] * box.strides[axis];
  }
  for (Index skipped = values.begin % length;; skipped = 0) {
    const Index count = std::min(length - skipped, values.size());
    visit(box.first + offset + skipped, count);
    values.begin += count;
    if (values.empty()) return;
    int axis = outer;
    for (; ++at[axis] == box.extents[axis]; at[axis++] = 0)
      offset -= (box.extents[axis] - 1) * box.strides[axis];
    offset += box.strides[axis];
  }
}

/// About these of a copy's values. Ranges that follow each other give parts that do.
BoxCopy part_of(const BoxCopy& copy, Range values);

/// Between two boxes of the same extents, with any strides.
void copy_box(const StridedBox& from, const StridedBox& to);

}  // namespace roofbeam::combi
