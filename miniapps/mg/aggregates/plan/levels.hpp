#pragma once

// The arrays that a solve works on. They lie in a back end's memory.

#include "miniapps/mg/aggregates/plan/census.hpp"
#include "miniapps/mg/aggregates/plan/graph.hpp"
#include "miniapps/mg/aggregates/plan/pass_schedule.hpp"

namespace roofbeam::mg::aggregates {

/// Zeros, which may also be read up to a margin before the first and after the last.
template <class Value>
class MarginArray {
 public:
  MarginArray() = default;
  /// Large arrays start on a huge page. Their `number` staggers them, or they would share their cache sets.
  MarginArray(Index size, Index margin, Index number, const MemorySpace& memory)
      : first_(round_up(margin, slice_nodes) + 5 * slice_nodes * number),
        words_(ceil_div((first_ + size + margin) * Index{sizeof(Value)}, double_bytes), memory) {}

  Value* data() const { return reinterpret_cast<Value*>(words_.data()) + first_; }
  void clear() const { words_.space().fill_with_zeros(words_.span()); }

 private:
  Index first_ = 0;
  Array words_;
};

/// Red, and then black.
using Colours = std::array<MarginArray<float>, 2>;

/// The finest level. k, f and the lengths are scaled to about 1.
struct CellGrid {
  CellGrid(const Plan& plan, Index rank, int threads, const MemorySpace& memory);

  /// The floats that only a solve needs make way for the set-up.
  void make_vectors(const MemorySpace& memory);
  void drop_vectors();

  static Index bytes(const CellLayout& layout);

  CellLayout layout;
  PassSchedule schedule;
  MarginArray<double> resistivity;  ///< 1 / k
  MarginArray<double> f;
  MarginArray<double> u;
  std::array<Colours, 3> links;  ///< To the next node along each axis.
  Colours wall;                  ///< Negative at ghosts and padding.
  // Conjugate gradients' residual, its correction by a cycle, their direction, and A times that.
  Colours r, z, p, q;
  MarginArray<float> left;  ///< The residual after smoothing, which only red cells have.
};

/// One link for each node of a slice.
struct alignas(64) SliceLinks {
  std::array<std::uint32_t, slice_nodes> to;
  std::array<float, slice_nodes> conductance;
};

/// Rows of different numbers for each slice.
template <class Row>
struct SliceRows {
  explicit SliceRows(const MemorySpace& memory) : first(memory), rows(memory) {}

  Buffer<Index> first;
  Buffer<Row> rows;
  Index size = 0;
};

/// A coarse level. Its nodes have slots in windows, which threads sweep at the same time, and within those in
/// slices of nodes that are not linked to each other.
///
/// x and y hold a value for each slot, a slice of zeros, and the ghosts. From `stale` on they hold all that
/// again, as it was before a backward sweep. A link that leaves its window has that bit set in its index, so
/// that the sweep reads no value which another thread is changing.
struct SlicedGraph {
  explicit SlicedGraph(const MemorySpace& memory)
      : slot_of(memory),
        earlier(memory),
        later(memory),
        wall(memory),
        inverse_diagonal(memory),
        b(memory),
        x(memory),
        y(memory),
        product(memory) {}

  Index slots() const { return windows.back(); }
  Index first_ghost() const { return slots() + slice_nodes; }
  Range slots_of(Index window) const { return {windows[window], windows[window + 1]}; }
  /// Those whose middles lie among these slots.
  Range windows_in(Range some) const;

  Index nodes = 0;
  std::vector<Index> windows{0};  ///< Where each begins, and where the last ends.
  std::uint32_t stale = 0;
  Buffer<NodeIndex> slot_of;
  SliceRows<SliceLinks> earlier;  ///< Links to earlier slots of the same window.
  SliceRows<SliceLinks> later;    ///< All others.
  Buffer<float> wall, inverse_diagonal;
  Buffer<float> b, x, y, product;
};

/// Between a level and its aggregates. A node that is in none, like all padding, points to a zero.
struct LevelTransfer {
  explicit LevelTransfer(const MemorySpace& memory) : parents(memory), children(memory) {}

  Index slots = 0;  ///< Of the aggregates.
  Buffer<std::uint32_t> parents;
  SliceRows<std::array<std::uint32_t, slice_nodes>> children;
};

}  // namespace roofbeam::mg::aggregates
