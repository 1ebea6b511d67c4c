#pragma once

// The force between the sides as pieces of work, which are dealt to the ranks of a team by their cost. Each
// entry gets its terms in an order that the plan fixes, so the result does not depend on the threads' timing.

#include "miniapps/ci/plan/dealing.hpp"

namespace roofbeam::ci {

struct SingleTask {
  Index intermediate;  ///< Of the rows.
  Range output;        ///< Rows.
  double cost = 0;
  bool is_first_piece = true;  ///< Pieces that differ only in their output read the same input.
};

/// A rank's tasks. All that its crew has in one round write to different rows.
using Rounds = std::vector<std::vector<SingleTask>>;

/// Some of the structure's groups, or a piece of one.
struct GroupTask {
  std::vector<Index> groups;
  /// Of a piece: those of its group's slots in the output that it writes to. It reads all the input.
  std::optional<Range> slots;
  double cost = 0;
};

struct MixedTasks {
  int threads = 1;  ///< That the work is worth.
  /// Nearly all groups share rows. So every task of a wave but the first writes into a patch, with just the
  /// rows that it reaches. A patch has about the usual size at most, unless its few groups need more.
  std::vector<Wave<GroupTask>> waves;
  Rounds rounds;
};

MixedTasks plan_mixed_tasks(const Structure& structure, const TeamPlace& assignment, int threads);

}  // namespace roofbeam::ci
