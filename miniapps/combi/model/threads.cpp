#include "miniapps/combi/model/threads.hpp"

#include <queue>

#include "miniapps/combi/plan/strided_box.hpp"
#include "miniapps/combi/plan/sweep_schedule.hpp"

namespace roofbeam::combi {
namespace {

/// A transform's tasks on one rank, timed by their values.
struct PlayedSchedule {
  double cost = 0;
  double span = 0;
  Index values_of_parents = 0;
};

PlayedSchedule play(const SweepSchedule& schedule) {
  constexpr double cost_of_parents = 0.5;
  PlayedSchedule played;
  std::priority_queue free_at{std::greater<>(), std::vector<double>(schedule.threads)};
  std::vector<double> open_at(schedule.gates);
  for (Index turn = 0; turn < std::ssize(schedule.tasks); ++turn) {
    const SweepTask& task = schedule.tasks[schedule.number_at(turn)];
    const bool is_parents = task.kind == SweepTask::Kind::parents;
    const double cost = real(task.values) * (is_parents ? cost_of_parents : 1);
    double start = free_at.top();
    for (const int gate : schedule.awaited_by(task)) start = std::max(start, open_at[gate]);
    for (const int gate : schedule.passed_by(task)) open_at[gate] = std::max(open_at[gate], start + cost);
    free_at.pop();
    free_at.push(start + cost);
    played = {played.cost + cost, std::max(played.span, start + cost),
              played.values_of_parents + (is_parents ? task.values : 0)};
  }
  return played;
}

/// Of any rank of the plan. Those of variant 1 that leave the work to their leader have none.
SweepSchedules schedules_of(const Plan& plan, Index rank) {
  const Index number = plan.group_of(rank);
  const Group& group = plan.groups()[number];
  const bool gathers = plan.variant() == Variant::gather_grids;
  const Decomposition& parts = gathers ? plan.common() : group.parts;
  const Index place = rank - plan.first_rank(number);
  if (place >= size_of(parts)) return {};
  return schedule_sweeps(plan.scheme(), portion_at(plan.scheme(), parts, coordinates_of(parts, place)),
                         group.grids, plan.target());
}

}  // namespace

void add_schedules(const Plan& plan, models::RegionModel& hierarchize, models::RegionModel& dehierarchize) {
  if (plan.target().threads == 1) return;
  // Of many ranks, the first stands for all.
  constexpr Index most_played = 8;
  const Index ranks = plan.first_rank(std::ssize(plan.groups()));
  const Index played_ranks = ranks <= most_played ? ranks : 1;
  const std::array regions{&hierarchize, &dehierarchize};
  std::array<PlayedSchedule, 2> longest;
  for (Index rank = 0; rank < played_ranks; ++rank) {
    const SweepSchedules both = schedules_of(plan, rank);
    for (const SweepSchedule* schedule : {&both.hierarchize, &both.dehierarchize}) {
      const std::size_t way = schedule->is_inverse ? 1 : 0;
      const PlayedSchedule played = play(*schedule);
      regions[way]->total.bytes += ranks / played_ranks * 2 * played.values_of_parents * double_bytes;
      if (played.span <= longest[way].span) continue;
      longest[way] = played;
      regions[way]->meetings = schedule->threads > 1 ? 1 : 0;
      regions[way]->thread_use = std::min(1.0, played.cost / played.span / plan.target().threads);
    }
  }
  for (std::size_t way = 0; way < regions.size(); ++way)
    regions[way]->busiest.bytes += 2 * longest[way].values_of_parents * double_bytes;
}

Index schedule_bytes(const Plan& plan) {
  constexpr Index bytes_for_a_grid = 100;
  const SweepSchedules both = schedules_of(plan, 0);
  Index visited = 0;
  for (const SweepSchedule* schedule : {&both.hierarchize, &both.dehierarchize}) {
    for (const SweepTask& task : schedule->tasks)
      visited += task.member == SweepTask::every_grid ? std::ssize(plan.groups().front().grids) : 1;
  }
  return visited * bytes_for_a_grid;
}

void share_passes(models::RegionModel& model, Index passes, Index values, int threads) {
  const int team = threads_for_values(values, threads);
  model.thread_use = real(team) / threads;
  model.meetings = team > 1 ? passes : 0;
}

}  // namespace roofbeam::combi
