#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/system/target.hpp"

struct hwloc_topology;

namespace roofbeam {

/// Physical cores, each named by its first hardware thread, in rising order.
using CoreSet = std::vector<int>;

/// This node's hardware.
class Topology {
 public:
  /// Read once, since that takes milliseconds.
  static const Topology& of_this_node();

  std::string cpu_model() const;
  int cores() const;
  /// The data caches above the first core, the nearest first.
  std::vector<Cache> caches() const;
  CoreSet cores_of_this_thread() const;
  /// The NUMA domains that have cores.
  int domains() const;
  /// The system's numbers of those that this thread may run in, in rising order.
  std::vector<int> domains_of_this_thread() const;

 private:
  Topology();

  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
};

}  // namespace roofbeam
