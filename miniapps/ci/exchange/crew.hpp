#pragma once

// The ranks of a team that turn out to share memory, and the arrays that they work in together.

#include "common/parallel/exchange.hpp"
#include "common/parallel/node_memory.hpp"
#include "miniapps/ci/backend.hpp"

namespace roofbeam::ci {

class NodeCrew {
 public:
  /// Gives the operations their place. Ranks work alone where they pass messages, where the back end's memory
  /// is not the host's, and on a node without room. Collective. Throws InputError.
  NodeCrew(const Plan& plan, Operations& operations, const Communicator& world);
  NodeCrew(const NodeCrew&) = delete;
  NodeCrew& operator=(const NodeCrew&) = delete;

  const TeamPlace& place() const { return place_; }
  /// A single rank has only the room, and works in its caller's vectors.
  const BlockArrays& arrays() const { return arrays_; }
  double* input() const { return input_; }
  /// Returns room for the values that arrive to be summed. A rank that works alone gets its input only now,
  /// since they take its place. Collective.
  double* make_room_to_receive(Index arriving);
  /// When all the crew's ranks have called it, each sees what the others have done.
  void meet();

 private:
  void share_arrays(Operations& operations);

  const Communicator& world_;
  const MemorySpace& memory_;
  TeamPlace place_;
  Index input_values_;
  Index output_values_;
  std::vector<Exchange> meetings_;  ///< The rounds of one.
  NodeTable shared_;
  Array private_;
  Array received_;
  double* input_ = nullptr;
  BlockArrays arrays_;
};

}  // namespace roofbeam::ci
