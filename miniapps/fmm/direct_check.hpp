#pragma once

// The direct sum at a sample of the targets, which is the same on any number of ranks. All is collective.

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/operators/matrix.hpp"
#include "miniapps/fmm/tree/root.hpp"

namespace roofbeam::fmm {

class DirectCheck {
 public:
  /// Sources are rows of x, y, z and q.
  DirectCheck(const Communicator& world, const Kernels& kernels, const Settings& settings, const Strided& sources, const Strided& targets);

  Index sample_size() const { return exact_.columns(); }
  /// The relative 2-norm errors of the potential and of the gradient. Each is relative to the nearest sources'
  /// part if that is larger, as it is where the exact values cancel.
  std::array<double, 2> errors(std::span<const double> results) const;

 private:
  Matrix choose_sample(const Strided& targets, std::optional<double> period);

  const Communicator& world_;
  std::vector<std::pair<Index, Index>> mine_;  ///< Places in the sample, and among this rank's targets.
  Matrix exact_;
  std::array<long double, 2> norms_{};
};

}  // namespace roofbeam::fmm
