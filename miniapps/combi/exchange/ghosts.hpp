#pragma once

#include "miniapps/combi/exchange/box_exchange.hpp"

namespace roofbeam::combi {

/// Fills the ghosts of some fields from their owners. It goes axis by axis, so corners come with the slices.
class GhostExchange {
 public:
  GhostExchange() = default;
  GhostExchange(const Seat& seat, std::span<const FieldPart> fields);

  void run(Channel& channel) const;
  /// The values that its messages take at once.
  Index room() const;

 private:
  std::vector<BoxExchange> axes_;
};

}  // namespace roofbeam::combi
