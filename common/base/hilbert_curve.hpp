#pragma once

#include <bit>

namespace roofbeam {

/// How a Hilbert curve goes through a box. Its eight children are at places 0 to 7 along it. An octant has
/// bits 1, 2 and 4 for the upper half along x, y and z.
class HilbertCurve {
 public:
  constexpr HilbertCurve() = default;

  constexpr int octant_at(unsigned place) const { return static_cast<int>(turned(gray(place)) ^ entry_); }
  constexpr unsigned place_of(int octant) const {
    unsigned place = 0;
    while (octant_at(place) != octant) ++place;
    return place;
  }
  constexpr HilbertCurve in_child(unsigned place) const {
    if (place == 0) return {entry_, turns_ + 1};
    return {entry_ ^ turned(gray((place - 1) / 2 * 2)), turns_ + 1 + std::countr_one((place - 1) | 1)};
  }

 private:
  constexpr HilbertCurve(unsigned entry, int turns) : entry_(entry), turns_(turns % 3) {}

  static constexpr unsigned gray(unsigned place) { return place ^ place >> 1; }
  constexpr unsigned turned(unsigned axes) const { return (axes << turns_ | axes >> (3 - turns_)) & 7; }

  unsigned entry_ = 0;  ///< The corner at which it enters.
  int turns_ = 0;       ///< By which the axes are rotated.
};

}  // namespace roofbeam
