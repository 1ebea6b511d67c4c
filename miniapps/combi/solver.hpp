#pragma once

// The combination technique in its four phases: first run, next run, combine and evaluate. Every rank follows
// the same schedule, so none is a manager. All calls are collective, also over ranks that are idle or were
// lost by request. They throw InputError for a bad argument or a call out of order.

#include "miniapps/combi/combiner.hpp"
#include "miniapps/combi/plan/new_coefficients.hpp"
#include "miniapps/combi/task.hpp"

namespace roofbeam::combi {

/// The groups with their grids. It needs no MPI. Throws InputError.
inline std::vector<Group> arrange_groups(const Scheme& scheme, const Task& task, const Choices& choices,
                                         Index ranks) {
  return arrange_groups(scheme, costs_of(task, scheme), choices, ranks);
}

/// The ranks add up their parts of each value, so each must have every point. Collective. Throws InputError.
void require_same_points(const Communicator& ranks, std::span<const double> points);

struct Loss {
  Index step = 0;            ///< The last of the run in which it happened.
  std::vector<Index> ranks;  ///< As they were numbered at the start.
  std::vector<int> grids;
  /// The step that those grids were redone from, or the coefficients that did without them.
  Index redone_from = 0;
  std::optional<NewCoefficients> coefficients;
  std::vector<Group> groups;  ///< Afterwards.
};

class Solver {
 public:
  /// Calls the combination that it is given, within a region of its own choice.
  using Frame = std::function<void(const std::function<void()>& combination)>;

  /// The task must outlive it. Without a target, it plans for the profiler's threads on this CPU.
  Solver(const Scheme& scheme, const Task& task, Choices choices, const Communicator& world,
         Profiler& profiler, const Backend& backend, const std::optional<Target>& target = {});

  /// The first run, and then these steps with a combination after every so many and after the last. With
  /// `every` zero, there is only that one. It recovers from lost ranks, if the choices say how.
  void solve(Index steps, Index every);
  /// The same, but it goes on from where the last `solve` or `advance` ended, and combines even after no
  /// steps. After `restart`, a task's error or a run that was called by itself, it begins with the first run.
  void advance(Index steps, Index every, const Frame& last_combination = {});
  void restart();
  /// Whether there has been a first run, and no error of the task since.
  bool has_values() const { return has_run_; }
  Index steps_taken() const { return steps_taken_.value_or(0); }

  /// The phases one by one, without recovery.
  void first_run();
  void next_run(Range steps);
  void combine();
  /// The combined interpolant at points that follow each other, the same on all ranks. Those outside the
  /// unit cube are wrapped if the scheme is periodic, and refused if it is not.
  std::vector<double> evaluate(std::span<const double> points);

  /// A rank that is not has no grids, and `evaluate` gives it nothing.
  bool is_active() const { return combiner_ != nullptr; }
  /// Whether any rank is idle or is told to fail, and so hears of no result or error unless it is shared.
  bool has_bystanders() const { return has_bystanders_; }
  /// This rank's, at the start.
  Index first_number() const { return first_number_; }
  /// Only on an active rank.
  Combiner& combiner() const;
  const std::vector<Loss>& losses() const { return losses_; }
  const Scheme& scheme() const { return scheme_; }
  const Target& target() const { return target_; }

 private:
  bool recovers() const { return choices_.recovery != Recovery::none; }
  bool may_run_together() const { return combiner_->own().is_on_host() && !bench_->guard.is_on(); }
  std::function<double(int)> cost_by_member() const;
  void require_first_run(std::string_view call) const;
  std::string describe_steps() const;
  void start_grid(Grid& grid) const;
  /// False, on every rank alike, if the task has thrown on any.
  bool run_task(const std::function<void(Grid&)>& on_grid);
  /// The same, if a guarded task has left a value that is not finite.
  bool combine_with(const std::vector<int>& coefficients, const Frame& frame);
  void throw_task_error();
  void drop_combiner();
  void rebuild(bool keep_solution);

  void start_again();
  void use_all_grids();
  void keep_solution();
  /// False, on every rank alike, if any was lost meanwhile.
  bool survives(const std::function<void()>& phase);
  bool fail_as_asked(Index last_step);
  /// False if it had to recover instead.
  bool try_run_and_combine(Index last_step, const Frame& frame);
  void recover(Index step, bool all_are_spoilt);
  std::vector<Index> find_survivors();
  void regroup(const std::vector<Index>& survivors, Loss& loss);
  std::vector<bool> plan_redo(Loss& loss, bool all_are_spoilt);

  Scheme scheme_;
  const Task& task_;
  Choices choices_;
  Target target_;
  std::unique_ptr<Workbench> bench_;
  Index first_number_;
  std::vector<double> costs_;  ///< By member.
  std::vector<Group> groups_;
  std::vector<Index> numbers_;  ///< Of the groups' ranks.
  bool has_bystanders_;
  std::unique_ptr<Communicator> ranks_;
  std::unique_ptr<Combiner> combiner_;
  GridValues kept_;  ///< Between two combiners.

  bool has_run_ = false;
  std::optional<Index> steps_taken_;  ///< None if `advance` cannot go on.
  Index last_step_ = 0;               ///< Of the latest `advance`.
  std::optional<Index> combined_step_;
  Array solution_;                  ///< This rank's part of the sparse grid at that step.
  std::vector<bool> has_solution_;  ///< By group.
  /// By member: the step that its grid has reached, or none before its first run.
  std::vector<std::optional<Index>> reached_;
  std::vector<bool> available_;
  std::vector<int> coefficients_;
  bool is_failing_ = false;
  std::vector<Loss> losses_;
};

}  // namespace roofbeam::combi
