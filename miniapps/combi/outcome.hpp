#pragma once

// What became of the groups in a solve, for the record. These calls are collective over `world`, and answer
// on all its ranks, although those that were lost by request know nothing themselves.

#include "common/base/json.hpp"
#include "miniapps/combi/solver.hpp"

namespace roofbeam::combi {

/// What `find` returns on the active ranks.
Json from_an_active_rank(const Solver& solver, const Communicator& world, const std::function<Json()>& find);

/// The plan that the next combination would follow.
Plan current_plan(const Solver& solver, const Communicator& world);

/// The number of grids, the groups, and the losses.
Json describe_outcome(const Solver& solver, const Communicator& world);

}  // namespace roofbeam::combi
