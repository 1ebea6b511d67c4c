#pragma once

// The part of the periodic potential that no harmonics can hold: 2π r²/3V for each unit charge. It stands for
// the neutralising background, and removes the dipole term.

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cpu/point_store.hpp"

namespace roofbeam::fmm::cpu {

Moments moments_of(const PointStore& store, double period, const Region& region);
void add_background(const PointStore& store, double period, const Moments& moments, const Region& region);

}  // namespace roofbeam::fmm::cpu
