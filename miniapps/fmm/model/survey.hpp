#pragma once

#include "miniapps/fmm/model/census.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"

namespace roofbeam::fmm {

/// This rank's part of the work in a tree, from its lists.
Census take_census(const EssentialTree& tree, bool mutual);

/// The work in the tree over these rows of x, y and z, on one rank and without MPI. They are sources and
/// targets.
Census survey(const Strided& points, const Plan& plan);

}  // namespace roofbeam::fmm
