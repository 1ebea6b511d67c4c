#pragma once

// The lowest levels of a nucleus: a Lanczos search in each parity, over a product that never stores the
// matrix. Every call that is not `const` is collective. A `parity` is as `Plan::of_parity` takes it.

#include "miniapps/ci/spectrum/spectrum.hpp"

namespace roofbeam::ci {

struct Convergence {
  double residual = 0;  ///< Of the first state that misses the tolerance, or else the greatest.
  std::string failure;  ///< Empty if none misses it.
};

/// Called after the second parity's search, before its product makes way for the first's.
using OnOtherParity = std::function<void(Product&)>;

class Solver {
 public:
  /// Makes the product of the plan's parity. The plan, the ranks and the profiler must outlive it. Throws
  /// InputError.
  Solver(const Plan& plan, const Communicator& world, Profiler& profiler, Backend backend);

  /// Finds the levels. Throws InputError, and RunError if a state does not converge; there are then none.
  const Spectrum& solve();
  /// The same, but it keeps states that have not converged, and says so in `convergence`.
  const Spectrum& search(const OnOtherParity& on_other_parity = {});

  const Plan& plan() const { return plan_; }
  const Spectrum& spectrum() const { return spectrum_; }
  const Convergence& convergence() const { return convergence_; }

  /// It is made when first wanted, and lasts until the next search. Throws InputError.
  Product& product(int parity = 0);
  /// The same, after a check that all ranks name one parity and have slices of its size.
  Product& product_for(std::span<const double> x, std::span<const double> y, int parity);

 private:
  const Plan& plan_with_states(int parity) const;
  Spectrum search_each_parity(const OnOtherParity& on_other_parity);

  const Plan& plan_;
  Backend backend_;
  const Communicator& world_;
  Profiler& profiler_;
  std::optional<Product> first_;
  std::optional<Product> other_;
  Spectrum spectrum_;
  Convergence convergence_;
};

}  // namespace roofbeam::ci
