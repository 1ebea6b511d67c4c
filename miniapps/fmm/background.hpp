#pragma once

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/point_store.hpp"

namespace roofbeam::fmm {

/// Adds the part of the periodic potential that no harmonics can hold: 2π r²/3V for each unit charge. It
/// stands for the neutralising background, and removes the dipole term. Collective.
void add_background(const Communicator& world, const PointStore& store, double period, const Region& region);

}  // namespace roofbeam::fmm
