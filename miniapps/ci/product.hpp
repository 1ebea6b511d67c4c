#pragma once

// Operators times vectors of one parity, of which each rank holds its slice. Everything is collective.

#include "miniapps/ci/exchange/fragment_exchange.hpp"

namespace roofbeam::ci {

using Apply = std::function<void(const double* x, double* y)>;

class Product {
 public:
  /// What it is given, but for the back end, must outlive it. Throws InputError.
  Product(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend);

  const Plan& plan() const { return plan_; }
  const Communicator& world() const { return world_; }
  Profiler& profiler() const { return profiler_; }
  Operations& operations() const { return *operations_; }
  Range slice() const { return plan_.teams.slice(world_.rank()); }
  /// Of the Hamiltonian, on this rank.
  const ProductTimes& times() const { return hamiltonian_->times; }

  /// The Hamiltonian, by the plan's algorithm. `x` and `y` are slices in the back end's memory, and may
  /// overlap.
  void apply(const double* x, double* y) { apply(*hamiltonian_, plan_.choices.algorithm, x, y); }

  /// The same for another operator, by the blocked algorithm. It must not outlive this object.
  Apply product_with(const Interaction& interaction);

 private:
  std::unique_ptr<LoadedOperator> load(const Interaction& interaction, Algorithm algorithm);
  void apply(LoadedOperator& op, Algorithm algorithm, const double* x, double* y);
  void multiply_block(LoadedOperator& op, Algorithm algorithm, const BlockArrays& arrays);
  /// `x`, or a copy if `y` overlaps it.
  const double* apart_from(const double* y, const double* x);

  const Plan& plan_;
  const Communicator& world_;
  Profiler& profiler_;
  std::unique_ptr<Operations> operations_;
  std::unique_ptr<LoadedOperator> hamiltonian_;
  std::unique_ptr<NodeCrew> crew_;
  std::optional<FragmentExchange> exchange_;  ///< One rank needs none.
  Array input_copy_;
};

}  // namespace roofbeam::ci
