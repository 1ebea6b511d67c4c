#pragma once

// What became of a solve, for the caller and the record. These calls are collective over `world`, and answer
// on all its ranks, although the bystanders, which are idle or were lost by request, know nothing themselves.

#include "common/base/json.hpp"
#include "miniapps/combi/solver.hpp"

namespace roofbeam::combi {

/// After a call of the solver, with what that threw on this rank. If it threw on any, this throws on all, and
/// the bystanders start again if the others do.
void share_error(Solver& solver, const Communicator& world, const std::exception_ptr& error);

/// Gives the bystanders the `count` values that `Solver::evaluate` gave the others.
void share_values(const Communicator& world, std::size_t count, std::vector<double>& values);

/// What `find` returns on the active ranks.
Json from_an_active_rank(const Solver& solver, const Communicator& world, const std::function<Json()>& find);

/// The plan that the next combination would follow.
Plan current_plan(const Solver& solver, const Communicator& world);

/// The number of grids, the groups, and the losses.
Json describe_result(const Solver& solver, const Communicator& world);

}  // namespace roofbeam::combi
