#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/direct_solver.hpp"

namespace roofbeam::mg {

/// Solves -∇·(k∇u) = f by multigrid. Fields are given and returned as this rank's box, in the user's axes
/// and in C order. Everything is collective.
class Solver {
 public:
  /// The plan is for the ranks of `world`.
  Solver(Plan plan, const Communicator& world, Profiler& profiler, const KernelSets& kernels);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  Box box() const { return plan_.for_user(finest().layout.owned); }

  /// Writes a field into the space that it is lent. So the user's fields need no memory of their own.
  using Fill = std::function<void(std::span<double>)>;
  /// First, and once, if the plan has a variable coefficient. k is positive.
  void set_coefficient(const Fill& k);
  /// In a singular problem, the mean of f is ignored.
  void set_right_hand_side(const Fill& f);
  /// Starts from zero.
  Progress solve(const Goal& goal);
  /// In a singular problem, with zero mean. It takes the place of f, and lasts until that is set again.
  std::span<const double> take_solution();

  struct Check {
    double residual = 0;  ///< Relative, and computed without the kernels.
    double rounding = 0;  ///< What the rounding of u alone may leave of it.
  };
  Check check();

 private:
  /// Conjugate gradients' vectors. The finest level's f is their residual, and its u the preconditioned one.
  struct Krylov {
    Field solution;
    Field rhs;
    Field direction;
    Field product;
  };

  Level& finest() const { return *levels_.front(); }
  const Field& solution() const { return plan_.method() == Method::cg ? krylov_.solution : finest().u; }
  const Field& rhs() const { return plan_.method() == Method::cg ? krylov_.rhs : finest().f; }
  template <class Visit>
  void for_each_own_cell(Visit visit) const;
  double mean_of(const Field& field) const;
  double import_scaled(const Fill& fill, const Field& lent, const Field& field) const;

  double cycle(std::size_t index, Start start, bool measure);
  void start_from_coarse_solutions();
  void iterate_cycles(const Goal& goal, Progress& progress);
  void iterate_conjugate_gradients(const Goal& goal, Progress& progress);
  double replace_residual();
  void sum_over_ranks(std::span<double> values) const;
  double relative_norm(double my_squares) const;

  Plan plan_;
  Team team_;
  Kernels kernels_;
  double unit_;  ///< Lengths, k and f are scaled to about 1, so that no norm overflows.
  double k_scale_ = 1;
  double f_scale_ = 1;
  double f_norm_ = 0;
  Array scratch_;
  std::vector<ThreadState> states_;
  std::vector<std::unique_ptr<Level>> levels_;
  DirectSolver direct_;
  Krylov krylov_;
};

}  // namespace roofbeam::mg
