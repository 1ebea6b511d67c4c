#pragma once

#include <span>
#include <vector>

#include "miniapps/fft/backend.hpp"
#include "miniapps/fft/exchange/transpose.hpp"
#include "miniapps/fft/wisdom.hpp"

namespace roofbeam::fft {

/// Solves -Δu = f by transforming to the operator's eigenvectors, dividing, and transforming back. In a
/// singular problem the mean of f is ignored, and u has none.
class Solver {
 public:
  /// The plan is for the ranks of `world` and the threads of `profiler`. Collective.
  Solver(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend,
         const WisdomFile& wisdom = {});

  const Plan& plan() const { return plan_; }
  /// Where f and u lie.
  const MemorySpace& memory() const { return operations_->memory(); }
  /// The part of f and u that this rank holds, in C order.
  const Box& box() const { return box_; }
  /// The number of cells in that box.
  Index solution_size() const { return volume(box_); }
  /// Zeros for f or u, each first touched by the thread that will transform it. Throws std::bad_alloc.
  Buffer<double> make_field() const;

  /// f has the box's size, and is left alone. u has at least that size, and must not overlap f. Returns the
  /// mean of f that was ignored. Collective. Throws InputError if the arrays are otherwise or f is not
  /// finite, and RunError if u overflows.
  double solve(std::span<const double> f, std::span<double> u);

  /// The solve itself, without any reduction, for arrays that are known to be right.
  void solve_unchecked(std::span<const double> f, std::span<double> u);
  /// After that, the checks of the values that `solve` makes, and the mean that it returns.
  double check_solution(std::span<const double> f, std::span<const double> u) const;

 private:
  void bind(std::span<double> u);
  void run_passes(std::span<const double> f, std::span<double> u);

  Plan plan_;
  Communicator world_;
  Profiler& profiler_;
  Box box_;
  std::unique_ptr<Operations> operations_;
  Pencils pencils_;
  Transpose zy_;
  Transpose yx_;
  ByHome<double*> starts_;
  std::vector<PencilPart> x_lines_;
  std::vector<double*> scattered_planes_;
};

}  // namespace roofbeam::fft
