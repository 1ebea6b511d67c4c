#pragma once

// Lanczos's three terms, in two passes over the vectors for each product. To save a third, the vectors are
// not normalised.
//
// Rounding gives each new vector a trace of the states that it should be orthogonal to, and the recurrence
// makes that grow. It is followed in scalars, and the two newest vectors are purged of it in time.

#include "miniapps/ci/spectrum/course.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"

namespace roofbeam::ci {

/// The vectors that a recurrence stays orthogonal to.
struct Guarded {
  Range vectors;
  std::array<double, 2> extremes{};  ///< Of their energies.
  double residual = 0;               ///< What is left out of the products of those that count as exact.
};

class LanczosRecurrence {
 public:
  /// With the two newest vectors, all that it needs to go on.
  using Scalars = std::array<double, 8>;

  /// From a normalised vector. `apply` must outlive it.
  LanczosRecurrence(Vectors& vectors, const Apply& apply, Care care, const Guarded& guarded)
      : vectors_(vectors), apply_(apply), care_(care), guarded_(guarded) {}

  /// Makes the vector after `at` from it and the one before, which it also rounds into `copy`. In the first
  /// step, those before it are instead Ritz vectors with these couplings to it. With full care, the new one
  /// is orthogonal to all from the guarded ones up to it, and normalised.
  void advance(Index at, std::span<const double> kept_couplings = {}, std::optional<StoredVector> copy = {});

  Scalars scalars() const;
  void resume(const Scalars& scalars);

  Index steps() const { return steps_; }
  Index purges() const { return purges_; }
  /// The last step's elements of the tridiagonal matrix.
  double diagonal() const { return diagonal_; }
  double coupling() const { return coupling_; }
  /// Of the newest vector.
  double norm() const { return norm_; }
  /// Of the largest element seen.
  double scale() const { return scale_; }
  /// The operator leads nowhere new.
  bool is_exhausted() const { return coupling_ <= 1e-12 * scale_; }
  /// A purge has come too late.
  bool is_spoilt() const { return is_spoilt_; }

 private:
  bool traces_have_grown(double coupling_before);
  void purge(Index at);

  Vectors& vectors_;
  const Apply& apply_;
  Care care_;
  Guarded guarded_;
  Index steps_ = 0;
  Index purges_ = 0;
  double diagonal_ = 0;
  double coupling_ = 0;
  double norm_ = 1;
  double norm_before_ = 1;
  double scale_ = 0;
  bool is_spoilt_ = false;
  /// At each extreme, how far a trace has grown since the last purge: in the vector before, and the newest.
  std::array<std::array<double, 2>, 2> growth_{{{0, 1}, {0, 1}}};
};

}  // namespace roofbeam::ci
