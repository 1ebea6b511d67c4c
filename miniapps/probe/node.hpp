#pragma once

#include "common/parallel/communicator.hpp"
#include "common/system/topology.hpp"
#include "miniapps/probe/kernels.hpp"
#include "models/machine.hpp"

namespace roofbeam::probe {

/// Bytes for each core: well inside this level, and well beyond those before it.
Index working_set(const std::vector<models::MemoryLevel>& levels, std::size_t level, Index cores,
                  Index available);

/// Peak flops and the bandwidth of each cache level and of memory, on 1, 2, 4, ... and all ranks of a node.
/// Then their barriers and NUMA domains. Each rank has one core. Adds what disturbed it to `disturbance`.
/// Collective.
models::Machine probe_node(const Communicator& node, const Topology& topology, const Kernels& kernels,
                           Json& disturbance);

}  // namespace roofbeam::probe
