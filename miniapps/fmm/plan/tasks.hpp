#pragma once

// How each pass is shared among a rank's threads. The passes and their models both go by this.

#include <vector>

#include "common/base/thread_bound.hpp"
#include "common/parallel/box.hpp"
#include "miniapps/fmm/plan/plan.hpp"

namespace roofbeam::fmm {

/// In a plain pass over points, or over boxes.
inline constexpr Index points_worth_a_thread = 4096;
inline constexpr Index boxes_worth_a_thread = 256;

constexpr int team_for_points(Index points, int threads) {
  return threads_worth_waking(points, points_worth_a_thread, threads);
}
constexpr int team_for_boxes(Index boxes, int threads) {
  return threads_worth_waking(boxes, boxes_worth_a_thread, threads);
}

/// A box's lists take as long as several plain visits.
constexpr int team_for_lists(Index boxes, int threads) { return team_for_boxes(3 * boxes, threads); }

/// Runs of items, which free threads take in turn. The first are long, which keeps threads apart and their
/// work efficient. The last are short, so that all end together.
class Tasks {
 public:
  /// All items together take about `cycles`, as `KernelCosts` counts them. If that is infinite, each is worth
  /// a thread.
  Tasks(Index items, double cycles, int threads, Index longest, Index grain = 1);

  /// As many threads as pay.
  int team() const { return team_; }
  Index items() const { return items_; }
  Index count() const;
  /// Empty beyond the last task.
  Range operator[](Index task) const;
  /// The busiest thread's share of the items, if all take equally long.
  double largest_share() const;

 private:
  /// Tasks of one length.
  struct Stage {
    Index first_task;
    Index first_item;
    Index length;
  };

  Index items_;
  int team_;
  std::vector<Stage> stages_;
};

/// Beside M2L's, the operators are so many tasks: those of M2M and L2L, and those of M2P and P2L.
inline constexpr Index operators_beside_m2l = 2;

/// P2M or L2P.
Tasks leaf_tasks(const ExpansionMethod& method, Index leaves, Index points, int threads);
/// M2M or L2L, over the boxes on one level.
Tasks shift_tasks(const ExpansionMethod& method, Index boxes, Index children, int threads);
Tasks conversion_tasks(const Plan& plan, Index boxes, int threads);
Tasks m2l_tasks(const Plan& plan, Index boxes, int threads);
/// M2P or P2L.
Tasks adaptive_tasks(const ExpansionMethod& method, Index lists, int threads);

/// The check's sums at so many targets are shared by the sources.
Index direct_sources_worth_a_thread(Index targets);
Tasks ewald_tasks(Index sources, Index targets, int threads);

/// P2P. Where there are too few leaves for the threads, each one's targets are cut into slices.
struct PairTasks {
  PairTasks(const Plan& plan, Index leaves, Index sources, Index targets, int threads);

  Index slices;  ///< In each leaf.
  Tasks of_slices;
};

}  // namespace roofbeam::fmm
