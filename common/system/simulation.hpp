#pragma once

// What differs when the programs are built for SimGrid, which runs all ranks in one process on a simulated
// network and clock. An ordinary build has the first function return false, and the others do nothing.

#include <string>

#include "common/base/work.hpp"

namespace roofbeam {

bool is_simulated();

/// The launcher describes the simulated machine in ROOFBEAM_NETWORK, ROOFBEAM_CORE_FLOPS and
/// ROOFBEAM_CORE_BANDWIDTH. Without the two rates, computing takes no time.
struct SimulatedMachine {
  static constexpr double unlimited = unlimited_rate;

  std::string network;
  double core_flops = unlimited;
  double core_bandwidth = unlimited;

  bool charges_computation() const { return core_flops < unlimited || core_bandwidth < unlimited; }
  /// Stands where the name of a real CPU would, so that runs on different ones are not fitted together.
  std::string name() const;
};

/// Throws InputError.
const SimulatedMachine& simulated_machine();

/// Moves this rank's simulated clock on by the modelled time of the work.
void charge_to_simulated_clock(const Work& work);

/// A rank's resident memory cannot be told from the others', so its allocations are counted.
void count_allocation(void* memory, std::size_t bytes);
void count_release(void* memory);
Index peak_counted_bytes();

}  // namespace roofbeam
