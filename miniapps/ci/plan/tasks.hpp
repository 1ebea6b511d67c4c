#pragma once

// The force between the sides as pieces of work, which are dealt to the ranks of a team by their cost. Each
// entry gets its terms in an order that the plan fixes, so the result does not depend on the threads' timing.

#include "miniapps/ci/plan/teams.hpp"

namespace roofbeam::ci {

struct SingleTask {
  Index intermediate;  ///< Of the rows.
  Range output;        ///< Rows.
  double cost = 0;
  bool is_first_piece = true;  ///< Pieces that differ only in their output read the same input.
};

/// The tasks of a round write to different rows. Threads take them as they come free.
using Rounds = std::vector<std::vector<SingleTask>>;

/// Some of the structure's groups.
using GroupTask = std::vector<Index>;

/// Nearly all groups share rows. So in each wave, every thread but the first adds its task into a patch of
/// its own, with just the rows that it reaches, and then all add the patches to the output. A patch has at
/// most about this many entries, unless its few groups need more.
inline constexpr Index usual_patch = 1 << 19;
inline constexpr Index least_groups_in_a_task = 4;

struct MixedTasks {
  std::vector<GroupTask> waves;  ///< By wave, and then by thread.
  Rounds rounds;
};

MixedTasks plan_mixed_tasks(const Structure& structure, const TeamPlace& assignment, int threads);

}  // namespace roofbeam::ci
