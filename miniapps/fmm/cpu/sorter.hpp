#pragma once

// Grows a tree while sorting its points into Morton order. It is a radix sort from the top, a few levels in
// each pass. There are no keys: points are compared with the boxes' exact faces, so depth has no limit.

#include <span>

#include "common/measure/profiler.hpp"
#include "miniapps/fmm/plan/tree/records.hpp"
#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm::cpu {

/// What a sort keeps for the next, which then touches no new pages.
struct SortingRoom {
  Buffer<std::uint16_t> digits;
  std::array<Buffer<Index>, 2> starts;  ///< Of each bucket of the boxes that a pass sorts, on this rank.
  std::array<Buffer<Index>, 2> totals;
  Buffer<Index> counts;  ///< Of each bucket in each thread's piece.
};

class Sorter {
 public:
  /// Records that are in the tree's order already can start from the leaves.
  enum class From : std::uint8_t { root, leaves };

  /// Sorts the records through the nodes that exist, and splits leaves until none holds more than `limit` of
  /// a set. It sets each node's `first`. There is one set, or sources and targets.
  void grow(From start, Tree& tree, std::span<Records> sets, Index limit, Index piece_records,
            const Reductions& reductions, const Region& region);

 private:
  SortingRoom room_;
};

}  // namespace roofbeam::fmm::cpu
