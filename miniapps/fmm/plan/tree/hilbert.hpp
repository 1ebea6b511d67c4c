#pragma once

// The order in which boxes are dealt to ranks. Neighbours along a Hilbert curve share a face, so a rank's run
// is in one piece. A run of the Morton curve can be two that lie far apart, with twice the halo.

#include <bit>

#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

/// How the curve goes through a box. Its eight children are at places 0 to 7 along it.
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

/// The places from the root down to a box. These compare in the curve's order.
inline std::string places_along_curve(const Path& path) {
  std::string places;
  for (HilbertCurve curve; const char octant : path) {
    places.push_back(static_cast<char>(curve.place_of(octant)));
    curve = curve.in_child(places.back());
  }
  return places;
}

}  // namespace roofbeam::fmm
