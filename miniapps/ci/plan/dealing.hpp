#pragma once

// Sharing out tasks that each have a `cost`.

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::ci {

template <class Task>
double total_cost(const std::vector<Task>& tasks) {
  double total = 0;
  for (const Task& task : tasks) total += task.cost;
  return total;
}

/// The dearest first, each to the hand with least so far. They stay in that order.
template <class Task>
std::vector<std::vector<Task>> deal(std::vector<Task> tasks, Index hands) {
  std::ranges::stable_sort(tasks, std::greater(), &Task::cost);
  std::priority_queue<std::pair<double, Index>, std::vector<std::pair<double, Index>>, std::greater<>> loads;
  for (Index hand = 0; hand < hands; ++hand) loads.emplace(0, hand);
  std::vector<std::vector<Task>> dealt(hands);
  for (const Task& task : tasks) {
    const auto [load, hand] = loads.top();
    loads.pop();
    loads.emplace(load + task.cost, hand);
    dealt[hand].push_back(task);
  }
  return dealt;
}

}  // namespace roofbeam::ci
