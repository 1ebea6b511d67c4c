#include "common/system/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "common/base/text.hpp"

namespace roofbeam {
namespace {

hwloc_topology_t load_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0) {
    throw std::runtime_error("hwloc could not read this node's topology");
  }
  return topology;
}

int core_depth(hwloc_topology_t topology) { return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE); }

using CpuSet = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

CpuSet cpus_of_this_thread(hwloc_topology_t topology) {
  CpuSet bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(bound.get());
  return bound;
}

/// The memory nearest to each. Further kinds beside it, such as HBM or CXL, make no further domain.
std::vector<int> domains_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  std::set<int> domains;
  hwloc_obj_t cpu = nullptr;
  while ((cpu = hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, cpu)) != nullptr) {
    const hwloc_obj* above = cpu;
    while (above->memory_first_child == nullptr && above->parent != nullptr) above = above->parent;
    const hwloc_obj* memory = above->memory_first_child != nullptr ? above->memory_first_child : above;
    domains.insert(hwloc_bitmap_first(memory->nodeset));
  }
  return {domains.begin(), domains.end()};
}

}  // namespace

Topology::Topology() : topology_(load_topology(), hwloc_topology_destroy) {}

const Topology& Topology::of_this_node() {
  // Never destroyed, since a caller may ask for a record while the program exits.
  static const auto* const only = new Topology;
  return *only;
}

int Topology::cores() const {
  return to_int(hwloc_get_nbobjs_by_depth(topology_.get(), core_depth(topology_.get())));
}

std::string Topology::cpu_model() const {
  hwloc_obj_t object = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PU, 0);
  for (; object != nullptr; object = object->parent) {
    const char* model = hwloc_obj_get_info_by_name(object, "CPUModel");
    if (model == nullptr) continue;
    // Virtual machines often give one name to several generations.
    const char* family = hwloc_obj_get_info_by_name(object, "CPUFamilyNumber");
    const char* number = hwloc_obj_get_info_by_name(object, "CPUModelNumber");
    std::string name(trim(model));
    if (family != nullptr && number != nullptr)
      name += std::string(" (family ") + family + ", model " + number + ")";
    return name;
  }
  return "unknown";
}

std::vector<Cache> Topology::caches() const {
  std::vector<Cache> caches;
  hwloc_obj_t object = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PU, 0);
  for (; object != nullptr; object = object->parent) {
    if (hwloc_obj_type_is_dcache(object->type) == 0) continue;
    const auto& cache = object->attr->cache;
    const auto sharers =
        hwloc_get_nbobjs_inside_cpuset_by_depth(topology_.get(), object->cpuset, core_depth(topology_.get()));
    caches.push_back(
        {to_int(cache.depth), static_cast<Index>(cache.size), cache.linesize, std::max(1, to_int(sharers))});
  }
  return caches;
}

CoreSet Topology::cores_of_this_thread() const {
  const CpuSet bound = cpus_of_this_thread(topology_.get());
  CoreSet set;
  for (int core = 0; core < cores(); ++core) {
    const hwloc_obj* object = hwloc_get_obj_by_depth(topology_.get(), core_depth(topology_.get()), core);
    // Not hwloc's own index: under a batch system, each rank may see only its own cores.
    if (hwloc_bitmap_intersects(object->cpuset, bound.get()) != 0) {
      set.push_back(hwloc_bitmap_first(object->complete_cpuset));
    }
  }
  std::ranges::sort(set);
  return set;
}

int Topology::domains() const {
  return to_int(domains_of(topology_.get(), hwloc_topology_get_topology_cpuset(topology_.get())).size());
}

std::vector<int> Topology::domains_of_this_thread() const {
  return domains_of(topology_.get(), cpus_of_this_thread(topology_.get()).get());
}

}  // namespace roofbeam
