#pragma once

// The seam between the solver and what it computes on. Each operation counts its work into `region`.

#include <functional>
#include <memory>
#include <optional>

#include "common/measure/profiler.hpp"
#include "miniapps/combi/plan/field_part.hpp"
#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::combi {

/// The transforms between a rank's grids and its part of the sparse grid, planned once.
class Sweeps {
 public:
  virtual ~Sweeps() = default;

  /// Sets the sparse grid to the sum of the grids' surpluses, each times its member's coefficient. The ghosts
  /// must be fresh, and get their surpluses too. The grids are then of use only to `dehierarchize`.
  /// With `checks`, if a grid has a value that is not finite, some rank of its group gets such a grid's
  /// member.
  virtual std::optional<int> hierarchize(const Region& region, std::span<const int> coefficients,
                                         bool checks) = 0;
  /// The inverse, for the grids that are `wanted`, by member.
  virtual void dehierarchize(const Region& region, const std::vector<bool>& wanted) = 0;
};

/// A run of values, and as many to add to them.
struct Addition {
  std::span<double> to;
  const double* from;
};

class Operations {
 public:
  virtual ~Operations() = default;

  /// Where the grids, the sparse grid and the messages lie.
  virtual const MemorySpace& memory() const = 0;

  /// `subspaces` are in the order of the plan's `summed`. All three must outlive the result.
  virtual std::unique_ptr<Sweeps> plan_sweeps(const Plan& plan, std::span<const FieldPart> grids,
                                              std::span<const FieldPart> subspaces) = 0;
  virtual void copy(const Region& region, std::span<const BoxCopy> copies) = 0;
  /// In their order. Two go either to the very same run, or to runs that do not meet.
  virtual void add(const Region& region, std::span<const Addition> additions) = 0;
  /// The sum of the grids' interpolants times their coefficients, and zero at points in another rank's part.
  /// The ghosts must be fresh. The points lie in the unit cube, and are on the host.
  virtual std::vector<double> interpolate(const Region& region, const Seat& seat,
                                          std::span<const FieldPart> grids,
                                          std::span<const double> points) = 0;
};

/// Makes a rank's operations. They serve all its plans, which change when ranks are lost.
using Backend = std::function<std::unique_ptr<Operations>()>;

Backend backend_for(const Target& target);
/// The CPU's, with this instruction set.
Backend kernels(InstructionSet set);

}  // namespace roofbeam::combi
