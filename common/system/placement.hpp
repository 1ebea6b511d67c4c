#pragma once

#include <optional>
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

/// Chooses the number of threads, the same on all ranks, and finds where they run. Unless `wanted` or
/// OMP_NUM_THREADS says how many, ranks divide the cores open to them, where OpenMP would give each rank all.
/// Collective.
Placement place_threads(const Communicator& world, std::optional<int> wanted = {});

/// The least that any rank has, so that all make the same plan. Throws InputError if a CPU lacks the
/// instruction set. A rank's GPU is its current one. Collective.
Target agreed_target(const Communicator& world, int threads, InstructionSet instruction_set,
                     Device device = Device::cpu);

/// While it lasts, the calling thread's parallel sections have exactly so many threads.
class ThreadCount {
 public:
  explicit ThreadCount(int threads);
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount();

 private:
  int threads_before_;
  int dynamic_before_;
};

}  // namespace roofbeam
