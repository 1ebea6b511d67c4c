#include "miniapps/ci/model/schedule.hpp"

#include <numeric>

#include "miniapps/ci/plan/like_tasks.hpp"
#include "miniapps/ci/plan/tasks.hpp"

namespace roofbeam::ci {
namespace {

/// The first member of the largest team, which gets the dearest tasks. A team of very many would take long to
/// plan for, and its threads fare no better than those of a smaller one.
TeamPlace typical_place(const Plan& plan) {
  constexpr Index most_workers = 1 << 13;
  const MatrixBlock& block = *std::ranges::max_element(
      plan.teams.blocks(), {}, [](const MatrixBlock& each) { return each.team.size(); });
  TeamPlace place = plan.teams.assignment(block.team.begin);
  place.team_size = std::min(place.team_size, most_workers / plan.target.threads);
  place.crew.end = std::min(place.crew.end, place.team_size);
  return place;
}

class TermSchedule {
 public:
  explicit TermSchedule(int threads) : phases_(threads) {}

  template <class Task>
  void add_queue(std::span<const Task> tasks) {
    phases_.add_queue(costs_of(tasks));
    ++meetings_;
  }

  template <class Task>
  void add_waves(const std::vector<Wave<Task>>& waves) {
    for (const Wave<Task>& wave : waves) {
      add_queue(std::span(wave.tasks).subspan(wave.own.begin, wave.own.size()));
      ++meetings_;
    }
  }

  /// Only so many of `all` threads are woken for it.
  void describe(int woken, int all, models::RegionModel& model) const {
    model.thread_use = phases_.thread_use() * woken / all;
    model.meetings = woken > 1 ? meetings_ : 0;
  }

 private:
  ThreadPhases phases_;
  Index meetings_ = 0;
};

}  // namespace

void share_passes(const Plan& plan, Index passes, models::RegionModel& model) {
  model.device = plan.target.device;
  if (plan.target.is_gpu()) {
    model.meetings = passes;
    return;
  }
  const int threads = threads_for_entries(plan.teams.slice(0).size(), plan.target.threads);
  model.thread_use = real(threads) / plan.target.threads;
  model.meetings = threads > 1 ? passes : 0;
}

void share_term(const Plan& plan, int term, models::RegionModel& model) {
  const int all = plan.target.threads;
  if (all == 1) return;
  if (term == mixed_term) {
    const MixedTasks tasks = plan_mixed_tasks(plan.structure, typical_place(plan), all);
    TermSchedule schedule(tasks.threads);
    schedule.add_waves(tasks.waves);
    for (const std::vector<SingleTask>& round : tasks.rounds) schedule.add_queue(std::span(round));
    schedule.describe(tasks.threads, all, model);
    return;
  }
  const LikeTasks tasks =
      plan_like_tasks(plan.structure, term - rows_term, typical_place(plan), all, plan.structure.lanes);
  TermSchedule schedule(tasks.threads);
  schedule.add_waves(tasks.cut);
  if (!tasks.whole.empty()) schedule.add_queue(std::span(tasks.whole));
  schedule.describe(tasks.threads, all, model);
}

void share_bundles(const Plan& plan, Algorithm algorithm, models::RegionModel& model) {
  if (plan.target.threads == 1) return;
  if (algorithm == Algorithm::balanced) {
    const std::vector<double> work = balanced_thread_work(plan);
    ThreadPhases phases(plan.target.threads);
    phases.add(std::reduce(work.begin(), work.end()), std::ranges::max(work));
    model.thread_use = phases.thread_use();
    model.meetings = 2;
    return;
  }
  // Threads share a bundle by its rows, and each pair of sectors with jumps has a bundle at least.
  const Structure& structure = plan.structure;
  const std::vector<Sector>& sectors = structure.basis.side(rows).sectors;
  const TeamPlace place = typical_place(plan);
  ThreadPhases phases(plan.target.threads);
  for (Index to = 0; to < std::ssize(sectors); ++to) {
    const Index some_rows =
        ceil_div(common_part(sectors[to].determinants, place.output).size(), place.team_size);
    if (some_rows == 0) continue;
    phases.add_equal(real(some_rows * sectors[to].partners.size()), some_rows);
    for (Index from = 0; from < std::ssize(sectors); ++from)
      model.meetings += std::min<Index>(1, structure.like_jumps[rows](to, from)) +
                        std::min<Index>(1, structure.mixed_jumps(to, from));
  }
  model.thread_use = phases.thread_use();
}

std::vector<double> balanced_thread_work(const Plan& plan) {
  const TeamPlace assignment = plan.teams.assignment(0);
  const std::vector<ByTerm<Index>> writes =
      writes_to_rows(plan.structure, assignment.output, assignment.input);
  const Range own =
      cut_by_writes(writes, assumed_weights, std::min(assignment.team_size, std::ssize(writes))).front();
  std::vector<double> work;
  std::ranges::transform(
      regions_by_writes(std::span(writes).first(own.end), assumed_weights, plan.target.threads),
      std::back_inserter(work), &ThreadRegion::work);
  return work;
}

}  // namespace roofbeam::ci
