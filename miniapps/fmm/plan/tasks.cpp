#include "miniapps/fmm/plan/tasks.hpp"

#include <algorithm>
#include <cmath>

#include "miniapps/fmm/plan/ewald_split.hpp"

namespace roofbeam::fmm {
namespace {

/// Several times what it takes to wake a thread.
constexpr double cycles_worth_a_task = 100'000;

Index slices_of_a_leaf(Index leaves, Index targets, int threads) {
  // Each slice gathers all its sources again.
  constexpr Index least_targets = 32;
  if (threads == 1 || leaves == 0) return 1;
  return std::max<Index>(1, std::min(Index{4} * threads / leaves, targets / leaves / least_targets));
}

}  // namespace

Tasks::Tasks(Index items, double cycles, int threads, Index longest, Index grain) : items_(items) {
  const double worth_a_task = real(items) * std::min(1.0, cycles_worth_a_task / std::max(1.0, cycles));
  const Index shortest = round_up(std::max<Index>(1, std::llround(worth_a_task)), grain);
  team_ = threads_worth_waking(items, shortest, threads);
  const Index least = team_ == 1 ? longest : std::min(shortest, longest);
  // In each round, the team takes about half of what is left.
  for (Index task = 0, first = 0; first < items;) {
    const Index left = items - first;
    const Index length = std::clamp(left / (2 * grain * team_) * grain, least, longest);
    stages_.push_back({task, first, length});
    if (length == least) break;
    const Index tasks = team_ * std::max<Index>(1, left / (team_ * length) - 1);
    task += tasks;
    first += tasks * length;
  }
}

Index Tasks::count() const {
  if (stages_.empty()) return 0;
  return stages_.back().first_task + ceil_div(items_ - stages_.back().first_item, stages_.back().length);
}

Range Tasks::operator[](Index task) const {
  if (stages_.empty()) return {};
  const Stage& stage = *(std::ranges::upper_bound(stages_, task, {}, &Stage::first_task) - 1);
  const Index first = stage.first_item + (task - stage.first_task) * stage.length;
  return common_part(Range{first, first + stage.length}, {0, items_});
}

double Tasks::largest_share() const {
  if (team_ == 1) return 1;
  const Stage& last = stages_.back();
  const Index items =
      last.first_item / team_ + ceil_div(count() - last.first_task, Index{team_}) * last.length;
  return std::min(1.0, real(items) / real(items_));
}

Tasks leaf_tasks(const ExpansionMethod& method, Index leaves, Index points, int threads) {
  return {leaves, real(points) * (30 + 1.5 * method.recurrence_steps()), threads, 64};
}

Tasks shift_tasks(const ExpansionMethod& method, Index boxes, Index children, int threads) {
  const double terms = real(method.terms());
  return {boxes, real(children) * (200 + terms * terms / 6), threads, 192};
}

Tasks conversion_tasks(const Plan& plan, Index boxes, int threads) {
  const double of_a_box = 4 * real(plan.method.terms()) + plan.method.conversion_flops() / 12;
  return {boxes, real(boxes) * of_a_box, threads, plan.boxes_in_a_chunk()};
}

/// Siblings share their sources, so they stay together.
Tasks m2l_tasks(const Plan& plan, Index boxes, int threads) {
  const double of_a_pair = 25 + real(plan.method.m2l_flops({3, 1, 1})) / 12;
  return {boxes, real(boxes) * 189 * of_a_pair, threads, plan.boxes_in_a_chunk(), 8};
}

/// A list holds some hundreds of points, or as many pairs of a point and a box.
Tasks adaptive_tasks(const ExpansionMethod& method, Index lists, int threads) {
  return {lists, real(lists) * 1000 * real(method.equivalent_charges()), threads, 4};
}

Index direct_sources_worth_a_thread(Index targets) {
  return ceil_div(Index{100'000}, std::max<Index>(1, targets));
}

/// A task first sets up for about as long as a hundred sources take.
Tasks ewald_tasks(Index sources, Index targets, int threads) {
  constexpr Index grain = 512;
  return {sources, 4 * real(sources) * real(targets + pairs_like_spreading), threads,
          std::max(grain, sources), grain};
}

/// The first thread moves messages between its tasks, so even one thread has many.
PairTasks::PairTasks(const Plan& plan, Index leaves, Index sources, Index targets, int threads)
    : slices(slices_of_a_leaf(leaves, targets, threads)),
      of_slices(leaves * slices,
                2 * real(targets) * real(plan.is_direct ? sources : std::min(sources, 7 * plan.leaf_size)),
                threads, 1 + leaves * slices / (96 + 16 * threads)) {}

}  // namespace roofbeam::fmm
