#include "miniapps/ci/plan/panels.hpp"

#include <algorithm>

namespace roofbeam::ci {

Index largest_matrix(const Structure& structure) {
  Index largest = 1;
  for (const PairPlaces& each : structure.places) {
    for (const Place& place : each.places)
      largest = std::max<Index>(largest, place.exists() ? place.column + 1 : 0);
  }
  return largest;
}

Index largest_strip(const Basis& basis) {
  Index largest = 0;
  for (const int which : {rows, columns}) {
    for (const Sector& sector : basis.side(which).sectors) {
      if (sector.determinants.size() <= most_lone_spectators) continue;
      largest =
          std::max(largest, sector.partners.size() *
                                std::min(widest_panel, round_up(sector.determinants.size(), most_lanes)));
    }
  }
  return largest;
}

}  // namespace roofbeam::ci
