#include "common/base/thread_bound.hpp"

#include <numeric>
#include <queue>

namespace roofbeam {

void ThreadPhases::add_equal(double cost, Index tasks, int team) {
  if (tasks > 0) add(cost, cost * real(ceil_div(tasks, Index{team > 0 ? team : threads_})) / real(tasks));
}

void ThreadPhases::add_queue(std::span<const double> tasks) {
  std::priority_queue free_at{std::greater<>(), std::vector<double>(threads_)};
  double last = 0;
  for (const double task : tasks) {
    const double end = free_at.top() + task;
    free_at.pop();
    free_at.push(end);
    last = std::max(last, end);
  }
  add(std::accumulate(tasks.begin(), tasks.end(), 0.0), last);
}

}  // namespace roofbeam
