#pragma once

// Grows a tree while its points are sorted into Morton order. It is a radix sort from the top, a few levels
// in each pass. There are no keys: points are compared with the boxes' exact faces, so depth has no limit.

#include <span>

#include "common/measure/profiler.hpp"
#include "miniapps/fmm/plan/tree/records.hpp"
#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

/// A box and this rank's records in it.
struct BoxStretch {
  int node;
  std::array<Range, 2> records;
  int levels = 0;
  Index first_bucket = 0;

  Index buckets() const { return Index{1} << 3 * levels; }
};

/// For each axis, a binary heap from 1 of the planes between the boxes three levels below a node. Each is the
/// least coordinate that lies above.
using InnerFaces = std::array<std::array<double, 8>, 3>;
InnerFaces inner_faces(const Tree& tree, const Node& node);

/// One set's part of a pass.
struct SortPass {
  const Tree& tree;
  std::span<const BoxStretch> stretches;
  Set set;
  std::span<Index> starts;  ///< Of each bucket, once it is sorted,
  std::span<Index> counts;  ///< and its records.
};

/// The greatest of x, y and z, and of their negatives.
using Bounds = std::array<double, 6>;

/// Widens them by some records, at least until they are no longer those of one point.
constexpr void widen(Bounds& bounds, const Record* records, Range run) {
  for (Index at = run.begin; at < run.end; ++at) {
    for (int i = 0; i < 6; ++i)
      bounds[i] = std::max(bounds[i], i < 3 ? records[at].at[i] : -records[at].at[i - 3]);
    if (bounds[0] != -bounds[3]) return;
  }
}

/// What a back end does with the records.
class RecordMover {
 public:
  virtual ~RecordMover() = default;

  /// Into the spare buffer, by buckets.
  virtual void sort_pass(const Region& region, const SortPass& pass, const Records& records) = 0;
  /// Each by its run.
  virtual void widen_bounds(const Records& records, std::span<const Range> runs,
                            std::span<Bounds> bounds) = 0;
  /// From the spare buffer, to the same places.
  virtual void copy_back(const Region& region, const Records& records, std::span<const Range> runs) = 0;
};

class TreeGrower {
 public:
  /// Records that are in the tree's order already can start from the leaves.
  enum class From : std::uint8_t { root, leaves };

  /// Sorts the records through the nodes that exist, and splits leaves until none holds more than `limit` of
  /// a set. It sets each node's `first`. There is one set, or sources and targets.
  void grow(From start, Tree& tree, std::span<Records> sets, Index limit, RecordMover& mover,
            const Reductions& reductions, const Region& region);

 private:
  // Kept for the next sort, which then touches no new pages.
  std::array<Buffer<Index>, 2> starts_;
  std::array<Buffer<Index>, 2> totals_;
};

}  // namespace roofbeam::fmm
