#pragma once

// The sizes of a hierarchy. They follow from k, so a model is either told them or assumes them.

#include <array>
#include <cstdint>
#include <vector>

#include "common/parallel/box.hpp"

namespace roofbeam::mg::aggregates {

/// So many nodes of a graph are relaxed at once, with any instruction set.
inline constexpr Index slice_nodes = 16;

/// What is counted on a level.
struct Quantity {
  enum : std::uint8_t {
    nodes,
    links,     ///< From both ends.
    slots,     ///< The nodes with their padding. On the grid, the floats of both colours.
    earlier,   ///< Stored links to nodes that a forward sweep has relaxed before, with their padding,
    later,     ///< and to the others.
    sums,      ///< The slots that the finer level restricts into,
    children,  ///< and the values that it reads for them.
    sent,      ///< To fill the ghosts. On the grid, those of a whole cycle.
    messages,
    remote,  ///< Those of the sent values that leave their rank.
    // The same three for the grid's doubles.
    sent_cells,
    cell_messages,
    remote_cells,
    rims_1,  ///< The floats of one colour that stage 1 of a pass over the grid does apart from stage 0.
    rims_2,
    rims_3,
    rims_4,
    windows,
    pieces,    ///< The tiles or blocks of the finer level that it was made from.
    taken,     ///< The nodes that holders take over, their own included.
    moves,     ///< The other ranks that they take them from,
    moved,     ///< and the nodes of those.
    reducers,  ///< The ranks that take part in its sums, unless that is only one.
    kinds
  };
};
using Quantities = std::array<Index, Quantity::kinds>;

struct LevelCensus {
  Quantities total{};
  Quantities most{};         ///< On any one rank.
  Shape spacing{1, 1, 1};    ///< Of its holders.
  bool cycles_twice = true;  ///< For each cycle of the level above.
};

/// The grid first.
using Census = std::vector<LevelCensus>;

/// Two cycles on every level keep the iterations from growing with the levels. Where the links shrink too
/// slowly for that to stay cheap, a level gets one.
inline void choose_cycles(Census& census) {
  double budget = 9 * real(census.front().total[Quantity::nodes]);
  double visits = 1;
  for (std::size_t level = 1; level < census.size(); ++level) {
    budget *= 0.7;
    const bool is_cheap = 2 * visits * real(census[level].total[Quantity::links]) <= budget;
    census[level].cycles_twice = is_cheap && level + 1 < census.size();
    visits *= is_cheap ? 2 : 1;
  }
}

}  // namespace roofbeam::mg::aggregates
