#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/index.hpp"

struct hwloc_topology;

namespace roofbeam {

struct Cache {
  int level = 0;
  Index bytes = 0;
  Index line_bytes = 0;
  int shared_by_cores = 1;
};

/// Physical cores, each named by its first hardware thread, in rising order.
using CoreSet = std::vector<int>;

/// This node's hardware.
class Topology {
 public:
  Topology();

  std::string cpu_model() const;
  int cores() const;
  /// The data caches above the first core, the nearest first.
  std::vector<Cache> caches() const;
  CoreSet cores_of_this_thread() const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
};

}  // namespace roofbeam
