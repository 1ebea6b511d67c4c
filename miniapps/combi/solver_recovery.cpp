// How the solver goes on after losing ranks. Every rank holds the same account of groups and grids, and
// changes it only after all have agreed on what happened.

#include <csignal>

#include "miniapps/combi/solver.hpp"

namespace roofbeam::combi {

void Solver::start_again() {
  combined_step_.reset();
  reached_.assign(scheme_.levels().size(), std::nullopt);
  has_solution_.assign(groups_.size(), false);
  use_all_grids();
}

void Solver::use_all_grids() {
  coefficients_ = scheme_.coefficients();
  available_.assign(coefficients_.size(), false);
  for (const Group& group : groups_) {
    for (const int member : group.grids) available_[member] = true;
  }
}

bool Solver::survives(const std::function<void()>& phase) {
  bool is_well = false;
  bool has_left_early = false;
  try {
    is_well = ranks_->carries_on_through(phase);
  } catch (const MpiError&) {
    if (!Communicator::survives_lost_ranks()) throw;
    has_left_early = true;
  }
  if (has_left_early) {
    // A collective call failed. Others may be waiting for this rank, and not for the lost one.
    ranks_->revoke();
    if (combiner_) combiner_->membership().revoke();
  }
  return ranks_->all_are_well(is_well);
}

/// Whether any failure is due. This rank's own takes effect.
bool Solver::fail_as_asked(Index last_step) {
  const auto is_due = [&](const Failure& failure) { return failure.step <= last_step; };
  for (const Failure& failure : choices_.failures) {
    if (!is_due(failure) || failure.rank != first_number_) continue;
    if (failure.kills) std::raise(SIGKILL);
    is_failing_ = true;
  }
  return std::erase_if(choices_.failures, is_due) > 0;
}

bool Solver::try_run_and_combine(Index last_step, const Frame& frame) {
  const bool is_asked = fail_as_asked(last_step);
  bool task_is_well = true;
  const bool has_run = survives([&] {
    const Region region(bench_->profiler, "next_run", Activity::compute);
    task_is_well = run_task([&](Grid& grid) {
      const std::optional<Index> reached = reached_[grid.member()];
      if (!reached) start_grid(grid);
      if (const Range steps{reached.value_or(0), last_step}; !steps.empty()) task_.next_run(grid, steps);
    });
  });
  // After a loss the ranks may differ on that. The error then waits for the next run.
  if (has_run && !task_is_well) throw_task_error();
  // A group that has lost nobody has done its work, whatever became of the others.
  std::ranges::fill(reached_, last_step);
  if (!has_run || is_asked) {
    recover(last_step, false);
    return false;
  }
  if (!survives([&] { task_is_well = combine_with(coefficients_, frame); })) {
    bench_->guard.take_error();  // All grids are redone.
    recover(last_step, true);
    return false;
  }
  if (!task_is_well) throw_task_error();
  combined_step_ = last_step;
  keep_solution();
  use_all_grids();
  return true;
}

void Solver::keep_solution() {
  const Region region(bench_->profiler, "keep", Activity::pack);
  const MemorySpace& memory = bench_->operations->memory();
  const std::span<double> sparse_grid = combiner_->own().sparse_grid();
  if (solution_.size() != std::ssize(sparse_grid)) {
    solution_ = {};  // So that the two never take memory at once.
    solution_ = Array(std::ssize(sparse_grid), memory);
  }
  const StridedBox all{sparse_grid.data(), 1, {solution_.size()}, {1}};
  bench_->operations->copy(region, std::array{BoxCopy{all, all.packed_at(solution_.data())}});
  has_solution_.assign(groups_.size(), true);
}

/// Leaves `ranks_` with those that go on, and returns their first numbers. A failing rank gets none.
std::vector<Index> Solver::find_survivors() {
  std::vector<Index> is_alive(numbers_.back() + 1);
  std::unique_ptr<Communicator> going_on;
  do {
    ranks_->drop_lost_ranks();
    std::ranges::fill(is_alive, 0);
    is_alive[first_number_] = is_failing_ ? 0 : 1;
  } while (!survives([&] {
    ranks_->all_reduce(is_alive, Reduction::max);
    going_on = std::make_unique<Communicator>(ranks_->split(is_failing_ ? 1 : 0));
  }));
  ranks_ = std::move(going_on);
  std::vector<Index> survivors;
  std::ranges::copy_if(numbers_, std::back_inserter(survivors),
                       [&](Index number) { return !is_failing_ && is_alive[number] != 0; });
  return survivors;
}

/// Splits each group that has lost a rank, and hands its grids to the new groups.
void Solver::regroup(const std::vector<Index>& survivors, Loss& loss) {
  std::vector<Group> groups;
  std::vector<bool> has_solution;
  std::vector<int> orphans;
  Index idle_ranks = 0;
  auto number = numbers_.begin();
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    const std::span members(number, size_of(groups_[i].parts));
    number += std::ssize(members);
    const Index lost_before = std::ssize(loss.ranks);
    std::ranges::copy_if(members, std::back_inserter(loss.ranks),
                         [&](Index each) { return !std::ranges::binary_search(survivors, each); });
    const Index left = std::ssize(members) - (std::ssize(loss.ranks) - lost_before);
    const bool is_whole = left == std::ssize(members);
    std::vector<Group> parts = is_whole ? std::vector{groups_[i]} : split_group(groups_[i].parts, left);
    if (!is_whole) {
      if (std::ranges::binary_search(members, first_number_)) {
        kept_.clear();
        bench_->guard.take_error();  // It may have come of the lost rank's missing values.
      }
      loss.grids.insert(loss.grids.end(), groups_[i].grids.begin(), groups_[i].grids.end());
      orphans.insert(orphans.end(), groups_[i].grids.begin(), groups_[i].grids.end());
      idle_ranks += groups_[i].idle_ranks;
    }
    groups.insert(groups.end(), parts.begin(), parts.end());
    has_solution.resize(groups.size(), is_whole && has_solution_[i]);
  }
  groups.back().idle_ranks += idle_ranks;
  assign_grids(orphans, choices_.assignment, cost_by_member(), groups);
  groups_ = std::move(groups);
  has_solution_ = std::move(has_solution);
  numbers_ = survivors;
}

/// Decides where each lost grid goes on from. Returns the members that must be set from the last solution.
std::vector<bool> Solver::plan_redo(Loss& loss, bool all_are_spoilt) {
  std::vector<bool> is_lost(reached_.size(), all_are_spoilt);
  for (const int member : loss.grids) {
    is_lost[member] = true;
    available_[member] = false;
  }
  const bool any_is_left = !all_are_spoilt && std::ranges::count(available_, true) > 0;
  if (choices_.recovery == Recovery::coefficients && any_is_left) {
    loss.coefficients = find_new_coefficients(scheme_, available_);
    coefficients_ = loss.coefficients->coefficients;
    return std::vector<bool>(reached_.size());
  }
  loss.coefficients.reset();
  if (combined_step_ && std::ranges::count(has_solution_, true) == 0) start_again();
  loss.redone_from = combined_step_.value_or(0);
  for (std::size_t member = 0; member < reached_.size(); ++member) {
    // Grids that an earlier loss left out are wanted again too.
    is_lost[member] = is_lost[member] || !available_[member];
    if (is_lost[member]) reached_[member] = combined_step_;
  }
  use_all_grids();
  return is_lost;
}

void Solver::recover(Index step, bool all_are_spoilt) {
  const Region region(bench_->profiler, "recover");
  Loss loss{.step = step};
  for (bool is_restored = false; !is_restored; all_are_spoilt = true) {
    const std::vector<Index> survivors = find_survivors();
    drop_combiner();
    if (is_failing_) {
      kept_.clear();
      return;
    }
    regroup(survivors, loss);
    const std::vector<bool> is_lost = plan_redo(loss, all_are_spoilt);
    const bool restores = combined_step_ && !loss.coefficients;
    is_restored = survives([&] { rebuild(true); }) && (!restores || survives([&] {
                    const bool gives = combiner_->membership().group_number ==
                                       std::ranges::find(has_solution_, true) - has_solution_.begin();
                    combiner_->restore(gives ? solution_.span() : std::span<double>(), is_lost);
                  }));
    if (is_restored && restores) keep_solution();
  }
  loss.groups = groups_;
  losses_.push_back(std::move(loss));
}

}  // namespace roofbeam::combi
