#include "miniapps/mg/cpu/tile_team.hpp"

#include <algorithm>

#include "miniapps/mg/cpu/subnormals.hpp"

namespace roofbeam::mg::cpu {
namespace {

/// Before each tile lie a seam in x, one in y, and their corner.
constexpr Index seams_of_tile = 3;
/// Without a gap, a core's prefetcher would take the next thread's lines away from it.
constexpr Index scratch_gap = 2048;

Index places_along(const Tiling& tiling, int axis) {
  return 2 * (axis == 0 ? tiling.slabs() : tiling.columns()) - 1;
}

/// The tile at a place, or after it.
Index tile_at(Index place) { return (place + 1) / 2; }

Trapezoid shape_at(const TiledPass& pass, int axis, Index place) {
  const Range all = axis == 0 ? pass.stages.front().x : pass.stages.front().y;
  const Range tile = pass.tiling.part_along(axis, tile_at(place), pass.owned[axis], all);
  if (place % 2 == 1) return {{tile.begin, tile.begin}, -1, 1};
  return {tile, place == 0 ? 0 : 1, place + 1 == places_along(pass.tiling, axis) ? 0 : -1};
}

Index strips_at(const TiledPass& pass, Index place_in_y) {
  return place_in_y % 2 == 1 ? 1 : pass.tiling.strips(pass.blocking.strip_rows);
}

/// The stages of a leg count each cell once. A seam fetches its cells again, and a strip those at its edge.
Work fetched_again_at(const TiledPass& pass, const std::array<Index, 2>& place) {
  if (!pass.is_leg) return {};
  const Index lag = lag_of(pass.stages);
  const Index row = pass.owned[2].size();
  std::array<Index, 2> own{};
  std::array<Index, 2> met{};
  for (int axis = 0; axis < 2; ++axis) {
    const Trapezoid shape = shape_at(pass, axis, place[axis]);
    own[axis] = common_part(shape.base, pass.owned[axis]).size();
    met[axis] = place[axis] % 2 == 1 ? shape.at(lag).size() : own[axis];
  }
  if (pass.tiling.goes_step_by_step())
    return {.bytes = lag * own[0] * own[1] * row * pass.blocking.half_sweep_bytes()};
  met[1] += (strips_at(pass, place[1]) - 1) * lag;
  return {.bytes = (met[0] * met[1] - own[0] * own[1]) * row * pass.blocking.leg_bytes};
}

}  // namespace

TileTeam::TileTeam(int threads, Index longest_row, bool with_singles)
    : scratch_pitch_(Scratch::size_for(longest_row) + (threads > 1 ? scratch_gap : 0)),
      single_scratch_pitch_(with_singles ? scratch_pitch_ : 0),
      scratch_(threads * scratch_pitch_),
      single_scratch_(array_of(threads * single_scratch_pitch_, single_bytes)),
      parts_((1 + seams_of_tile) * threads),
      slots_(seams_of_tile * threads),
      queues_(threads) {}

void TileTeam::clear_scratch() {
  for (const Array* scratch : {&scratch_, &single_scratch_}) std::ranges::fill(scratch->span(), 0);
}

Findings TileTeam::run(const Region& region, const TiledPass& pass) {
  const Tiling& tiling = pass.tiling;
  const bool has_singles = std::ranges::any_of(pass.stages, &RowStage::has_singles);
  const std::size_t together = tiling.goes_step_by_step() ? 1 : pass.stages.size();
  const Blocking blocking = together == 1 ? pass.blocking.for_one_step() : pass.blocking;
  region.parallel(tiling.team(), [&](Worker& worker) {
    const FlushedSubnormals flushed(has_singles);
    const Index slab = worker.index() / tiling.columns();
    const Place tile{2 * slab, 2 * (worker.index() % tiling.columns())};
    for (std::size_t first = 0; first < pass.stages.size(); first += together) {
      if (first > 0) worker.barrier();
      sweep({pass.stages.subspan(first, together), pass.owned, tiling, blocking, pass.is_leg}, tile, worker);
    }
    worker.count(fetched_again_at(pass, tile));
    if (tiling.has_seams()) sweep_seams(pass, slab, worker);
  });
  for (QueueEnds& queue : std::span(queues_).first(tiling.slabs())) {
    queue.filled.reset();
    queue.taken.reset();
  }
  return take_findings(tiling);
}

void TileTeam::sweep(const TiledPass& pass, const Place& place, Worker& worker) {
  SweepState& state = part_at(pass.tiling, place).state;
  state.scratch.starts = {scratch_.data() + worker.index() * scratch_pitch_,
                          values_of<float>(single_scratch_) + worker.index() * single_scratch_pitch_};
  sweep_wavefront(pass.stages, shape_at(pass, 0, place[0]), shape_at(pass, 1, place[1]),
                  strips_at(pass, place[1]), pass.blocking, state);
  worker.count(std::exchange(state.work, {}));
  if (pass.tiling.has_seams()) release_neighbours(pass.tiling, place);
}

/// A part waits for its two neighbours along each axis on which it is a seam.
void TileTeam::release_neighbours(const Tiling& tiling, const Place& place) {
  for (int axis = 0; axis < 2; ++axis) {
    for (const Index side : {-1, 1}) {
      Place next = place;
      next[axis] += side;
      if (place[axis] % 2 == 1 || next[axis] < 0 || next[axis] == places_along(tiling, axis)) continue;
      Signal& done = part_at(tiling, next).neighbours_done;
      if (done.raise() < 2 * (next[0] % 2 + next[1] % 2)) continue;
      done.reset();
      const Index slab = tile_at(next[0]);
      QueueSlot& slot = slot_at(tiling, slab, queues_[slab].filled.take());
      slot.place = next;
      slot.is_filled.raise();
    }
  }
}

void TileTeam::sweep_seams(const TiledPass& pass, Index slab, Worker& worker) {
  const Tiling& tiling = pass.tiling;
  const Index seams = tiling.columns() - 1 + (slab > 0 ? places_along(tiling, 1) : 0);
  for (Index turn = queues_[slab].taken.take(); turn < seams; turn = queues_[slab].taken.take()) {
    QueueSlot& slot = slot_at(tiling, slab, turn);
    slot.is_filled.wait_for(1);
    slot.is_filled.reset();
    sweep(pass, slot.place, worker);
    worker.count(fetched_again_at(pass, slot.place));
  }
}

Findings TileTeam::take_findings(const Tiling& tiling) {
  Findings all;
  long double sum = 0;
  for (Part& part : std::span(parts_).first((tiling.has_seams() ? 1 + seams_of_tile : 1) * tiling.team())) {
    const Findings found = std::exchange(part.state.found, {});
    all.products += found.products;
    all.magnitudes += found.magnitudes;
    all.include(found.least, found.most);
    sum += std::exchange(part.state.sum, 0);
  }
  all.sum = static_cast<double>(sum);
  return all;
}

/// The tiles come first.
TileTeam::Part& TileTeam::part_at(const Tiling& tiling, const Place& place) {
  const Index kind = place[0] % 2 * 2 + place[1] % 2;
  return parts_[kind * tiling.team() + tile_at(place[0]) * tiling.columns() + tile_at(place[1])];
}

TileTeam::QueueSlot& TileTeam::slot_at(const Tiling& tiling, Index slab, Index turn) {
  return slots_[slab * tiling.columns() * seams_of_tile + turn];
}

}  // namespace roofbeam::mg::cpu
