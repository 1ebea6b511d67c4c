#pragma once

// The messages of a pattern, round by round.

#include <functional>
#include <vector>

#include "common/base/pattern.hpp"

namespace roofbeam::models {

/// A sample of many messages stands for the rest, so a count need not be whole.
struct Message {
  Index from = 0;
  Index to = 0;
  double bytes = 0;  ///< Of all `count`.
  double count = 1;
};

/// Messages that are in flight together, and are all waited for.
struct Round {
  double times = 1;
  bool has_all_senders = true;
  double senders_for_each = 1;  ///< That is listed.
  bool is_reversed = false;     ///< The messages go to those that are listed as senders.
  std::vector<Message> messages;
};

struct Sampling {
  Index ranks = 1;
  /// Of a large run, this many senders in a row are listed, from its start and from its middle.
  Index window = 1;
  /// Short reductions go up a tree and down again, instead of through a butterfly.
  bool reduces_by_trees = false;
  /// As many senders are listed from all over the run, which shows its mean, but not the load of any link.
  bool is_scattered = false;
};

/// Its cost does not grow with the ranks beyond the window.
void for_each_round(const Pattern& pattern, const Sampling& sampling,
                    const std::function<void(const Round&)>& visit);

}  // namespace roofbeam::models
