#pragma once

// Which cells go from which rank to which, as arithmetic on ranges: no MPI and no data.
//
// Every rank wants a box of a field, which may reach past its neighbours or around a periodic axis any
// number of times. That one idea covers halos of any depth, and gathering onto fewer ranks and back.

#include <span>
#include <vector>

#include "miniapps/mg/plan/field_layout.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

/// By position on the process grid. What is wanted may reach around a periodic axis.
struct RouteAxis {
  Index cells = 1;
  std::vector<Range> held;
  std::vector<Range> wanted;
};
using HaloRoute = std::array<RouteAxis, 3>;

/// The ghosts of a level. Separate passes need only the faces, each axis in a route of its own.
std::vector<HaloRoute> halo_routes(const LevelPlan& level);
/// One layer of ghosts, without edges and corners.
std::vector<HaloRoute> face_routes(const LevelPlan& level);
/// The ghosts that restriction reads.
std::vector<HaloRoute> margin_routes(const LevelPlan& level);
/// From the images to the next level, and to its ghosts if it is fused.
std::vector<HaloRoute> down_routes(const LevelPlan& fine, const LevelPlan& coarse);
/// From the next level to the images, with the ghosts that interpolation reads.
std::vector<HaloRoute> up_routes(const LevelPlan& fine, const LevelPlan& coarse);

/// Of u and f on a level. If the level above does not gather, they serve as its images too.
FieldLayout level_layout(const Plan& plan, std::size_t level, const Shape& position);
FieldLayout image_layout(const Plan& plan, std::size_t level, const Shape& position);
/// Of the u and f in double that a mixed plan adds: the finest level's rows, with one layer of ghost rows.
FieldLayout outer_layout(const Plan& plan, const Shape& position);

/// Cells that one rank holds and another wants, in the indices of each.
struct CellPiece {
  Box held;
  Box wanted;
};

Index cells_in(std::span<const CellPiece> pieces);

/// All that goes from one rank to another on a route.
struct CellParcel {
  Shape peer{};  ///< Its position on the process grid.
  std::vector<CellPiece> pieces;

  Index values() const { return cells_in(pieces); }
};

/// Within a node, such a parcel is unpacked from where it was packed. A smaller one arrives sooner with the
/// word that would announce it.
inline constexpr Index least_bytes_in_place = 2048;

/// Both ranks list a parcel's pieces in the same order. A rank's parcel to itself is in both lists.
std::vector<CellParcel> parcels_from(const HaloRoute& route, const Shape& position);
std::vector<CellParcel> parcels_to(const HaloRoute& route, const Shape& position);

}  // namespace roofbeam::mg
