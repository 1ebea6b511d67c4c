#pragma once

// The messages of the set-up. They carry the host's data, and are collective.

#include "miniapps/mg/aggregates/exchange/shipment.hpp"
#include "miniapps/mg/aggregates/plan/holders.hpp"

namespace roofbeam::mg::aggregates {

/// Gives the ghosts of a level their labels, and returns the border of the next. The ghosts of a graph have
/// their labels from `first_ghost` on, and those of the grid at their places.
Border exchange_labels(const Workplace& place, const Border& border, std::optional<Index> first_ghost,
                       const Aggregation& aggregation);

/// Moves the graphs of the holders `from` to the holders `to`. On those, it returns each member's nodes.
std::vector<RankRun> move_to_holders(const Workplace& place, const Holders& from, const Holders& to,
                                     NodeGraph& graph);

}  // namespace roofbeam::mg::aggregates
