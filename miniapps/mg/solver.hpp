#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/direct_solver.hpp"
#include "miniapps/mg/sensitivity.hpp"

namespace roofbeam {
struct Verification;
}

namespace roofbeam::mg {

/// Solves -∇·(k∇u) = f by multigrid. Fields are given and returned as this rank's box, in the user's axes
/// and in C order. Everything is collective, and throws InputError for a bad argument or a call out of order.
class Solver {
 public:
  /// The plan is for the ranks of `world`.
  Solver(Plan plan, const Communicator& world, Profiler& profiler, const KernelSets& kernels);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  Box box() const { return plan_.for_user(finest().layout.owned); }

  /// Writes a field into the zeros that it is lent. So the user's fields need no memory of their own.
  using Fill = std::function<void(std::span<double>)>;
  /// As often as k changes, if the plan is for a variable one. k is positive. Messages call it `name`.
  void set_coefficient(const Fill& k, std::string_view name = "k");
  /// In a singular problem, the mean of f is ignored.
  void set_right_hand_side(const Fill& f);
  /// Starts from zero. The goal is the same on all ranks.
  Progress solve(const Goal& goal);
  /// In a singular problem, with zero mean. It takes the place of f, and lasts until that is set again.
  /// Throws RunError unless the solve converged, or came as close as rounding allows.
  std::span<const double> take_solution();
  /// The same for whatever u the solve ended with.
  std::span<const double> take_iterate();

  struct Check {
    double residual = 0;  ///< Relative, and computed without the kernels.
    double rounding = 0;  ///< What the rounding of u alone may leave of it.
    double excused = 0;   ///< As much of that as is known to hide no large error.
  };
  /// Between a solve and the taking of its u.
  Check check();
  Verification verdict();
  Verification solve(std::span<const double> f, std::span<double> u,
                     std::optional<std::span<const double>> guess, const Goal& goal);
  const Progress& progress() const { return last_solve(); }
  double rhs_mean() const { return (f_means_[0] + f_means_[1]) * f_scale_; }
  const std::array<double, 2>& range_of_u() const { return u_range_; }
  bool overflows() const { return !std::isfinite(u_range_[0]) || !std::isfinite(u_range_[1]); }

 private:
  /// Conjugate gradients' vectors. The finest level's f is their residual, and its u the preconditioned one.
  struct Krylov {
    Field solution;
    Field rhs;
    Field direction;
    Field product;
  };

  /// One iteration from zero, for the right-hand side in place.
  struct Iteration {
    Goal goal;
    double norm = 1;        ///< Of that right-hand side.
    bool corrects = false;  ///< It is the residual of an earlier iteration.
    /// If set, gives the tolerance to go on to once the goal's is met.
    std::function<double()> stricter_tolerance;

    bool is_met_by(double relative_residual);
    void record(double residual, Progress& progress);
  };

  /// Of a u, for relative residuals.
  struct Scales {
    double error = 0;     ///< The largest relative error that a residual of 1 can hide.
    double rounding = 0;  ///< The most that the kernels' residual can be off by.
  };

  Level& finest() const { return *levels_.front(); }
  Field& solution() { return plan_.method() == Method::cg ? krylov_.solution : finest().u; }
  const Field& rhs() const { return plan_.method() == Method::cg ? krylov_.rhs : finest().f; }
  template <class Visit>
  void for_each_own_cell(Visit visit) const;
  double mean_of(const Field& field) const;
  std::span<double> receive(const Fill& fill, std::string_view name, const Field& lent) const;
  double import_scaled(const Field& lent, const Field& field) const;
  void require_fields() const;
  const Progress& last_solve() const;

  Verification require_success();
  Progress take_guess(std::span<const double> guess);
  Progress solve_from(Progress progress, const Goal& goal);
  double cycle(std::size_t index, Start start, bool measure);
  void start_from_coarse_solutions();
  void iterate(Iteration iteration, Progress& progress);
  void iterate_cycles(Iteration& iteration, Progress& progress);
  void iterate_conjugate_gradients(Iteration& iteration, Progress& progress);
  double replace_residual();
  void reduce_over_ranks(std::span<double> values, Reduction reduction = Reduction::sum) const;
  double norm_over_ranks(double my_squares) const;

  bool bounds_error() const;
  void solve_with_error_bound(const Goal& goal, Progress& progress);
  void refine(const Goal& goal, Scales scales, Progress& progress);
  double correct(const Goal& goal, double residual, Progress& progress);
  double balance(std::span<const Field* const> parts);
  Scales scales_of(const Field& u, Progress& progress) const;
  void restore_right_hand_side();
  double fall_between_centrings() const;
  void centre_running_residual(Progress& progress);

  Plan plan_;
  Team team_;
  Kernels kernels_;
  Spectrum spectrum_;
  double error_per_residual_;
  double unit_;  ///< Lengths, k and f are scaled to about 1, so that no norm overflows.
  double k_scale_ = 1;
  std::array<double, 2> k_range_{1, 1};
  double f_scale_ = 1;
  std::array<double, 2> f_means_{};  ///< Taken off f, one after the other.
  std::array<double, 2> u_range_{};
  double f_norm_ = 0;
  bool has_coefficient_ = false;
  bool has_rhs_ = false;
  Goal goal_;
  std::optional<Progress> progress_;  ///< Of the last solve, until k or f is set again.
  Array scratch_;
  AlignedVector<ThreadState> states_;
  std::vector<std::unique_ptr<Level>> levels_;
  DirectSolver direct_;
  Krylov krylov_;
  Field given_f_;  ///< Only where the plan may hide errors: f with its mean,
  Field refined_;  ///< and u while a correction takes its place.
};

}  // namespace roofbeam::mg
