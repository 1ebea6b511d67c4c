#pragma once

// How a rank's threads share the transforms. A task takes the same points of every grid, so no two add to the
// same surpluses, and each sum has one order on any number of threads.
//
// The last axis in memory is cut at the multiples of a power of two. The stretches between the cuts read only
// the slices at the cuts, and go first. Those slices then take in their own parents, after which each is a
// problem of one axis fewer. If it is too large for a task, it is cut in the same way.

#include <span>

#include "common/system/target.hpp"
#include "miniapps/combi/plan/groups.hpp"

namespace roofbeam::combi {

struct SweepTask {
  enum class Kind : std::uint8_t {
    whole,    ///< All points of the last axis.
    stretch,  ///< Those between two cuts.
    parents,  ///< Some cuts take in their parents along this axis, and no more.
    cut       ///< The rest of the transform of one cut.
  };
  static constexpr int every_grid = -1;

  Kind kind = Kind::whole;
  int member = every_grid;
  std::vector<Index> outer;  ///< Its index along each of the last axes, the last first.
  Range indices;             ///< Along the axis before those.
  Index spacing = 0;         ///< Of that axis's cuts.
  Index values = 0;
  /// For `parents`, where its values begin among those of these cuts on all grids.
  Index first_value = 0;
  /// It waits until all tasks that come before these gates are done. The inverse transform swaps the two.
  std::vector<int> gates_before;
  std::vector<int> gates_after;
};

struct SweepSchedule {
  int threads = 1;  ///< As many as pay.
  /// Each thread starts with one, and then takes the next that is left. The inverse goes from the end.
  std::vector<SweepTask> tasks;
  int gates = 0;
  bool is_inverse = false;

  Index number_at(Index turn) const { return is_inverse ? std::ssize(tasks) - 1 - turn : turn; }
  std::span<const int> awaited_by(const SweepTask& task) const {
    return is_inverse ? task.gates_after : task.gates_before;
  }
  std::span<const int> passed_by(const SweepTask& task) const {
    return is_inverse ? task.gates_before : task.gates_after;
  }
  /// How many axes it cuts.
  std::size_t depth() const;
};

struct SweepSchedules {
  SweepSchedule hierarchize;
  /// It adds nothing up, so it takes the grids apart where the other has to cut several axes.
  SweepSchedule dehierarchize{.is_inverse = true};
};

/// For the rank that holds this portion of some grids.
SweepSchedules schedule_sweeps(const Scheme& scheme, const Portion& portion, std::span<const int> grids,
                               const Target& target);

}  // namespace roofbeam::combi
