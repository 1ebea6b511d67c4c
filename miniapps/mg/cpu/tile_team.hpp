#pragma once

// Runs a pass on several threads, without computing any cell twice.
//
// Each thread first sweeps the part of its tile that needs nothing of the others, which shrinks with each
// stage. That leaves a seam between each two tiles, and a corner between each four seams. Such a part joins
// its slab's queue once the parts beside it are done, and any free thread of that slab takes it.

#include "common/measure/profiler.hpp"
#include "common/parallel/signal.hpp"
#include "miniapps/mg/cpu/wavefront.hpp"
#include "miniapps/mg/plan/tiling.hpp"

namespace roofbeam::mg::cpu {

/// The first stage covers the most, and the rank has the cells `owned` of that.
struct TiledPass {
  std::span<const RowStage> stages;
  const Box& owned;
  const Tiling& tiling;
  Blocking blocking;
  bool is_leg;  ///< It is so deep that what it fetches twice is counted.
};

class TileTeam {
 public:
  /// Each thread has scratch space for the longest row, in single precision too if asked.
  TileTeam(int threads, Index longest_row, bool with_singles);

  /// The findings do not depend on who takes which part.
  Findings run(const Region& region, const TiledPass& pass);
  void clear_scratch();

 private:
  /// On a grid in which the tiles have the even places, and their seams the odd ones between them.
  using Place = std::array<Index, 2>;

  struct Part {
    SweepState state;
    Signal neighbours_done;
  };
  struct alignas(64) QueueSlot {
    Place place{};
    Signal is_filled;
  };
  struct alignas(64) QueueEnds {
    Tickets filled;
    Tickets taken;
  };

  void sweep(const TiledPass& pass, const Place& place, Worker& worker);
  void release_neighbours(const Tiling& tiling, const Place& place);
  void sweep_seams(const TiledPass& pass, Index slab, Worker& worker);
  Findings take_findings(const Tiling& tiling);
  Part& part_at(const Tiling& tiling, const Place& place);
  QueueSlot& slot_at(const Tiling& tiling, Index slab, Index turn);

  Index scratch_pitch_;
  Index single_scratch_pitch_;
  Array scratch_;
  Array single_scratch_;
  AlignedVector<Part> parts_;
  AlignedVector<QueueSlot> slots_;
  AlignedVector<QueueEnds> queues_;
};

}  // namespace roofbeam::mg::cpu
