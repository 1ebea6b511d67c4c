#pragma once

// Which threads take which chunks of the grid through the stages of a pass.
//
// A group of threads takes its slab through all stages at once, each some way behind the one before. Every
// stage stops a plane shorter of the slab's ends, and those rims are done afterwards, at the price of another
// pass over their memory. A group is one thread, unless its slab would be thin or its planes too large for
// its cache. Several then share each plane, and meet after it.

#include "miniapps/mg/aggregates/plan/cell_layout.hpp"

namespace roofbeam::mg::aggregates {

inline constexpr int most_stages = 5;

class PassSchedule {
 public:
  PassSchedule(const CellLayout& layout, const Target& target, int threads);

  int team() const { return team_; }
  int groups() const { return groups_; }
  Index chunks() const { return chunks_; }
  /// The chunks that a stage does between two meetings of a group,
  Index step() const { return groups_ < team_ ? lag_ : 1; }
  /// and those by which it follows the one before.
  Index delay() const { return groups_ < team_ ? 2 * lag_ : lag_; }

  int group_of(int thread) const { return to_int(((thread + Index{1}) * groups_ - 1) / team_); }
  Range threads_of(Index group) const { return {group * team_ / groups_, (group + 1) * team_ / groups_}; }
  Range slab_of(Index group) const;
  /// What a stage can do before any other group or rank has done anything.
  Range core_of(Range slab, int stage) const;
  /// The rest, of all slabs.
  Index chunks_in_rims(int stage) const;

 private:
  int threads_in_group(Index cache_bytes) const;

  Index chunks_;
  Index lag_;                 ///< No neighbour is more chunks away.
  Index chunks_with_ghosts_;  ///< At each end.
  int team_;
  int groups_;
};

}  // namespace roofbeam::mg::aggregates
