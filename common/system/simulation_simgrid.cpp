// SimGrid loads a copy of the program for each rank, so each has these variables to itself.

#include <malloc.h>
#include <simgrid/actor.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <new>
#include <unordered_map>

#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

/// Smaller allocations are not counted.
constexpr std::size_t least_counted = 256;

struct Ledger {
  std::unordered_map<void*, Index> sizes;  ///< What a library allocated and the program frees is not in it.
  Index now = 0;
  Index peak = 0;
  bool is_open = true;  ///< Not while the map itself allocates.
};

/// Never destroyed, since other destructors free memory after it would be.
Ledger& ledger() {
  static auto* const only = new Ledger;
  return *only;
}
static_assert(sizeof(Ledger) < least_counted / 2);

}  // namespace

bool is_simulated() { return true; }

void charge_to_simulated_clock(const Work& work) {
  const SimulatedMachine& machine = simulated_machine();
  // Another rank would run meanwhile, and all share the state of exceptions.
  if (!machine.charges_computation() || std::uncaught_exceptions() > 0) return;
  sg_actor_sleep_for(
      std::max(real(work.flops) / machine.core_flops, real(work.bytes) / machine.core_bandwidth));
}

void count_allocation(void* memory, std::size_t bytes) {
  if (bytes < least_counted || !std::exchange(ledger().is_open, false)) return;
  const auto size = static_cast<Index>(bytes);
  ledger().now += size - std::exchange(ledger().sizes[memory], size);
  ledger().peak = std::max(ledger().peak, ledger().now);
  ledger().is_open = true;
}

void count_release(void* memory) {
  if (malloc_usable_size(memory) < least_counted || !ledger().is_open) return;
  if (const auto entry = ledger().sizes.extract(memory)) ledger().now -= entry.mapped();
}

Index peak_counted_bytes() { return ledger().peak; }

}  // namespace roofbeam

// The linker sends the program's own calls of `new` and `delete` here; see cmake/Programs.cmake.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void* __wrap__Znwm(std::size_t bytes) {
  void* const memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  roofbeam::count_allocation(memory, bytes);
  return memory;
}

void __wrap__ZdlPv(void* memory) {
  roofbeam::count_release(memory);
  std::free(memory);
}

void __wrap__ZdlPvm(void* memory, std::size_t /*bytes*/) { __wrap__ZdlPv(memory); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
}
