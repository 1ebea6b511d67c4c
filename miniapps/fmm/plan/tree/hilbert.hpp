#pragma once

// The order in which boxes are dealt to ranks. Neighbours along a Hilbert curve share a face, so a rank's run
// is in one piece. A run of the Morton curve can be two that lie far apart, with twice the halo.

#include "common/base/hilbert_curve.hpp"
#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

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
