#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"
#include "common/base/json.hpp"
#include "common/base/work.hpp"
#include "common/system/target.hpp"
#include "models/network.hpp"

namespace roofbeam::models {

/// Measured values at rising arguments: straight between them, and level beyond the ends.
struct Curve {
  std::vector<double> arguments;
  std::vector<double> values;

  double at(double argument) const;
  void stretch(double of_arguments, double of_values);
};

/// A cache or the memory.
struct MemoryLevel {
  std::string name;
  std::optional<Index> bytes;  ///< Of one such cache. The memory has no bound.
  Index shared_by_cores = 1;
  Curve bandwidth;  ///< Bytes a second on the whole node, by the number of cores at work.

  /// What the caches of this level hold for that many cores, packed together.
  double capacity(Index cores) const;
};

/// The postal model of one kind of connection.
struct Link {
  double latency = 0;
  Curve bandwidth;  ///< Bytes a second from each rank, by message size, while all ranks send and receive.
  double seconds_per_message = 0;  ///< For each further one in flight.

  /// In messages of this size, without the latency. Between probed sizes, a message's time is linear in it.
  double seconds_per_byte(double bytes) const;
};

/// A node's memories. Each is near an equal share of its cores.
struct Numa {
  Index domains = 1;
  /// The bandwidth while all cores use another domain's memory, over that while they use their own.
  std::optional<double> remote_bandwidth_ratio;
};

/// A node's GPUs. Each figure is that of one.
struct Gpus {
  std::string model;
  Index count = 1;
  GpuTraits traits;
  double peak_flops = 0;  ///< In double precision, without the tensor cores.
  std::optional<Index> memory_bytes;
  double memory_bandwidth = 0;
  double cache_bandwidth = 0;
  double launch_seconds = 0;  ///< Of each kernel in a stream of them.
  double link_bandwidth = 0;  ///< To the host's pinned memory, one way.
  double link_latency = 0;    ///< Of a small copy that the host waits for.

  Index ranks_on_each(Index ranks_per_node) const { return ceil_div(ranks_per_node, count); }
  GpuTraits traits_for(Index ranks_per_node) const {
    GpuTraits of_a_rank = traits;
    of_a_rank.memory_bytes = memory_bytes.value_or(traits.memory_bytes) / ranks_on_each(ranks_per_node);
    return of_a_rank;
  }
};

struct Machine {
  std::string cpu;
  Index cores_per_node = 1;
  Curve peak_flops;                 ///< On the whole node, by the number of cores at work.
  std::vector<MemoryLevel> levels;  ///< The nearest cache first, the memory last.
  std::optional<Link> within_node;
  std::optional<Link> between_nodes;
  std::optional<Link> shared_memory;  ///< The pipes of an `Exchange`.
  Curve meeting_seconds;              ///< Of a barrier, by the threads. Empty if it is not known.
  Numa numa;
  Network network;
  bool is_simulated = false;
  std::optional<Index> memory_bytes;  ///< Of a node, where it is known.
  /// Sentences that a fit or a prediction on this machine should repeat, such as that its probe was
  /// disturbed.
  std::vector<std::string> caveats;
  bool is_published = false;  ///< Its figures come from a datasheet or a paper, and not from a probe.
  bool is_gpu = false;
  std::string source;
  /// For projections, where they are known.
  std::optional<double> year;
  std::optional<double> nodes;
  std::optional<double> line_bytes;
  std::optional<Gpus> gpus;

  /// Throws InputError if it has none.
  const Gpus& required_gpus() const;
  double peak_on(Index cores) const;
  std::vector<Cache> caches() const;
};

/// As it stands in a machine file.
Json describe(const Machine& machine);
/// From a machine file, or from a datasheet if the name ends in .toml. Throws InputError.
Machine read_machine(const std::filesystem::path& named);

}  // namespace roofbeam::models
