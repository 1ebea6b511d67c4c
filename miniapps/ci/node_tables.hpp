#pragma once

#include "common/parallel/communicator.hpp"
#include "miniapps/ci/plan/tables.hpp"

namespace roofbeam::ci {

/// Runs `step` with a maker whose large tables exist once on each node. All ranks must ask it for the same
/// tables, unless they throw. Collective. Errors are thrown as by `Communicator::agree`.
void with_node_tables(const Communicator& world, const std::function<void(const TableMaker&)>& step);

}  // namespace roofbeam::ci
