#pragma once

// How a thread goes through its part of a level, so that the steps of a pass find their data in the caches.

#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

/// A thread sweeps one strip of rows through all planes, and then the next. It takes a few planes at a time,
/// in blocks of a few rows.
struct Blocking {
  /// For the legs of a rank that has these cells of the level.
  Blocking(const Plan& plan, const LevelPlan& level, const Shape& cells);

  /// A pass that copies in gains from long runs through memory.
  Blocking for_copying() const;
  /// One that updates u from a correction waits only for memory, so its blocks are long too.
  Blocking for_updating() const;
  /// A single step has nothing to keep in the first cache.
  Blocking for_one_step() const;

  /// What a half sweep by itself moves for each cell.
  Index half_sweep_bytes() const { return leg_bytes / 2; }

  Index strip_rows;
  Index long_strip_rows;  ///< As far as the thread's whole share of the caches allows.
  Index block_planes;
  Index block_rows;
  Index leg_bytes;   ///< What a leg reads and writes for each cell.
  bool streams_out;  ///< The user's u would not stay in cache, so it is written past it.
};

}  // namespace roofbeam::mg
