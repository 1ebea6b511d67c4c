#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/base/verification.hpp"
#include "miniapps/mg/aggregates/solver.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/direct_solver.hpp"
#include "miniapps/mg/plan/sensitivity.hpp"
#include "miniapps/mg/small_levels.hpp"

namespace roofbeam::mg {

inline constexpr std::string_view overflow_message = "the solution overflows; scale f, k or the box";

/// Solves -∇·(k∇u) = f by multigrid. Fields are given and returned as this rank's box, in the user's axes,
/// in C order and in the back end's memory. Every call that is not `const` is collective, and throws
/// InputError for a bad argument or a call out of order.
class Solver {
 public:
  using Values = std::span<const double>;

  /// The plan is for the ranks of `world`. If it coarsens by aggregates, their back end does the work, and is
  /// that of the plan's target unless one is given.
  Solver(Plan plan, const Communicator& world, Profiler& profiler, const Backend& backend,
         const aggregates::Backend& for_aggregates = {});
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  const MemorySpace& memory() const { return aggregated_ ? aggregated_->memory() : operations_->memory(); }
  Box box() const { return plan_.for_user(plan_.levels().front().owned(plan_.position_of(world_.rank()))); }

  /// As often as k changes, if the plan is for a variable one. k is positive, and one that is refused leaves
  /// the last in place. Messages call it `name`.
  void set_coefficient(Values k, std::string_view name = "k");
  /// One whole solve. The goal is the same on all ranks. The guess may be u itself, and is dropped if it is
  /// worse than none. In a singular problem, the mean of f is ignored and u has none. Throws RunError with
  /// the words of `verdict` if it fails. `accept_mean` may refuse f by throwing, before u is touched.
  Verification solve(Values f, std::span<double> u, std::optional<Values> guess, const Goal& goal,
                     const std::function<void(double)>& accept_mean = {});

  // The same in steps, for a caller whose fields have no memory of their own.

  /// Writes a field into the zeros that it is lent.
  using Fill = std::function<void(std::span<double>)>;
  void set_coefficient(const Fill& k, std::string_view name = "k");
  void set_right_hand_side(const Fill& f);
  /// Starts from zero.
  Progress solve(const Goal& goal);
  /// It takes the place of f, and lasts until k or f is set again. Throws RunError if the solve failed.
  Values take_solution();
  /// The same for whatever u the solve ended with.
  Values take_iterate();

  struct Check {
    double residual = 0;  ///< Relative, and computed without the kernels.
    double rounding = 0;  ///< What the rounding of u alone may leave of it.
    double excused = 0;   ///< As much of that as is known to hide no large error.
  };
  /// Between a solve and the taking of its u.
  Check check();
  /// Likewise: whether the solve has succeeded, by that check, and if not, why.
  Verification verdict();

  /// Of the last solve.
  const Progress& progress() const;
  double rhs_mean() const { return (f_means_[0] + f_means_[1]) * f_scale_; }
  /// Of the u that was last taken.
  const std::array<double, 2>& range_of_u() const { return u_range_; }
  bool overflows() const { return !std::isfinite(u_range_[0]) || !std::isfinite(u_range_[1]); }

 private:
  /// Conjugate gradients' vectors. The finest level's f is their residual, and its u the preconditioned one.
  struct Krylov {
    GridField solution;
    GridField rhs;
    GridField direction;
    GridField product;
  };

  /// One iteration, from zero or a guess, for the right-hand side in place.
  struct Iteration {
    Goal goal;
    double norm = 1;        ///< Of that right-hand side.
    bool corrects = false;  ///< It is the residual of an earlier iteration.
    /// If set, gives the tolerance to go on to once the goal's is met.
    std::function<double()> stricter_tolerance;
    /// If set, the first cycle ends with this copy, and leaves what it finds in `found`.
    const step::CopyOut* copy = nullptr;
    Findings* found = nullptr;

    /// Moves on to the stricter tolerance when it is due.
    bool is_met_by(double relative_residual);
    void record(double residual, Progress& progress);
  };

  /// Of a u, for relative residuals.
  struct Scales {
    double error = 0;     ///< The largest relative error that a residual of 1 can hide.
    double rounding = 0;  ///< The most that the kernels' residual can be off by.
  };

  const RankContext& context_of(std::size_t level) const {
    return level < plan_.first_small_level() ? *context_ : small_levels_->context();
  }
  /// In double.
  GridLevel& finest() const { return outer_ ? *outer_ : *levels_.front(); }
  GridField& solution() { return plan_.method() == Method::cg ? krylov_.solution : finest().u; }
  const GridField& rhs() const { return plan_.method() == Method::cg ? krylov_.rhs : finest().f; }

  // solver.cpp
  void with_threads_standing_by(CallableRef<> work) const;
  void solve_from(const Goal& goal, Progress& progress, const step::CopyOut* copy = nullptr,
                  Findings* found = nullptr);
  Findings cycle(std::size_t index, Start start, const Finish& finish = {});
  void solve_from_coarser(std::size_t index);
  void iterate(Iteration iteration, Progress& progress);
  void iterate_cycles(Iteration& iteration, Progress& progress);
  void iterate_conjugate_gradients(Iteration& iteration, Progress& progress);
  void report(const Progress& progress, const Goal& goal) const;
  double replace_residual();
  void reduce_over_ranks(std::span<double> values, Reduction reduction = Reduction::sum) const;
  double norm_over_ranks(double my_squares) const;

  // solver_mixed.cpp
  void iterate_in_mixed_precision(const Goal& goal, Progress& progress);
  double begin_round();
  double update(Progress& progress);
  double scale_for_single() const;
  Step narrowed_residual() const;

  // solver_fields.cpp
  void require_fields() const;
  void require_variable() const;
  void require_sizes(std::initializer_list<Values> arrays) const;
  void lend(const Fill& fill, std::string_view name, std::span<double> lent,
            const std::function<void(Values)>& use);
  std::array<double, 2> range_over_ranks(const Findings& found) const;
  std::array<double, 2> checked_range(std::string_view name, Values values, const GridField* room,
                                      bool must_be_positive = false);
  Findings measure_after(std::vector<Step> steps, const GridField& field, bool restricts = false);
  double mean_from(double sum) const { return sum / real(volume(finest().plan.shape())); }
  long double scale_of_u() const;
  void take_right_hand_side(Values f, Copies& copies);
  double residual_to_beat(const Goal& goal) const;
  void take_guess(Values guess, const Goal& goal, Progress& progress);
  Findings residual_of_guess();
  Verification copy_and_solve(Values f, std::span<double> u, std::optional<Values> guess, const Goal& goal,
                              const std::function<void(double)>& accept_mean);
  Findings copy_out(std::span<double> u);

  // solver_verdict.cpp
  std::array<double, 2> plain_residual();
  Verification require_success();

  // solver_error_bound.cpp
  bool bounds_error() const;
  double error_per_source() const;
  void solve_with_error_bound(const Goal& goal, Progress& progress);
  void refine(const Goal& goal, Scales scales, Progress& progress);
  double correct(const Goal& goal, double residual, Progress& progress);
  double balance(std::span<const GridField* const> parts);
  Scales scales_of(const GridField& u, Progress& progress) const;
  void restore_right_hand_side();
  double fall_between_centrings() const;
  void centre_running_residual(Progress& progress);

  Plan plan_;
  const Communicator& world_;
  Profiler& profiler_;
  EigenvalueRange spectrum_;
  double error_per_residual_;
  double unit_;  ///< Lengths, k and an extreme f are scaled to about 1, so that no norm overflows.
  double k_scale_ = 1;
  std::array<double, 2> k_range_{1, 1};
  double f_scale_ = 1;
  std::array<double, 2> f_means_{};  ///< Taken off f, one after the other.
  std::array<double, 2> u_range_{};
  double f_norm_ = 0;
  bool has_coefficient_ = false;
  bool has_rhs_ = false;
  bool has_solved_ = false;  ///< Since k and f were last set.
  bool rhs_holds_u_ = false;
  Goal goal_;
  Progress progress_;
  /// Where the plan coarsens by aggregates, this has all the fields, and all below is empty.
  std::unique_ptr<aggregates::Solver> aggregated_;
  std::unique_ptr<Operations> operations_;
  std::unique_ptr<RankContext> context_;
  std::unique_ptr<SmallLevels> small_levels_;
  std::vector<std::unique_ptr<GridLevel>> levels_;
  std::unique_ptr<GridLevel> outer_;                ///< Only in a mixed plan: u and f,
  std::unique_ptr<CellExchange> correction_faces_;  ///< and what brings u's ghosts their correction.
  DirectSolver direct_;
  Krylov krylov_;
  GridField given_f_;  ///< Only where the plan may hide errors: f with its mean,
  GridField refined_;  ///< and u while a correction takes its place.
};

}  // namespace roofbeam::mg
