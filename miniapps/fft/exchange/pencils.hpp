#pragma once

#include <vector>

#include "common/parallel/node_memory.hpp"
#include "miniapps/fft/plan/storage.hpp"

namespace roofbeam::fft {

/// Zeroes a stack of planes, each on the thread that has it in a pass over the plan's chunks.
void first_touch(const Plan& plan, const MemorySpace& space, double* data, Index planes, Index pitch);

/// A rank's arrays. The pencils that the plan shares lie in the node's memory, if that has room.
class Pencils {
 public:
  /// Collective. Throws InputError.
  Pencils(const Plan& plan, const Communicator& world, const MemorySpace& space);

  const PencilStorage& storage() const { return storage_; }
  /// Without the solution's.
  const ByHome<double*>& starts() const { return starts_; }
  /// For each member of a transpose, where this rank's outer part starts if it lies in that member's pencil.
  std::vector<double*> parts_in_peers(const Plan& plan, TransposeLayout PencilStorage::* which) const;

 private:
  void allocate_own(const Plan& plan, const MemorySpace& space);

  NodeMemory shared_;
  PencilStorage storage_;
  ByHome<Buffer<double>> own_;
  ByHome<double*> starts_;
};

}  // namespace roofbeam::fft
