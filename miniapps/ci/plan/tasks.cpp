#include "miniapps/ci/plan/tasks.hpp"

#include <cmath>

#include "miniapps/ci/plan/dealing.hpp"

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

Rounds plan_singles(const Structure& structure, const TeamPlace& assignment, int threads,
                    double cost_of_groups) {
  constexpr Index usual_rounds = 10;
  const std::vector<SingleTask> whole = whole_singles(structure, assignment);
  if (whole.empty()) return {};
  const Index workers = assignment.team_size * threads;
  // Each piece of a task takes in all of its input again, so a lone one is cut no further than it must be.
  const Index parts =
      workers == 1 || whole.size() == 1 ? workers : 2 * workers * (threads > 1 ? usual_rounds : 1);
  const double piece_cost = (total_cost(whole) + cost_of_groups) / real(parts);
  const std::vector<SingleTask> own =
      deal(cut_large_tasks(structure, whole, piece_cost), assignment.team_size)[assignment.member];
  return threads > 1 ? separate_writers(structure, own) : Rounds{own};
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

}  // namespace

MixedTasks plan_mixed_tasks(const Structure& structure, const TeamPlace& assignment, int threads) {
  constexpr Index stretches_in_a_task = 16;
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
  const double total = total_cost(each);
  MixedTasks tasks{.rounds = plan_singles(structure, assignment, threads, total)};
  if (each.empty()) return tasks;

  const Index workers = assignment.team_size * threads;
  const bool needs_waves = threads > 1 && structure.basis.states_of(assignment.output).size() > usual_patch;
  const Index most_waves = std::max<Index>(1, std::ssize(each) / (least_groups_in_a_task * workers));
  const Index waves = needs_waves ? std::min(ceil_div(visited, usual_patch * workers), most_waves) : 1;
  const auto dealt =
      deal(join_neighbours(each, total / real(stretches_in_a_task * waves * workers)), waves * workers);
  for (Index task = 0; task < waves * threads; ++task) {
    GroupTask& own = tasks.waves.emplace_back();
    for (const PricedGroups& stretch : dealt[task * assignment.team_size + assignment.member]) {
      for (Index group = stretch.groups.begin; group < stretch.groups.end; ++group) own.push_back(group);
    }
    std::ranges::sort(own);
  }
  return tasks;
}

}  // namespace roofbeam::ci
