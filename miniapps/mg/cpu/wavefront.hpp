#pragma once

// Runs several stages over a part of a box in one pass through memory, in place, with the result that running
// them one after another would give.
//
// Each stage follows the one before at the distance that it reads, so all of them work on one small block of
// rows while it is in cache. Blocks go across a strip, and then on to the next planes.

#include <functional>
#include <span>

#include "common/base/work.hpp"
#include "miniapps/mg/cpu/kernels/kernels.hpp"
#include "miniapps/mg/plan/blocking.hpp"

namespace roofbeam::mg::cpu {

/// What a stage may use and add to, in one part of a pass.
struct alignas(64) SweepState {
  Scratch scratch;
  std::array<Index, 2> to_next_block{};  ///< In planes and rows.
  long double sum = 0;                   ///< Wide, since a mean is taken off again.
  Findings found;
  Work work;
};

struct RowStage {
  Range x;
  Range y;
  Index reach = 0;  ///< How far from its row it reads what the stage before wrote.
  Work per_cell;
  std::function<void(Rows, SweepState&)> run;
  bool has_singles = false;
};

/// How far the last stage trails the first.
Index lag_of(std::span<const RowStage> stages);

/// A range of planes or rows whose ends move with each stage's lag: by -1, 0 or +1 times it.
struct Trapezoid {
  Range base;
  Index begin_slope;
  Index end_slope;

  Range at(Index lag) const { return {base.begin + begin_slope * lag, base.end + end_slope * lag}; }
};

void sweep_wavefront(std::span<const RowStage> stages, const Trapezoid& planes, const Trapezoid& rows,
                     Index strips, const Blocking& blocking, SweepState& state);

}  // namespace roofbeam::mg::cpu
