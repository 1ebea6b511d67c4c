#include "common/system/target.hpp"

#include <algorithm>

#include "common/base/option.hpp"
#include "common/system/topology.hpp"

namespace roofbeam {

Target::Target(int thread_count) : Target(thread_count, supported_instruction_sets().back(), {}) {}

Target::Target(int thread_count, InstructionSet set, std::span<const Cache> caches)
    : instruction_set(set), threads(thread_count) {
  std::vector<Cache> known =
      caches.empty() ? Topology::of_this_node().caches() : std::vector(caches.begin(), caches.end());
  std::erase_if(known, [](const Cache& cache) { return cache.bytes <= 0; });
  if (known.empty()) return;
  const Cache& second = known[std::min<std::size_t>(1, known.size() - 1)];
  core_cache_bytes = std::max<Index>(1, second.bytes / second.shared_by_cores);
  if (known.size() > 1) first_cache_bytes = known.front().bytes;
  last_cache_bytes = known.back().bytes;
  last_cache_cores = known.back().shared_by_cores;
}

Option instruction_set_option(InstructionSet& chosen) {
  return {"instruction-set", "SET", "baseline, avx2, avx512, sve256 or sve512 [the widest that the CPU has]",
          choice_into(chosen, instruction_set_names)};
}

Option exchange_option(ExchangeKind& chosen) {
  return {"exchange", "KIND", "How a node's ranks pass data: shared (memory) or messages [shared]",
          choice_into(chosen, exchange_names)};
}

Option device_option(Device& chosen) {
  return {"device", "KIND", "cpu, or cuda for an NVIDIA GPU on each rank [cpu]",
          choice_into(chosen, device_names)};
}

}  // namespace roofbeam
