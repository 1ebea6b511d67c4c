#pragma once

#include <map>

#include "common/parallel/exchange.hpp"
#include "miniapps/combi/backend.hpp"

namespace roofbeam::combi {

/// A communicator, with room for the messages of one exchange at a time.
struct Channel {
  Channel(const Communicator& among, Profiler& timed_by, Operations& packed_by)
      : ranks(among),
        profiler(timed_by),
        operations(packed_by),
        messages(among, packed_by.memory()),
        room{Buffer<double>(packed_by.memory()), Buffer<double>(packed_by.memory())} {}

  const Communicator& ranks;
  Profiler& profiler;
  Operations& operations;
  Exchange messages;
  std::array<Buffer<double>, 2> room;
  /// Memory that is idle during these exchanges. It serves instead, where both sides fit.
  std::span<double> idle;
};

/// Moves boxes between ranks, in one message for each pair. Both add their boxes in the same order.
class BoxExchange {
 public:
  void add_outgoing(Index peer, const StridedBox& box) { add(sides_[0], peer, box); }
  void add_incoming(Index peer, const StridedBox& box) { add(sides_[1], peer, box); }

  bool empty() const { return sides_[0].empty() && sides_[1].empty(); }
  /// Outgoing and incoming.
  Index values() const;
  void run(Channel& channel) const { move(channel, 0); }
  /// From where the boxes arrive to where they start.
  void run_back(Channel& channel) const { move(channel, 1); }

 private:
  struct PeerBoxes {
    std::vector<StridedBox> boxes;
    Index size = 0;
  };
  using Side = std::map<int, PeerBoxes>;

  /// Lists one side's messages in the channel, and returns the copies into those that it sends, or out of
  /// those that it receives.
  std::vector<BoxCopy> list_messages(int side, bool sends, Channel& channel) const;
  static void add(Side& side, Index peer, const StridedBox& box);
  void move(Channel& channel, int from) const;

  std::array<Side, 2> sides_;
};

/// In the region `pack`, if there are any.
void copy_boxes(std::span<const BoxCopy> copies, Operations& operations, Profiler& profiler);

}  // namespace roofbeam::combi
