#pragma once

#include "miniapps/fmm/plan/operators/surface_fit.hpp"

namespace roofbeam::fmm {

/// The root's multipole times this is its local expansion from all periodic images but the nearest 27.
/// It leaves out the background's 2π r²/3 in a unit cube, which is not harmonic.
Matrix far_images(const SurfaceFit& fit);

}  // namespace roofbeam::fmm
