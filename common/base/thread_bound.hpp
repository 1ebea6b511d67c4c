#pragma once

// The arithmetic of sharing work among threads, for plans and models.

#include <algorithm>
#include <span>

#include "common/base/index.hpp"

namespace roofbeam {

/// As many of `all` threads as each get at least `worth_a_thread` of the work.
constexpr int threads_worth_waking(Index work, Index worth_a_thread, int all) {
  return static_cast<int>(std::clamp<Index>(work / worth_a_thread, 1, all));
}

/// Work that threads do in phases, each of which ends when its last thread does. Costs have any one unit.
class ThreadPhases {
 public:
  explicit ThreadPhases(int threads) : threads_(threads) {}

  void add_serial(double cost) { add(cost, cost); }
  /// `cost` in all, in so many equal tasks, on a team of `team` threads or of all.
  void add_equal(double cost, Index tasks, int team = 0);
  /// Tasks that free threads take in this order.
  void add_queue(std::span<const double> tasks);
  /// `cost` in all, of which the busiest thread has `longest`.
  void add(double cost, double longest) {
    cost_ += cost;
    span_ += longest;
  }

  /// The bound on the speed-up over the number of threads, as `RegionModel::thread_use` has it.
  double thread_use() const { return span_ > 0 ? std::min(1.0, cost_ / span_ / threads_) : 1; }

 private:
  int threads_;
  double cost_ = 0;
  double span_ = 0;
};

}  // namespace roofbeam
