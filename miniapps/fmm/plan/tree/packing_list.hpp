#pragma once

#include <cstdint>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// What travels of a node: its sources' x, y, z and q, in the back end's order, or the terms of its
/// expansion.
enum class Cargo : std::uint8_t { sources, expansions };

/// The nodes that a rank sends, or those that it receives, in the order of the messages.
class PackingList {
 public:
  struct Message {
    int peer;
    int level;
    Range values;
  };

  /// Joins the last message if that has the same peer and level.
  void add(int peer, int level, int node, Index values) {
    if (messages_.empty() || messages_.back().peer != peer || messages_.back().level != level)
      messages_.push_back({peer, level, {size(), size()}});
    nodes_.push_back(node);
    messages_.back().values.end = size() + values;
    bounds_.push_back(size() + values);
  }

  const std::vector<int>& nodes() const { return nodes_; }
  const std::vector<Message>& messages() const { return messages_; }
  /// Where each node's values start, and then where the last end.
  const std::vector<Index>& bounds() const { return bounds_; }
  Index size() const { return bounds_.back(); }
  /// Where the values of `nodes()[i]` lie.
  Range values_of(Index i) const { return {bounds_[i], bounds_[i + 1]}; }

 private:
  std::vector<int> nodes_;
  std::vector<Index> bounds_{0};
  std::vector<Message> messages_;
};

}  // namespace roofbeam::fmm
