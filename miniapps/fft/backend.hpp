#pragma once

// The seam between the solver and what it computes on.

#include <functional>
#include <memory>

#include "common/measure/profiler.hpp"
#include "miniapps/fft/plan/plan.hpp"

namespace roofbeam::fft {

/// The passes over one rank's data. Each counts its work into `region`. Forward, a pass reads the first of
/// its two arrays and writes the second; backward, the reverse. `planes` count from the rank's first. The
/// order and scale of the modes are the back end's own affair.
class Operations {
 public:
  virtual ~Operations() = default;

  /// Where the pencils, f and u lie.
  virtual const MemorySpace& memory() const = 0;

  /// `field` is f or u in C order, and is aligned only as any double is.
  virtual void z_pass(const Region& region, Direction way, double* field, PencilParts modes,
                      Range planes) = 0;
  /// The two may be the same parts.
  virtual void y_pass(const Region& region, Direction way, PencilParts cells, PencilParts modes,
                      Range planes) = 0;
  /// The z and y passes in one, on whole planes. Where the plan works in the solution, the modes lie in u:
  /// each thread's share of the planes must then go backward in rising order, a plane read before it is
  /// written.
  virtual void fused_pass(const Region& region, Direction way, double* field, PencilParts modes,
                          Range planes) = 0;
  /// Transforms the storage's `x_lines`, divides by the eigenvalues, and transforms back. Where an eigenvalue
  /// is zero, so is the result.
  virtual void x_pass(const Region& region, PencilParts pencil) = 0;
  /// The mean of f that the latest x pass dropped in this way. Zero unless this rank holds that mode.
  virtual double dropped_mean() const = 0;
};

/// Makes a rank's operations, for regions with so many threads.
using Backend = std::function<std::unique_ptr<Operations>(const Plan& plan, Index rank, int threads)>;

Backend backend_for(const Target& target);
/// The CPU's, with this instruction set.
Backend kernels(InstructionSet set);

}  // namespace roofbeam::fft
