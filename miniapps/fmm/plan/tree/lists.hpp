#pragma once

// Who acts on whom, apart from M2L. Where a leaf meets a finer part of the tree, a finer box that does not
// touch it acts on it through M2P, and feels it through P2L: the W and X lists. If the box has few points,
// both go through P2P instead.

#include <span>

#include "miniapps/fmm/plan/tree/tree.hpp"

namespace roofbeam::fmm {

struct Source {
  int node;
  std::uint8_t image = no_direction;
  bool mutual = false;  ///< Its own list leaves the target out, and it gets its sums from this one.
};

/// The sources of each target that has any.
class SourceLists {
 public:
  Index size() const { return std::ssize(targets_); }
  int target(Index i) const { return targets_[i]; }
  std::span<const Source> sources(Index i) const {
    const Index begin = i == 0 ? 0 : ends_[i - 1];
    return std::span(sources_).subspan(begin, ends_[i] - begin);
  }
  const std::vector<Source>& all_sources() const { return sources_; }

  void clear();
  void add(const Source& source) { sources_.push_back(source); }
  /// The sources added since the last call are this target's.
  void close(int target);

  /// Each target's sources end where `ends` says.
  void assign(std::vector<int> targets, std::span<const Index> ends, std::vector<Source> sources) {
    targets_ = std::move(targets);
    ends_.assign(ends.begin(), ends.end());
    sources_ = std::move(sources);
  }

  /// To join lists on several threads: this many targets and sources, with undefined values.
  void resize(Index targets, Index sources);
  void place(const SourceLists& part, Index first_target, Index first_source);

 private:
  std::vector<int> targets_;
  std::vector<Index> ends_;
  std::vector<Source> sources_;
};

/// For the nodes that a rank owns.
struct Lists {
  /// A leaf that has sources is first in its own list. Another rank's source need not be a leaf.
  SourceLists p2p;
  SourceLists m2p;
  SourceLists p2l;
  std::vector<int> leaves;  ///< In Morton order.
};

}  // namespace roofbeam::fmm
