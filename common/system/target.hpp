#pragma once

#include <cstdint>
#include <span>

#include "common/base/device.hpp"
#include "common/base/node_sharing.hpp"
#include "common/simd/instruction_set.hpp"

namespace roofbeam {

struct Cache {
  int level = 0;
  Index bytes = 0;
  Index line_bytes = 0;
  int shared_by_cores = 1;
};

inline constexpr Index most_threads = 4096;

/// What a rank computes on. Every plan and model is made for one, and all ranks have the same.
struct Target {
  /// So many threads of this node's CPU, with its widest vectors.
  Target(int thread_count = 1);
  /// `caches` are the data caches, the nearest first. Without any, they are this node's.
  Target(int thread_count, InstructionSet set, std::span<const Cache> caches);

  bool is_gpu() const { return device == Device::cuda; }
  /// The doubles in a vector.
  Index lanes() const { return instruction_set_lanes[static_cast<int>(instruction_set)]; }
  /// A thread's share of the last cache, when all the job's threads on the node use theirs.
  Index last_cache_share() const {
    return last_cache_bytes / std::min(last_cache_cores, ranks_per_node * threads);
  }
  /// How many ranks of a full node reach each other's memory.
  Index sharing_ranks() const { return exchange == ExchangeKind::shared ? ranks_per_node : 1; }

  Device device = Device::cpu;
  GpuTraits gpu;
  InstructionSet instruction_set;
  int threads;
  // These values serve on a node that does not tell its caches.
  Index first_cache_bytes = Index{32} << 10;
  Index core_cache_bytes = Index{1} << 20;  ///< A core's share of the second level.
  Index last_cache_bytes = Index{32} << 20;
  Index last_cache_cores = 8;  ///< That share one such cache.
  Index ranks_per_node = 1;    ///< The most on any node.
  ExchangeKind exchange = ExchangeKind::messages;
};

struct Option;
Option instruction_set_option(InstructionSet& chosen);
Option exchange_option(ExchangeKind& chosen);
Option device_option(Device& chosen);

/// A GPU's memory is not the node's, so its ranks pass messages whatever was asked for.
constexpr ExchangeKind exchange_on(Device device, ExchangeKind asked) {
  return device == Device::cpu ? asked : ExchangeKind::messages;
}

}  // namespace roofbeam
