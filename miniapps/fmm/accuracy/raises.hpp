#pragma once

#include <algorithm>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// Says when a raised order may come down again. Each time that it has to go back up, twice as many easy
/// checks in a row are needed, so that a time loop does not keep computing operators.
class Raises {
 public:
  Index count() const { return count_; }
  bool is_raised() const { return is_raised_; }

  void note_raise() {
    constexpr Index most_patience = 256;
    if (!is_raised_ && count_ > 0) patience_ = std::min(2 * patience_, most_patience);
    is_raised_ = true;
    easy_checks_ = 0;
    ++count_;
  }
  void note_check(bool was_easy) { easy_checks_ = was_easy ? easy_checks_ + 1 : 0; }
  /// Whether to come down now. If so, the order no longer counts as raised.
  bool come_down() {
    if (!is_raised_ || easy_checks_ < patience_) return false;
    is_raised_ = false;
    return true;
  }

 private:
  Index count_ = 0;
  bool is_raised_ = false;
  Index easy_checks_ = 0;
  Index patience_ = 1;
};

}  // namespace roofbeam::fmm
