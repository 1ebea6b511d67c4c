#pragma once

// Where packed halos lie on their way between ranks. Within a node, a large one is unpacked straight from
// where its sender packed it. All others are messages.

#include <map>

#include "common/parallel/exchange.hpp"
#include "common/parallel/node_memory.hpp"

namespace roofbeam::mg {

struct PostedParcel {
  Index peer = 0;
  Index bytes = 0;
  std::byte* values = nullptr;  ///< Set by the post, for one round.
};

/// What one rank sends and receives at once: at most one parcel to each peer, and one from it.
struct PostRound {
  std::vector<PostedParcel> sends;
  std::vector<PostedParcel> receives;
};

/// Serves all of a solver's exchanges, one after another.
class ParcelPost {
 public:
  ParcelPost(const Communicator& world, const MemorySpace& space)
      : world_(world), buffer_(space), messages_(world, space) {}

  /// Allocates. Every round is announced before the post opens.
  void expect(const PostRound& round);
  /// Collective.
  void open();
  /// Says where each parcel's values lie. The caller packs those that it sends, runs the messages, and
  /// unpacks the others before its next round.
  Exchange& begin(PostRound& round);

 private:
  /// Two slots in the sender's memory, used in turn. It fills one while the peer may still read the other.
  struct Slots {
    std::byte* take() { return first + (turns++ % 2) * bytes; }

    Index bytes = 0;
    std::byte* first = nullptr;
    Index turns = 0;
  };
  using SlotsByPeer = std::map<Index, Slots>;

  void find_slots();
  void list_receipts(const PostRound& round);

  const Communicator& world_;
  SlotsByPeer outgoing_;
  SlotsByPeer incoming_;
  NodeMemory shared_;
  Buffer<std::byte> buffer_;
  Exchange messages_;
};

}  // namespace roofbeam::mg
