#pragma once

// The force between the sides has two ways to fill the lanes. A *single* intermediate of the rows has the
// columns' intermediates in the lanes, and gathers an entry once for each of its column's particles. A
// *group* of them lies in the lanes itself. It turns its rows into a strip once, and then needs only whole
// vectors. That is quicker wherever the strip stays in a cache, and a thread's share of the work is worth
// packing one.

#include "common/system/target.hpp"
#include "miniapps/ci/plan/intermediates.hpp"

namespace roofbeam::ci {

struct Structure;

/// A panel is at most this many vectors wide, and so at most this many values.
inline constexpr Index panel_vectors = 3;
inline constexpr Index most_lanes = 8;
inline constexpr Index widest_panel = panel_vectors * most_lanes;
/// Of a strip, so that a line and a sign take 16 bits.
inline constexpr Index most_lines = 1 << 15;

/// A state that leads on from some member of a group, to rows of one sector.
struct GroupSlot {
  std::int32_t state;
  std::int32_t lowest_row;
  std::int32_t highest_row;
};

/// Neighbouring intermediates of one sector. A state that all of them hold has no slot, and so no work.
struct RowGroup {
  Range members;
  std::vector<GroupSlot> slots;  ///< In the order of their sectors.

  /// Those that may lead to some of these rows, as links to the lowest.
  std::vector<Removal> slots_within(Range some_rows) const;
};

struct RowGroups {
  std::vector<RowGroup> groups;
  std::vector<Index> singles;
  Index usual_patch = 0;  ///< The entries that a thread keeps in its caches beside its strips.

  Index bytes() const;
};

/// Takes the quicker way for each sector. All other parts of the structure must be made.
RowGroups group_rows(const Structure& structure, const Target& target, Index ranks);

/// In the rows that these links lead to.
Index entries_of(const Basis& basis, std::span<const Removal> links);

// Rough times, which only weigh one piece of work against another.
inline constexpr double cycles_worth_a_thread = 20'000;
/// Of `all`, on a rank with so much work.
int threads_for_cycles(double cycles, int all);
double single_cycles(const Structure& structure, std::span<const Removal> from, std::span<const Removal> to);
double group_cycles(const Structure& structure, Index members, std::span<const Removal> from,
                    std::span<const Removal> to);
/// Of one line of a panel times one element.
double multiply_cycles(Index vectors);

}  // namespace roofbeam::ci
