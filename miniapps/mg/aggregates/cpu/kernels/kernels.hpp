#pragma once

// The loops that are compiled for each instruction set.

#include "common/simd/instruction_set.hpp"
#include "miniapps/mg/aggregates/backend.hpp"

namespace roofbeam::mg::aggregates::cpu {

inline constexpr Index longest_run = 512;

/// Cells that follow each other along z.
struct CellRun {
  Shape first;
  Index cells;
};

/// How a cell's z is made to fit its neighbours'.
enum class Relaxation : std::uint8_t {
  from_zero,      ///< They are all zero.
  mean,           ///< From theirs alone.
  mean_and_step,  ///< The same, and then as below.
  step            ///< By its residual.
};

struct Kernels {
  // Over one chunk of the grid's floats, from `first` on.
  std::array<void (*)(const CellGrid&, int colour, Index first), 4> relax;  ///< By `Relaxation`.
  void (*find_red_residual)(const CellGrid&, Index first);
  void (*correct_red)(const task::RunStage&, Index first);
  Yield (*measure_correction)(const CellGrid&, int colour, Index first);
  void (*turn_direction)(const CellGrid&, float beta, Index first);
  Yield (*multiply_direction)(const CellGrid&, Index first);
  Yield (*advance)(const task::Advance&, Index first);

  /// Writes whole vectors of the run's residuals.
  Yield (*balance_fluxes)(const task::RefreshResidual&, const CellRun&, double* residuals);

  // Over slots of a graph.
  void (*sweep_forward)(const task::SweepForward&, Range slots);
  void (*find_left)(const task::FindLeft&, Range slots);
  void (*sum_children)(const task::SumChildren&, Range slots);
  void (*add_parents)(const task::AddParents&, Range slots);
  void (*sweep_backward)(const task::SweepBackward&, Range slots);
  Yield (*multiply)(const task::Multiply&, Range slots);
  Yield (*measure_second)(const task::MeasureSecond&, Range slots);
  void (*blend)(const task::Blend&, Range slots);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::mg::aggregates::cpu
