#pragma once

// Ranges are half-open and may be empty. Axes are x, y, z, and z is contiguous in memory.

#include <algorithm>
#include <array>

#include "common/base/index.hpp"

namespace roofbeam {

/// Empty if they do not meet.
constexpr Range common_part(Range a, Range b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

/// Part `part` of `whole` cut into `parts` that differ by at most one, the larger first.
constexpr Range share(Range whole, Index parts, Index part) {
  const Index least = whole.size() / parts;
  const Index larger = whole.size() % parts;
  const Index begin = whole.begin + part * least + std::min(part, larger);
  return {begin, begin + least + (part < larger ? 1 : 0)};
}

constexpr Range share(Index count, Index parts, Index part) { return share({0, count}, parts, part); }

/// As `share`, but cut only at multiples of `grain` from the start.
constexpr Range share_in_grains(Range whole, Index grain, Index parts, Index part) {
  const Range grains = share(ceil_div(whole.size(), grain), parts, part);
  return {std::min(whole.end, whole.begin + grains.begin * grain),
          std::min(whole.end, whole.begin + grains.end * grain)};
}

/// Where the values of some items count one after the other, calls `visit(item, its values)` for each that
/// has any of these.
template <class Items, class Size, class Visit>
void for_each_share(Items&& items, const Size& size_of_item, Range values, const Visit& visit) {
  Index before = 0;
  for (auto& item : items) {
    const Index size = size_of_item(item);
    const Range its = common_part(Range{values.begin - before, values.end - before}, {0, size});
    if (!its.empty()) visit(item, its);
    before += size;
  }
}

using Shape = std::array<Index, 3>;
using Box = std::array<Range, 3>;

constexpr Index volume(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }
constexpr Shape shape_of(const Box& box) { return {box[0].size(), box[1].size(), box[2].size()}; }
constexpr Index volume(const Box& box) { return volume(shape_of(box)); }
/// The n-th cell of a box in C order.
constexpr Shape cell_at(const Box& box, Index n) {
  const Index line = n / box[2].size();
  return {box[0].begin + line / box[1].size(), box[1].begin + line % box[1].size(),
          box[2].begin + n % box[2].size()};
}
constexpr Box common_part(const Box& a, const Box& b) {
  return {common_part(a[0], b[0]), common_part(a[1], b[1]), common_part(a[2], b[2])};
}

}  // namespace roofbeam
