#pragma once

// Runs several stages over a box in one pass through memory, in place, with the result that running them
// one after another would give.
//
// Each stage follows the one before at the distance that it reads, so all of them work on one small tile of
// rows while it is in cache. Tiles go across a strip, and then on to the next planes. Threads take slabs of
// planes. Each first does the trapezoid that needs nothing of its neighbours, and then the wedge between its
// slab and the one before.

#include <functional>
#include <span>
#include <vector>

#include "common/measure/profiler.hpp"
#include "miniapps/mg/cpu/kernels/kernels.hpp"
#include "miniapps/mg/plan/blocking.hpp"

namespace roofbeam::mg::cpu {

/// What a stage may use and add to, on the thread that runs it.
struct alignas(64) ThreadState {
  Scratch scratch;
  std::array<Index, 2> to_next_tile{};  ///< In planes and rows.
  long double sum = 0;                  ///< Wide, since a mean is taken off again.
  Findings found;
  Work work;
};

struct RowStage {
  Range x;
  Range y;
  Index reach = 0;  ///< How far from its row it reads what the stage before wrote.
  Work per_cell;
  std::function<void(Rows, ThreadState&)> run;
  bool has_singles = false;
};

void run_stages(const Region& region, int threads, std::span<const RowStage> stages, const Blocking& blocking,
                std::span<ThreadState> states);

}  // namespace roofbeam::mg::cpu
