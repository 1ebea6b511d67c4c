#pragma once

// What it costs a node's cores to use each other's memory. Each rank stands for a thread on its core.

#include <optional>

#include "common/parallel/communicator.hpp"
#include "miniapps/probe/kernels.hpp"
#include "models/machine.hpp"

namespace roofbeam::probe {

/// Both need a node's ranks that share memory, add what disturbed them to `disturbance`, and are collective.

/// The seconds of a barrier, for each of these numbers of spinning cores beyond one.
models::Curve probe_meetings(const Communicator& node, const std::vector<double>& teams, Json& disturbance);

/// Counts the domains of all ranks. If there are several and no rank's `domains` are, it compares the
/// bandwidth of `bytes` in another domain with that in a rank's own.
models::Numa probe_numa(const Communicator& node, const std::vector<int>& domains, const Kernels& kernels,
                        Index bytes, Json& disturbance);

}  // namespace roofbeam::probe
