#pragma once

// The direct sum at a sample of the targets, which is the same on any number of ranks. All is collective.

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/operators/matrix.hpp"
#include "miniapps/fmm/tree/root.hpp"

namespace roofbeam::fmm {

class DirectCheck {
 public:
  /// Sources are rows of x, y, z and q.
  DirectCheck(const Communicator& world, const Kernels& kernels, const Settings& settings,
              const Strided& sources, const Strided& targets);

  Index sample_size() const { return exact_.columns(); }
  /// Relative 2-norm errors.
  struct Errors {
    /// Each is relative to the nearest sources' part if that is larger, as it is where the exact values
    /// cancel.
    double potential = 0;
    double gradient = 0;
    /// The worst in any small part of the sample, and relative to the exact values unless those all but
    /// vanish.
    double strictest = 0;

    double larger() const { return std::max(potential, gradient); }
  };

  Errors errors(std::span<const double> results) const;
  /// For a Poisson problem, whose gradient is no result. The error is relative to the potential at all
  /// targets where that is larger, since a sample may miss the only part of the box where the solution is not
  /// flat.
  Errors errors_of_field(std::span<const double> results) const;

 private:
  /// For each part of the sample, the sums of squares for the potential and for the gradient. None if a
  /// result is not finite.
  std::vector<std::array<long double, 2>> squared_misses(std::span<const double> results) const;
  Matrix choose_sample(const Strided& targets, std::optional<double> period);

  const Communicator& world_;
  std::vector<std::pair<Index, Index>> mine_;  ///< Places in the sample, and among this rank's targets.
  Matrix exact_;
  /// The sums of squares in each part of the sample, for the potential and for the gradient.
  std::vector<std::array<long double, 2>> of_exact_;
  std::vector<std::array<long double, 2>> of_nearest_;
};

}  // namespace roofbeam::fmm
