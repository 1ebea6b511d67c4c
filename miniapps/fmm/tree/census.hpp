#pragma once

#include "miniapps/fmm/settings.hpp"
#include "miniapps/fmm/tree/lists.hpp"
#include "miniapps/fmm/tree/root.hpp"

namespace roofbeam::fmm {

/// This rank's part of the work in a tree, from its lists.
models::FmmCensus take_census(const Tree& tree, const Neighbours& neighbours, const Lists& lists,
                              bool mutual);

/// The work in the tree over these rows of x, y and z, on one rank and without MPI.
models::FmmCensus survey(std::span<const Strided> points, const Settings& settings);

}  // namespace roofbeam::fmm
