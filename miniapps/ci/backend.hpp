#pragma once

// The seam between the solver and what it computes on. Every pointer to a vector or a fragment here points
// into `memory()`, and only operations read or write through it.

#include <functional>
#include <memory>

#include "common/measure/profiler.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "miniapps/ci/plan/plan.hpp"
#include "miniapps/ci/plan/stored_vector.hpp"

namespace roofbeam::ci {

struct ProductTimes {
  /// For each thread, in the last product, without its waits.
  std::vector<ByTerm<double>> thread_seconds;
  /// What the threads' regions are cut by, where the algorithm measures that.
  std::optional<ByTerm<double>> seconds_per_operation;
};

/// An operator in the form that one back end keeps it in.
struct LoadedOperator {
  virtual ~LoadedOperator() = default;

  ProductTimes times;
};

/// One rank's term in the sum that makes some states of a slice.
struct Summand {
  Range states;
  const double* values;
};

/// What a crew works in. Each of its ranks has the same.
struct BlockArrays {
  const double* x = nullptr;  ///< The input fragment.
  double* y = nullptr;        ///< The output fragment.
  double* room = nullptr;
  /// Returns when all the crew's ranks have called it, on the thread that calls MPI. Empty for a crew of one.
  std::function<void()> meet;
};

/// One rank's work. Each operation that is given a region counts into it.
class Operations {
 public:
  using SomeVectors = std::span<double* const>;

  virtual ~Operations() = default;

  /// It outlasts this object.
  virtual const MemorySpace& memory() const = 0;

  // This rank's share of its block of the matrix. A crew's ranks make these calls together.

  /// Before the others. Returns the values of room that the crew needs.
  virtual Index take_place(const TeamPlace& place) = 0;
  /// For the blocked algorithm, or for the plan's. The operator is of the plan's structure.
  virtual std::unique_ptr<LoadedOperator> load(OperatorTables op, Algorithm algorithm) = 0;
  /// By the blocked algorithm. The diagonal term sets all of the output, and the others add to it. It has its
  /// values only after the last. It ends when the whole crew has done so, as does the next.
  virtual void multiply_term(const Region& region, LoadedOperator& op, int term,
                             const BlockArrays& arrays) = 0;
  /// All terms, by the one of the paper's algorithms that the operator was loaded for.
  virtual void multiply_bundles(const Region& region, LoadedOperator& op, const BlockArrays& arrays) = 0;

  // On this rank's slices of vectors. A sum is over the slice, in an order that the layout alone decides.

  /// Sets `y` to their sum, in their order.
  virtual void sum(const Region& region, std::span<const Summand> summands, double* y) = 0;
  /// To `random_entry`.
  virtual void set_random(const Region& region, Index seed, double* y) = 0;
  /// So many entries, which may be fewer than a slice has.
  virtual void copy(const Region& region, const double* x, double* y, Index count) = 0;
  virtual void scale(const Region& region, double factor, double* y) = 0;
  /// Of some with each of the others in turn.
  virtual std::vector<double> dots(const Region& region, SomeVectors some, SomeVectors others) = 0;
  /// Takes a multiple of each of some from each of the others in turn, and returns the sums of the squares
  /// that are left.
  virtual std::vector<double> subtract(const Region& region, SomeVectors some,
                                       std::span<const double> multiples, SomeVectors others) = 0;
  /// `y` holds the product. Returns the sum of its new squares.
  virtual double advance(const Region& region, const RecurrenceStep& step, double* y) = 0;
  /// Makes sums of some vectors, which may take their arrays. The host's `weights` hold those of each sum in
  /// turn.
  virtual void rotate(const Region& region, std::span<const StoredVector> from,
                      std::span<const double> weights, SomeVectors to) = 0;
  /// For each orbit, the sum of the squares of the entries, each times its state's nucleons there.
  virtual std::vector<double> occupations(const Region& region, const double* x) = 0;
};

/// Makes a rank's operations, for regions with so many threads. The plan must outlive them.
using Backend = std::function<std::unique_ptr<Operations>(const Plan& plan, Index rank, int threads)>;

Backend backend_for(const Target& target);
/// The CPU's, with this instruction set.
Backend kernels(InstructionSet set);

}  // namespace roofbeam::ci
