#include "miniapps/combi/plan/strided_box.hpp"

#include <algorithm>

namespace roofbeam::combi {
namespace {

/// Without axes of one point, and with those joined that continue each other in both boxes.
BoxCopy with_fewest_axes(const StridedBox& from, const StridedBox& to) {
  BoxCopy joined{{from.first}, {to.first}};
  int last = -1;
  for (int axis = 0; axis < from.dimensions; ++axis) {
    if (from.extents[axis] == 1) continue;
    const auto continues = [&](const StridedBox& box, const StridedBox& before) {
      return box.strides[axis] == before.strides[last] * joined.from.extents[last];
    };
    if (last < 0 || !continues(from, joined.from) || !continues(to, joined.to)) {
      joined.from.extents[++last] = 1;
      joined.from.strides[last] = from.strides[axis];
      joined.to.strides[last] = to.strides[axis];
    }
    joined.from.extents[last] *= from.extents[axis];
  }
  joined.from.dimensions = joined.to.dimensions = last + 1;
  joined.to.extents = joined.from.extents;
  return joined;
}

void copy_axes(const BoxCopy& boxes, int axis, const double* from, double* to) {
  constexpr Index worth_a_call = 8;
  const Index count = boxes.from.extents[axis];
  const Index from_stride = boxes.from.strides[axis];
  const Index to_stride = boxes.to.strides[axis];
  if (axis > 0) {
    for (Index i = 0; i < count; ++i) copy_axes(boxes, axis - 1, from + i * from_stride, to + i * to_stride);
  } else if (from_stride == 1 && to_stride == 1 && count >= worth_a_call) {
    std::copy_n(from, count, to);
  } else {
    for (Index i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
  }
}

}  // namespace

BoxCopy part_of(const BoxCopy& copy, Range values) {
  BoxCopy part = with_fewest_axes(copy.from, copy.to);
  const int last = part.from.dimensions - 1;
  if (last < 0) return part;
  const Index slice = part.from.size() / part.from.extents[last];
  for (StridedBox* box : {&part.from, &part.to}) {
    box->first += values.begin / slice * box->strides[last];
    box->extents[last] = values.end / slice - values.begin / slice;
  }
  return part;
}

void copy_box(const StridedBox& from, const StridedBox& to) {
  if (from.size() == 0) return;
  const BoxCopy boxes = with_fewest_axes(from, to);
  if (boxes.from.dimensions == 0) {
    *to.first = *from.first;
  } else {
    copy_axes(boxes, boxes.from.dimensions - 1, from.first, to.first);
  }
}

}  // namespace roofbeam::combi
