#pragma once

#include "common/parallel/communicator.hpp"

namespace roofbeam::mg {

/// Solves take turns at plain messages, one node, and nodes of two ranks.
inline void choose_next_exchange(Communicator& world) {
  static int turn = 0;
  if (++turn % 3 > 0) world.choose_exchange(ExchangeKind::shared, turn % 3 == 1 ? INT32_MAX : 2);
}

/// Holds counted work against a model of plain messages, of which some may have stayed within a node.
inline bool is_as_modelled(const Work& counted, const Work& modelled) {
  return counted.flops == modelled.flops && counted.bytes == modelled.bytes &&
         counted.message_bytes + counted.shared_bytes == modelled.message_bytes &&
         (counted.shared_bytes > 0 ? counted.messages < modelled.messages
                                   : counted.messages == modelled.messages);
}

}  // namespace roofbeam::mg
