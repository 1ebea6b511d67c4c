#include "miniapps/ci/plan/tasks.hpp"

#include <cmath>

namespace roofbeam::ci {
namespace {

std::vector<SingleTask> whole_singles(const Structure& structure, const TeamPlace& assignment) {
  std::vector<SingleTask> tasks;
  for (const Index i : structure.row_groups.singles) {
    const std::span<const Removal> from = links_within(structure.mixed[rows][i], assignment.input);
    const std::span<const Removal> to = links_within(structure.mixed[rows][i], assignment.output);
    if (!from.empty() && !to.empty())
      tasks.push_back({i, assignment.output, single_cycles(structure, from, to)});
  }
  return tasks;
}

/// Cuts the outputs of tasks that cost more than `piece_cost`.
std::vector<SingleTask> cut_large_tasks(const Structure& structure, const std::vector<SingleTask>& tasks,
                                        double piece_cost) {
  std::vector<SingleTask> pieces;
  for (const SingleTask& task : tasks) {
    const std::span<const Removal> links =
        links_within(structure.mixed[rows][task.intermediate], task.output);
    const Index cuts = std::clamp<Index>(std::llround(task.cost / piece_cost), 1, std::ssize(links));
    for (Index piece = 0; piece < cuts; ++piece) {
      const Range some = share(std::ssize(links), cuts, piece);
      pieces.push_back({task.intermediate,
                        {links[some.begin].determinant, links[some.end - 1].determinant + 1},
                        task.cost / real(cuts),
                        piece == 0});
    }
  }
  return pieces;
}

/// Each task goes into the first round in which none of its rows is written yet.
Rounds separate_writers(const Structure& structure, const std::vector<SingleTask>& tasks) {
  const Side& side = structure.basis.side(rows);
  // A row has as many intermediates as particles.
  std::vector<std::int32_t> rounds_of_rows(side.size() * side.particles, -1);
  const auto rounds_of = [&](const Removal& link) {
    return std::span(rounds_of_rows).subspan(Index{link.determinant} * side.particles, side.particles);
  };
  Rounds rounds;
  std::vector<bool> is_taken;
  for (const SingleTask& task : tasks) {
    const std::span<const Removal> links =
        links_within(structure.mixed[rows][task.intermediate], task.output);
    is_taken.assign(rounds.size() + 1, false);
    for (const Removal& link : links) {
      for (const std::int32_t round : rounds_of(link)) {
        if (round >= 0) is_taken[round] = true;
      }
    }
    const Index round = std::ranges::find(is_taken, false) - is_taken.begin();
    for (const Removal& link : links) *std::ranges::find(rounds_of(link), -1) = to_int(round);
    rounds.resize(std::max<Index>(std::ssize(rounds), round + 1));
    rounds[round].push_back(task);
  }
  return rounds;
}

Rounds plan_singles(const Structure& structure, const std::vector<SingleTask>& whole, const TeamPlace& place,
                    int threads, double cost_of_groups) {
  constexpr Index usual_rounds = 10;
  if (whole.empty()) return {};
  const Index workers = place.team_size * threads;
  // Each piece of a task takes in all of its input again, so a lone one is cut no further than it must be.
  const Index parts = workers == 1 || whole.size() == 1
                          ? workers
                          : 2 * workers * (threads > 1 || place.may_have_crews ? usual_rounds : 1);
  const double piece_cost = (total_cost(whole) + cost_of_groups) / real(parts);
  const auto dealt = deal(cut_large_tasks(structure, whole, piece_cost), place.team_size);
  if (place.crew.size() == 1 && threads == 1) return {dealt[place.member]};
  std::vector<SingleTask> of_crew;
  for (Index member = place.crew.begin; member < place.crew.end; ++member)
    of_crew.insert(of_crew.end(), dealt[member].begin(), dealt[member].end());
  std::ranges::stable_sort(of_crew, std::greater(), &SingleTask::cost);
  Rounds rounds = separate_writers(structure, of_crew);
  // The ranks take turns at the dearest task of a round.
  for (Index turn = place.place_in_crew(); std::vector<SingleTask> & round : rounds) {
    const Index tasks = std::ssize(round);
    round = deal(std::move(round), place.crew.size())[turn];
    turn = (turn + (place.crew.size() - 1) * tasks) % place.crew.size();
  }
  return rounds;
}

struct PricedGroups {
  Range groups;
  double cost = 0;
};

/// Joins neighbours, which share many rows, up to this cost.
std::vector<PricedGroups> join_neighbours(const std::vector<PricedGroups>& each, double most) {
  std::vector<PricedGroups> joined;
  for (const PricedGroups& next : each) {
    if (joined.empty() || joined.back().groups.end != next.groups.begin ||
        joined.back().cost + next.cost > most)
      joined.push_back({{next.groups.begin, next.groups.begin}});
    joined.back().groups.end = next.groups.end;
    joined.back().cost += next.cost;
  }
  return joined;
}

/// In each wave, every thread gets one task of several groups. `visited` entries are written in all.
std::vector<Wave<GroupTask>> bundle_groups(const Structure& structure, const std::vector<PricedGroups>& each,
                                           Index visited, const TeamPlace& place, int threads) {
  constexpr Index stretches_in_a_task = 16;
  const Index workers = place.team_size * threads;
  const Index patch = structure.row_groups.usual_patch;
  const bool needs_waves =
      (threads > 1 || place.may_have_crews) && structure.basis.states_of(place.output).size() > patch;
  const Index most_waves = std::max<Index>(1, std::ssize(each) / (tasks_that_even_out * workers));
  const Index waves = needs_waves ? std::clamp<Index>(ceil_div(visited, patch * workers), 1, most_waves) : 1;
  const auto dealt = deal(
      join_neighbours(each, total_cost(each) / real(stretches_in_a_task * waves * workers)), waves * workers);
  std::vector<std::vector<GroupTask>> of_members(place.team_size);
  for (Index hand = 0; hand < waves * workers; ++hand) {
    GroupTask& task =
        of_members[hand % place.team_size].emplace_back(GroupTask{.cost = total_cost(dealt[hand])});
    for (const PricedGroups& stretch : dealt[hand]) {
      for (Index group = stretch.groups.begin; group < stretch.groups.end; ++group)
        task.groups.push_back(group);
    }
    std::ranges::sort(task.groups);
  }
  return waves_of_crew(of_members, place, threads);
}

/// One wave, in which each group, or each piece of one, is a task.
std::vector<Wave<GroupTask>> cut_groups(const Structure& structure, const std::vector<PricedGroups>& each,
                                        const TeamPlace& place, int threads) {
  std::vector<Index> slots;
  std::vector<std::vector<double>> cycles_before;  // Each slot, with those of the input.
  for (const PricedGroups& priced : each) {
    const RowGroup& group = structure.row_groups.groups[priced.groups.begin];
    const std::vector<Removal> from = group.slots_within(place.input);
    const std::vector<Removal> to = group.slots_within(place.output);
    slots.push_back(std::ssize(to));
    std::vector<double>& before = cycles_before.emplace_back();
    for (std::size_t end = 0; end <= to.size(); ++end)
      before.push_back(group_cycles(structure, group.members.size(), from, std::span(to).first(end)));
  }
  const auto dealt = cut_and_deal(slots, place.team_size, threads, [&](Index task, Range some) {
    const std::vector<double>& before = cycles_before[task];
    return before.front() + before[some.end] - before[some.begin];
  });
  std::vector<std::vector<GroupTask>> of_members(place.team_size);
  for (Index member = place.crew.begin; member < place.crew.end; ++member) {
    for (const auto& [task, some, cost] : dealt[member]) {
      of_members[member].push_back(
          {{each[task].groups.begin}, some.size() < slots[task] ? std::optional(some) : std::nullopt, cost});
    }
  }
  return waves_of_crew(of_members, place, INT32_MAX);
}

}  // namespace

MixedTasks plan_mixed_tasks(const Structure& structure, const TeamPlace& assignment, int threads) {
  std::vector<PricedGroups> each;
  Index visited = 0;
  for (Index i = 0; i < std::ssize(structure.row_groups.groups); ++i) {
    const RowGroup& group = structure.row_groups.groups[i];
    const std::vector<Removal> from = group.slots_within(assignment.input);
    const std::vector<Removal> to = group.slots_within(assignment.output);
    if (from.empty() || to.empty()) continue;
    each.push_back({{i, i + 1}, group_cycles(structure, group.members.size(), from, to)});
    visited += group.members.size() * entries_of(structure.basis, to);
  }
  const std::vector<SingleTask> singles = whole_singles(structure, assignment);
  const double of_groups = total_cost(each);
  MixedTasks tasks{
      threads_for_cycles((of_groups + total_cost(singles)) / real(assignment.team_size), threads)};
  tasks.rounds = plan_singles(structure, singles, assignment, tasks.threads, of_groups);
  if (each.empty()) return tasks;
  const Index workers = assignment.team_size * tasks.threads;
  tasks.waves = workers > 1 && std::ssize(each) < tasks_that_even_out * workers
                    ? cut_groups(structure, each, assignment, tasks.threads)
                    : bundle_groups(structure, each, visited, assignment, tasks.threads);
  return tasks;
}

}  // namespace roofbeam::ci
