#pragma once

// Sharing out tasks that each have a `cost`.

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "miniapps/ci/plan/teams.hpp"

namespace roofbeam::ci {

template <class Task>
double total_cost(const std::vector<Task>& tasks) {
  double total = 0;
  for (const Task& task : tasks) total += task.cost;
  return total;
}

template <class Tasks>
std::vector<double> costs_of(const Tasks& tasks) {
  std::vector<double> costs(tasks.size());
  std::ranges::transform(tasks, costs.begin(), [](const auto& task) { return task.cost; });
  return costs;
}

/// What each hand has got so far.
class Hands {
 public:
  explicit Hands(Index count) {
    for (Index hand = 0; hand < count; ++hand) loads_.emplace(0, hand);
  }

  double least_load() const { return loads_.top().first; }
  /// To the hand with least, which it returns.
  Index give(double cost) {
    const auto [load, hand] = loads_.top();
    loads_.pop();
    loads_.emplace(load + cost, hand);
    return hand;
  }

 private:
  std::priority_queue<std::pair<double, Index>, std::vector<std::pair<double, Index>>, std::greater<>> loads_;
};

/// The dearest first, each to the hand with least so far. They stay in that order.
template <class Task>
std::vector<std::vector<Task>> deal(std::vector<Task> tasks, Index hands) {
  std::ranges::stable_sort(tasks, std::greater(), &Task::cost);
  Hands loads(std::min(hands, std::ssize(tasks)));
  std::vector<std::vector<Task>> dealt(hands);
  for (Task& task : tasks) {
    const Index hand = loads.give(task.cost);
    dealt[hand].push_back(std::move(task));
  }
  return dealt;
}

/// From so many on, threads gain more by taking small tasks as they come free than those cost.
inline constexpr int many_threads = 8;
/// With fewer tasks than this for each thread, whole ones would leave some threads idle at the end.
inline constexpr Index tasks_that_even_out = 4;

/// Some units of a task that can be cut between any two.
struct TaskPiece {
  Index task;
  Range units;
  double cost;
};

/// Deals tasks of so many `units` to the members of a team, the dearest first, so that all their threads end
/// together. A piece costs more than its share, so only those are cut that fit on no thread, or take more
/// than the part `largest` of its time.
std::vector<std::vector<TaskPiece>> cut_and_deal(std::span<const Index> units, Index team_size, int threads,
                                                 const std::function<double(Index, Range)>& cost_of,
                                                 double largest = 1);

/// Tasks of a crew that run side by side, each into a room of its own, and are then added to the output.
template <class Task>
struct Wave {
  std::vector<Task> tasks;
  Range own;  ///< This rank's.
};

/// From the tasks of each of the team's members, who each take up to so many `in_a_wave`.
template <class Task>
std::vector<Wave<Task>> waves_of_crew(const std::vector<std::vector<Task>>& dealt, const TeamPlace& place,
                                      Index in_a_wave) {
  std::vector<Wave<Task>> waves;
  for (Index first = 0;; first += in_a_wave) {
    Wave<Task> wave;
    for (Index member = place.crew.begin; member < place.crew.end; ++member) {
      const Range some = common_part(Range{first, first + in_a_wave}, {0, std::ssize(dealt[member])});
      if (member == place.member) wave.own = {std::ssize(wave.tasks), std::ssize(wave.tasks) + some.size()};
      for (Index task = some.begin; task < some.end; ++task) wave.tasks.push_back(dealt[member][task]);
    }
    if (wave.tasks.empty()) return waves;
    waves.push_back(std::move(wave));
  }
}

}  // namespace roofbeam::ci
