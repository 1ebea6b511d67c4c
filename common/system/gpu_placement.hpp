#pragma once

// Which GPU each rank takes, and what the ranks' GPUs have in all. Everything is collective.

#include <optional>
#include <string>

#include "common/parallel/communicator.hpp"
#include "common/system/gpu.hpp"

namespace roofbeam {

/// A node's ranks take its GPUs in turn, unless the caller has made another than the first the current one.
/// Nothing for the CPU. Throws InputError if a rank has no GPU.
std::optional<int> choose_gpu(const Communicator& world, Device device);

/// The least that any rank's current GPU has.
GpuTraits agreed_gpu_traits(const Communicator& world);

/// Into the ranks that have the same current GPU.
Communicator split_by_gpu(const Communicator& world);

/// As `require_memory`, in the memory of the ranks' device.
void require_memory(const Communicator& world, Index bytes, Device device);

/// The energy of all the ranks' GPUs, from when it is made.
class GpuEnergy {
 public:
  GpuEnergy();

  /// Nothing if a counter cannot be read, or has had too little time for its steps.
  std::optional<double> joules(const Communicator& world) const;

 private:
  std::optional<double> at_start_;
  double start_seconds_;
};

}  // namespace roofbeam
