#pragma once

#include "common/parallel/communicator.hpp"
#include "miniapps/ci/plan/plan.hpp"

namespace roofbeam::ci {

/// Runs `step` with a maker whose large tables exist once on each node. All working ranks must ask it for the
/// same tables, unless they throw. Idle ranks get an empty maker. Collective. Errors are thrown as by
/// `Communicator::agree`.
void with_node_tables(const Communicator& world, RankUse ranks,
                      const std::function<void(const TableMaker&)>& step);

/// The plan of a real run, with such tables. Collective. Throws InputError.
std::unique_ptr<Plan> plan_on(const Communicator& world, Problem problem, Choices choices,
                              const Target& target);

}  // namespace roofbeam::ci
