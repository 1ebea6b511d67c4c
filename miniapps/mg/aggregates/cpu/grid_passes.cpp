// The passes over the grid's floats, as their schedule deals them.

#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

/// For one float of each colour that a stage covers.
struct StageCost {
  Index flops;
  Index words_alone;
  Index words_fused;  ///< Those that no earlier stage has brought into the cache.
};
constexpr std::array<std::array<StageCost, most_stages>, 3> stage_costs{{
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

/// One thread's part in its group's work on a slab.
class SlabWorker {
 public:
  SlabWorker(const Crew& crew, const task::RunStage& task, int thread, std::span<Signal> meetings)
      : crew_(crew),
        task_(task),
        schedule_(task.grid.schedule),
        group_(schedule_.group_of(thread)),
        members_(schedule_.threads_of(group_).size()),
        member_(thread - schedule_.threads_of(group_).begin),
        slab_(schedule_.slab_of(group_)),
        meetings_(meetings) {}

  /// Returns the work of all stages, with their rims.
  Work run_cores() {
    const int stages = stages_of(task_.pass);
    std::array<Range, most_stages> cores{};
    Work work;
    for (int stage = 0; stage < stages; ++stage) {
      cores[stage] = schedule_.core_of(slab_, stage);
      const StageCost cost = stage_costs[static_cast<int>(task_.pass)][stage];
      const Index all = mine(slab_).size();
      const Index fused = mine(cores[stage]).size();
      work +=
          chunk_floats * Work{all * cost.flops,
                              (fused * cost.words_fused + (all - fused) * cost.words_alone) * single_bytes};
    }
    const Index step = schedule_.step();
    const Index delay = schedule_.delay();
    for (Index front = slab_.begin; front < slab_.end + (stages - 1) * delay; front += step) {
      for (int stage = 0; stage < stages; ++stage)
        run(stage, common_part(cores[stage], {front - stage * delay, front - stage * delay + step}));
      meet();
    }
    return work;
  }

  void run_rims() const {
    const Range core = schedule_.core_of(slab_, task_.stage);
    run(task_.stage, {slab_.begin, core.begin});
    run(task_.stage, {core.end, slab_.end});
  }

  void fold_yields() {
    meet();
    crew_.yields.fold(mine(slab_));
  }

 private:
  Range mine(Range chunks) const { return members_ > 1 ? share(chunks, members_, member_) : chunks; }
  void run(int stage, Range chunks) const {
    const auto [begin, end] = mine(chunks);
    for (Index chunk = begin; chunk < end; ++chunk) run_on_chunk(crew_, task_, stage, chunk);
  }
  void meet() {
    if (members_ == 1) return;
    meetings_[group_].raise();
    meetings_[group_].wait_for(arrivals_ += members_);
  }

  const Crew& crew_;
  const task::RunStage& task_;
  const PassSchedule& schedule_;
  Index group_;
  Index members_;
  Index member_;
  Range slab_;
  std::span<Signal> meetings_;
  Index arrivals_ = 0;
};

}  // namespace

Yield perform(const Crew& crew, const task::RunStage& task) {
  const PassSchedule& schedule = task.grid.schedule;
  const bool finds = task.pass != GridPass::down && task.stage + 1 == stages_of(task.pass);
  // Packing between the stages leaves these alone.
  crew.yields.expect(schedule.chunks());
  std::vector<Signal> meetings(schedule.groups() < schedule.team() ? schedule.groups() : 0);
  crew.run_on_floats(schedule.team(), [&](Worker& worker) {
    SlabWorker slab(crew, task, worker.index(), meetings);
    if (task.stage == 0) {
      worker.count(slab.run_cores());
    } else {
      slab.run_rims();
    }
    if (finds) slab.fold_yields();
  });
  return finds ? crew.yields.total() : Yield();
}

Yield perform(const Crew& crew, const task::Advance& task) {
  const Index chunks = task.grid.schedule.chunks();
  crew.yields.expect(chunks);
  crew.run_on_floats(task.grid.schedule.team(), [&](Worker& worker) {
    const Range share = worker.share({0, chunks});
    for (Index chunk = share.begin; chunk < share.end; ++chunk)
      crew.yields[chunk] = crew.kernels.advance(task, chunk * chunk_floats);
    crew.yields.fold(share);
    worker.count(2 * share.size() * chunk_floats * Work{7, 2 * double_bytes + 4 * single_bytes});
  });
  return crew.yields.total();
}

}  // namespace roofbeam::mg::aggregates::cpu
