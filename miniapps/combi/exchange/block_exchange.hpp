#pragma once

#include <map>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/system/array.hpp"
#include "miniapps/combi/block.hpp"

namespace roofbeam::combi {

/// A communicator, with room for the messages of one exchange at a time.
struct Channel {
  const Communicator& ranks;
  Profiler& profiler;
  Requests requests;
  std::array<Buffer<double>, 2> room;
  /// Memory that is idle during these exchanges. It serves instead, where both sides fit.
  std::span<double> idle;
};

/// Moves blocks between ranks, in one message for each pair. Both add their blocks in the same order.
class BlockExchange {
 public:
  void add_outgoing(Index peer, const Block& block) { add(sides_[0], peer, block); }
  void add_incoming(Index peer, const Block& block) { add(sides_[1], peer, block); }

  bool empty() const { return sides_[0].empty() && sides_[1].empty(); }
  void run(Channel& channel) const { move(channel, 0); }
  /// From where the blocks arrive to where they start.
  void run_back(Channel& channel) const { move(channel, 1); }

 private:
  struct Parcel {
    std::vector<Block> blocks;
    Index size = 0;
  };
  using Side = std::map<int, Parcel>;

  /// One side's parcels for other ranks, in the channel's room.
  struct Messages {
    std::vector<std::pair<int, std::span<double>>> values;
    std::vector<std::array<Block, 2>> packs;
  };

  Messages lay_out(int side, Channel& channel) const;
  static void add(Side& side, Index peer, const Block& block);
  void move(Channel& channel, int from) const;

  std::array<Side, 2> sides_;
};

/// Copies each pair's first block to its second, as a region.
void copy_blocks(const std::vector<std::array<Block, 2>>& pairs, Profiler& profiler);

}  // namespace roofbeam::combi
