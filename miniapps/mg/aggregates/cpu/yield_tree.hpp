#pragma once

#include <bit>
#include <vector>

#include "miniapps/mg/aggregates/backend.hpp"

namespace roofbeam::mg::aggregates::cpu {

/// The findings of a task's parts. They are summed in pairs, pairs of pairs and so on, so the threads can do
/// nearly all of that, and the total has the same bits however they share the parts.
class YieldTree {
 public:
  /// Keeps the parts' findings.
  void expect(Index parts) {
    parts_ = parts;
    if (parts > std::ssize(nodes_)) nodes_.resize(parts);
  }
  Yield& operator[](Index part) { return nodes_[part].sum; }

  /// Each part is in one such range, once it has its findings.
  void fold(Range parts) {
    for (Index end = parts.begin + 1; end <= parts.end; ++end) {
      nodes_[end - 1].width = 1;
      for (Index width = 2; (end & (width - 1)) == 0 && end - width >= parts.begin; width *= 2) {
        nodes_[end - width].sum += nodes_[end - width / 2].sum;
        nodes_[end - width].width = width;
      }
    }
  }
  Yield total() const {
    return parts_ > 0 ? sum_of(0, static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(parts_))))
                      : Yield();
  }

 private:
  struct Node {
    Yield sum;
    Index width = 1;  ///< The parts that it has, from its own on.
  };

  Yield sum_of(Index first, Index width) const {
    if (nodes_[first].width == width) return nodes_[first].sum;
    Yield sum = sum_of(first, width / 2);
    if (first + width / 2 < parts_) sum += sum_of(first + width / 2, width / 2);
    return sum;
  }

  std::vector<Node> nodes_;
  Index parts_ = 0;
};

}  // namespace roofbeam::mg::aggregates::cpu
