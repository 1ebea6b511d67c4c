#include "miniapps/mg/cpu/wavefront.hpp"

#include <algorithm>

#include "miniapps/mg/cpu/subnormals.hpp"

namespace roofbeam::mg::cpu {
namespace {

/// A range of planes whose ends move with each stage's lag: by -1, 0 or +1 times it.
struct Trapezoid {
  Range planes;
  Index begin_slope;
  Index end_slope;
};

/// Every stage's part of one tile. Each takes the tile shifted back by its lag.
void run_tile(std::span<const RowStage> stages, const Trapezoid& shape, Range fronts, Range rows,
              ThreadState& state) {
  Index lag = -stages.front().reach;
  for (const RowStage& stage : stages) {
    lag += stage.reach;
    const Range allowed{shape.planes.begin + shape.begin_slope * lag,
                        shape.planes.end + shape.end_slope * lag};
    const Range x = common_part(common_part(stage.x, allowed), {fronts.begin - lag, fronts.end - lag});
    const Range y = common_part(stage.y, {rows.begin - lag, rows.end - lag});
    for (Index plane = x.begin; plane < x.end && y.begin < y.end; ++plane) stage.run({plane, y}, state);
  }
}

/// The first stage covers the most.
void sweep_trapezoid(std::span<const RowStage> stages, Index last_lag, const Blocking& blocking,
                     const Trapezoid& shape, ThreadState& state) {
  const Range all_rows{stages.front().y.begin, stages.front().y.end + last_lag};
  const Index last_front = shape.planes.end + (1 + shape.end_slope) * last_lag;
  const Index strips = ceil_div(all_rows.size(), blocking.strip_rows);
  for (Index number = 0; number < strips; ++number) {
    const Range strip = share_in_grains(all_rows, blocking.tile_rows, strips, number);
    for (Index front = shape.planes.begin; front < last_front; front += blocking.tile_planes) {
      for (Index row = strip.begin; row < strip.end; row += blocking.tile_rows) {
        state.to_next_tile = {0, blocking.tile_rows};
        if (row + blocking.tile_rows >= strip.end)
          state.to_next_tile = {blocking.tile_planes, strip.begin - row};
        run_tile(stages, shape, {front, front + blocking.tile_planes},
                 {row, std::min(row + blocking.tile_rows, strip.end)}, state);
      }
    }
  }
}

void run_in_slabs(std::span<const RowStage> stages, Index last_lag, const Blocking& blocking,
                  const Worker& worker, ThreadState& state) {
  const Range all = stages.front().x;
  const Range slab = worker.share(all);
  const bool is_first = slab.begin == all.begin;
  sweep_trapezoid(stages, last_lag, blocking, {slab, is_first ? 0 : 1, slab.end == all.end ? 0 : -1}, state);
#pragma omp barrier
  if (!is_first) sweep_trapezoid(stages, last_lag, blocking, {{slab.begin, slab.begin}, -1, 1}, state);
}

/// For too few planes to give each thread a slab, and for a single stage.
void run_in_turn(std::span<const RowStage> stages, Index strip_rows, const Worker& worker,
                 ThreadState& state) {
  for (const RowStage& stage : stages) {
    if (&stage != &stages.front()) {
#pragma omp barrier
    }
    const Index height = stage.y.size();
    const Range mine = worker.share({0, stage.x.size() * height});
    for (Index first = 0; first < height; first += strip_rows) {
      for (Index plane = mine.begin / height; plane * height < mine.end; ++plane) {
        const Range rows = common_part(Range{first, std::min(height, first + strip_rows)},
                                       {mine.begin - plane * height, mine.end - plane * height});
        if (rows.begin < rows.end)
          stage.run({stage.x.begin + plane, {stage.y.begin + rows.begin, stage.y.begin + rows.end}}, state);
      }
    }
  }
}

}  // namespace

void run_stages(const Region& region, int threads, std::span<const RowStage> stages, const Blocking& blocking,
                std::span<ThreadState> states) {
  Index last_lag = 0;
  for (const RowStage& stage : stages.subspan(1)) last_lag += stage.reach;
  const bool has_slabs =
      stages.size() > 1 && (threads == 1 || stages.front().x.size() >= threads * (2 * last_lag + 2));
  const bool has_singles = std::ranges::any_of(stages, &RowStage::has_singles);
  region.parallel(threads, [&](Worker& worker) {
    const FlushedSubnormals flushed(has_singles);
    ThreadState& state = states[worker.index()];
    if (has_slabs) {
      run_in_slabs(stages, last_lag, blocking, worker, state);
    } else {
      run_in_turn(stages, blocking.strip_rows, worker, state);
    }
    worker.count(std::exchange(state.work, {}));
  });
}

}  // namespace roofbeam::mg::cpu
