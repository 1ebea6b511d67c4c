#include "miniapps/mg/cpu/wavefront.hpp"

#include <algorithm>

namespace roofbeam::mg::cpu {
namespace {

/// Where the first stage would be while any stage is within the shape.
Range fronts_of(const Trapezoid& shape, Index last_lag) {
  return {shape.base.begin, shape.base.end + (1 + shape.end_slope) * last_lag};
}

/// Each stage takes the block shifted back by its lag.
void run_block(std::span<const RowStage> stages, const Trapezoid& planes, const Trapezoid& rows,
               Range block_x, Range block_y, SweepState& state) {
  Index lag = -stages.front().reach;
  for (const RowStage& stage : stages) {
    lag += stage.reach;
    const Range x =
        common_part(common_part(stage.x, planes.at(lag)), {block_x.begin - lag, block_x.end - lag});
    const Range y = common_part(common_part(stage.y, rows.at(lag)), {block_y.begin - lag, block_y.end - lag});
    for (Index plane = x.begin; plane < x.end && !y.empty(); ++plane) stage.run({plane, y}, state);
  }
}

}  // namespace

Index lag_of(std::span<const RowStage> stages) {
  Index lag = 0;
  for (const RowStage& stage : stages.subspan(1)) lag += stage.reach;
  return lag;
}

void sweep_wavefront(std::span<const RowStage> stages, const Trapezoid& planes, const Trapezoid& rows,
                     Index strips, const Blocking& blocking, SweepState& state) {
  const Index last_lag = lag_of(stages);
  const Range fronts = fronts_of(planes, last_lag);
  const Index depth = blocking.block_planes;
  const Index height = blocking.block_rows;
  for (Index number = 0; number < strips; ++number) {
    const Range strip = share_in_grains(fronts_of(rows, last_lag), height, strips, number);
    for (Index front = fronts.begin; front < fronts.end; front += depth) {
      for (Index row = strip.begin; row < strip.end; row += height) {
        state.to_next_block = {0, height};
        if (row + height >= strip.end) state.to_next_block = {depth, strip.begin - row};
        run_block(stages, planes, rows, {front, front + depth}, {row, std::min(row + height, strip.end)},
                  state);
      }
    }
  }
}

}  // namespace roofbeam::mg::cpu
