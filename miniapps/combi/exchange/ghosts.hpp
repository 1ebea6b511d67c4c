#pragma once

#include "miniapps/combi/exchange/block_exchange.hpp"
#include "miniapps/combi/field.hpp"

namespace roofbeam::combi {

/// A rank's place in a decomposition.
struct Seat {
  const Scheme& scheme;
  Decomposition parts;
  Coordinates at;

  Portion portion() const { return portion_at(scheme, parts, at); }
  /// The rank that differs from this one only along an axis.
  Index rank_along(int axis, Index coordinate) const;
};

/// Fills the ghosts of some fields from their owners. It goes axis by axis, so corners come with the slices.
class GhostExchange {
 public:
  GhostExchange() = default;
  GhostExchange(const Seat& seat, std::span<const Field> fields);

  void run(Channel& channel) const;

 private:
  std::vector<BlockExchange> axes_;
};

}  // namespace roofbeam::combi
