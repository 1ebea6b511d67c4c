#pragma once

// Which cells go from which rank to which, as arithmetic on ranges: no MPI and no data.
//
// Every rank wants a box of a field, which may reach past its neighbours or around a periodic axis any
// number of times. That one idea covers halos of any depth, and gathering onto fewer ranks and back.

#include <vector>

#include "miniapps/mg/field.hpp"
#include "miniapps/mg/model/regions.hpp"
#include "miniapps/mg/plan.hpp"

namespace roofbeam::mg {

/// For each axis and position on the process grid, the cells held and the cells wanted.
using Route = models::Route;

/// The ghosts of a level. Separate passes need only the faces, each axis in a route of its own.
std::vector<Route> halo_routes(const LevelPlan& level);
/// The ghosts that restriction reads.
std::vector<Route> margin_routes(const LevelPlan& level);
/// From the images to the next level, and to its ghosts if it is fused.
std::vector<Route> down_routes(const LevelPlan& fine, const LevelPlan& coarse);
/// From the next level to the images, with the ghosts that interpolation reads.
std::vector<Route> up_routes(const LevelPlan& fine, const LevelPlan& coarse);

/// Of u and f on a level. If the level above does not gather, they serve as its images too.
Layout level_layout(const Plan& plan, std::size_t level, const Shape& position);
Layout image_layout(const Plan& plan, std::size_t level, const Shape& position);

/// Cells that one rank holds and another wants, in the indices of each.
struct Piece {
  Box held;
  Box wanted;
};

/// All that goes from one rank to another on a route.
struct Parcel {
  Shape peer{};  ///< Its position on the process grid.
  std::vector<Piece> pieces;

  Index values() const;
};

/// Both ranks list a parcel's pieces in the same order. A rank's parcel to itself is in both lists.
std::vector<Parcel> parcels_from(const Route& route, const Shape& position);
std::vector<Parcel> parcels_to(const Route& route, const Shape& position);

}  // namespace roofbeam::mg
