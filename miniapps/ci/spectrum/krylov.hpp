#pragma once

// A Krylov space, which restarts from some of its Ritz vectors. Those stay in double precision. The Lanczos
// vectors after them are needed only to make the next Ritz vectors, so they may be stored two to an array.

#include <cmath>

#include "miniapps/ci/spectrum/recurrence.hpp"
#include "miniapps/ci/spectrum/tridiagonal.hpp"

namespace roofbeam::ci {

/// Ritz vectors, each with the part of the next vector in its product.
struct KeptVectors {
  std::vector<double> values;
  std::vector<double> couplings;
};

struct KrylovStart {
  /// It takes the vectors from here on: those that were kept, and then the next one to multiply.
  Index first = 0;
  /// Of the states just before those, in rising order. It stays orthogonal to them.
  std::span<const double> fixed_energies;
  double fixed_residual = 0;
  KeptVectors kept;
  Care care = Care::full;
  double allowed_error = 0;    ///< In the residual of a Ritz vector, from rounding.
  bool packs_vectors = false;  ///< Where that error allows it.
};

class Krylov {
 public:
  /// `apply` must outlive it.
  Krylov(Vectors& vectors, const Apply& apply, KrylovStart start);

  Index size() const { return matrix_.size(); }
  bool is_full() const { return newest_ + 1 == vectors_.size(); }
  /// The operator leads nowhere new, so all Ritz values are exact.
  bool is_exhausted() const { return recurrence_.is_exhausted(); }
  bool is_spoilt() const { return recurrence_.is_spoilt(); }
  double scale() const { return recurrence_.scale(); }
  SearchCycle cycle() const;

  /// One product.
  void extend();
  /// Finds the Ritz values, in rising order.
  void solve();
  double value(Index i) const { return ritz_.diagonal[i]; }
  double residual(Index i) const {
    return is_exhausted() ? 0 : std::abs(recurrence_.coupling() * ritz_.column(i).back());
  }
  /// If nothing was kept.
  Index greatest_part_of_start() const { return ritz_.greatest_first_component(); }
  /// Lanczos vectors lose their orthogonality to a Ritz vector as fast as it converges, unless they are
  /// purged of it. This says that it is time to keep the lowest `count`, for that.
  bool must_restart(Index count) const;

  /// Leaves these Ritz vectors first, and the next vector after them. This space is then used up.
  KeptVectors keep(Range some);

 private:
  bool may_round() const;
  std::optional<StoredVector> place_for_copy();
  void widen_spectrum(double low, double high);
  /// With the eigenvectors in the basis of the stored vectors, if those were normalised.
  Tridiagonal solve_in_full() const;

  Vectors& vectors_;
  KrylovStart start_;
  LanczosRecurrence recurrence_;
  /// Its first rows are sums of the kept vectors, and only those have columns.
  Tridiagonal matrix_;
  Tridiagonal ritz_;  ///< With the first and the last component of each eigenvector.
  Index newest_;      ///< The vector to multiply next. The one before it is not yet among the stored ones.
  std::vector<StoredVector> stored_;
  std::vector<double> norms_;
  std::array<double, 2> spectrum_{HUGE_VAL, -HUGE_VAL};  ///< About its ends, as far as it has shown them.
};

}  // namespace roofbeam::ci
