// The passes over the grid's floats. A thread takes its share through all stages at once, each a plane behind
// the one before. Every stage stops a plane shorter of the share's ends, and those rims are done afterwards.

#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

/// For one float of each colour that a stage covers.
struct StageCost {
  Index flops;
  Index words_alone;
  Index words_fused;  ///< Those that no earlier stage has brought into the cache.
};
constexpr std::array<std::array<StageCost, 5>, 3> stage_costs{{
    {{{7, 9, 9}, {19, 10, 3}, {19, 10, 0}, {19, 10, 0}, {20, 11, 1}}},
    {{{2, 3, 3}, {41, 10, 9}, {28, 11, 2}, {31, 12, 1}, {31, 12, 1}}},
    {{{4, 6, 6}, {46, 14, 12}}},
}};

void run_down(const Kernels& kernels, const CellGrid& grid, int stage, Index first) {
  const Relaxation kind = stage == 0 ? Relaxation::from_zero : Relaxation::mean;
  if (stage < 4) kernels.relax[static_cast<int>(kind)](grid, stage % 2, first);
  if (stage == 4) kernels.find_red_residual(grid, first);
}

void run_up(const Kernels& kernels, const task::RunStage& task, int stage, Index first, Yield& found) {
  const Relaxation kind = stage == 1 ? Relaxation::mean_and_step : Relaxation::step;
  if (stage == 0) kernels.correct_red(task, first);
  if (stage > 0) kernels.relax[static_cast<int>(kind)](task.grid, stage % 2, first);
  if (stage == 3) found = kernels.measure_correction(task.grid, 1, first);
  if (stage == 4) found += kernels.measure_correction(task.grid, 0, first);
}

void run_on_chunk(const Crew& crew, const task::RunStage& task, int stage, Index chunk) {
  const Index first = chunk * chunk_floats;
  if (task.pass == GridPass::down) {
    run_down(crew.kernels, task.grid, stage, first);
  } else if (task.pass == GridPass::up) {
    run_up(crew.kernels, task, stage, first, crew.yields[chunk]);
  } else if (stage == 0) {
    crew.kernels.turn_direction(task.grid, task.factor, first);
  } else {
    crew.yields[chunk] = crew.kernels.multiply_direction(task.grid, first);
  }
}

/// The chunks of a thread's share that a stage can do before any other thread or rank has done anything.
Range core_of(const CellGrid& grid, Range share, int stage) {
  if (stage == 0) return share;
  if (!grid.is_fused) return {share.end, share.end};
  const Index lag = ceil_div(grid.layout.reach, chunk_floats);
  const Index chunks = grid.layout.floats / chunk_floats;
  // Ghosts take a plane at each end, and the last chunk may be all padding.
  const Index ghosts = grid.layout.has_ghosts ? lag + 1 : 0;
  Range core = common_part(share, {ghosts, chunks - ghosts});
  if (core.begin > 0) core.begin += stage * lag;
  if (core.end < chunks) core.end -= stage * lag;
  return core.begin < core.end ? core : Range{share.end, share.end};
}

void run_cores(const Crew& crew, const task::RunStage& task, Worker& worker, Range share) {
  const int stages = stages_of(task.pass);
  const Index lag = ceil_div(task.grid.layout.reach, chunk_floats);
  std::array<Range, 5> cores{};
  for (int stage = 0; stage < stages; ++stage) {
    cores[stage] = core_of(task.grid, share, stage);
    const StageCost cost = stage_costs[static_cast<int>(task.pass)][stage];
    const Index words = task.grid.is_fused ? cost.words_fused : cost.words_alone;
    worker.count(share.size() * chunk_floats * Work{cost.flops, words * single_bytes});
  }
  for (Index front = share.begin; front < share.end + (stages - 1) * lag; ++front) {
    for (int stage = 0; stage < stages; ++stage) {
      const Index chunk = front - stage * lag;
      if (chunk >= cores[stage].begin && chunk < cores[stage].end) run_on_chunk(crew, task, stage, chunk);
    }
  }
}

}  // namespace

Yield perform(const Crew& crew, const task::RunStage& task) {
  const Index chunks = task.grid.layout.floats / chunk_floats;
  // Packing between the stages leaves these alone.
  crew.expect_yields(chunks);
  crew.share_floats(2 * task.grid.layout.floats, [&](Worker& worker) {
    const Range share = worker.share({0, chunks});
    if (task.stage == 0) {
      run_cores(crew, task, worker, share);
      return;
    }
    const Range core = core_of(task.grid, share, task.stage);
    for (const Range rim : {Range{share.begin, core.begin}, Range{core.end, share.end}}) {
      for (Index chunk = rim.begin; chunk < rim.end; ++chunk) run_on_chunk(crew, task, task.stage, chunk);
    }
  });
  const bool has_found = task.pass != GridPass::down && task.stage + 1 == stages_of(task.pass);
  return has_found ? crew.total_yield() : Yield();
}

Yield perform(const Crew& crew, const task::Advance& task) {
  const Index chunks = task.grid.layout.floats / chunk_floats;
  crew.expect_yields(chunks);
  crew.share_floats(2 * task.grid.layout.floats, [&](Worker& worker) {
    const Range share = worker.share({0, chunks});
    for (Index chunk = share.begin; chunk < share.end; ++chunk)
      crew.yields[chunk] = crew.kernels.advance(task, chunk * chunk_floats);
    worker.count(2 * share.size() * chunk_floats * Work{7, 2 * double_bytes + 4 * single_bytes});
  });
  return crew.total_yield();
}

}  // namespace roofbeam::mg::aggregates::cpu
