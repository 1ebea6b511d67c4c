#pragma once

#include <string>
#include <vector>

#include "common/parallel/communicator.hpp"
#include "common/system/topology.hpp"

namespace roofbeam {

/// Where the ranks and threads of a job run.
struct Placement {
  int nodes = 1;
  int ranks_per_node = 1;  ///< The most on any node.
  int threads = 1;
  bool shares_cores = false;  ///< On some node, two threads cannot each have a core.
  /// For each rank of this node, the cores that each of its threads may use.
  std::vector<std::vector<CoreSet>> binding;
};

/// Whether these threads cannot all have different cores.
bool must_share_cores(std::vector<CoreSet> threads);

/// Fixes the number of OpenMP threads, the same on all ranks, and finds where they run. Without
/// OMP_NUM_THREADS, ranks divide the cores open to them, where OpenMP would give each rank all. Collective.
Placement place_threads(const Communicator& world, const Topology& topology);

}  // namespace roofbeam
