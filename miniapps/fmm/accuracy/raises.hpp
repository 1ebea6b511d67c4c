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
    if (!is_raised_ && count_ > 0) patience_ = std::min(2 * patience_, most_patience);
    is_raised_ = true;
    evidence_ = 0;
    ++count_;
  }
  /// A higher order from the start is no raise, but comes down as one does.
  void note_foresight() { is_raised_ = true; }
  /// The error that the points which needed the raise are left with.
  void note_raised_error(double error) { raised_error_ = error; }
  /// An error much like that one may only look easy, as where the raise was for rounding. It counts less.
  void note_check(bool was_easy, double error) {
    const double weight = error < raised_error_ / 2 ? 1 : 1.0 / 16;
    evidence_ = was_easy ? evidence_ + weight : 0;
  }
  /// Whether to come down now. If so, the order no longer counts as raised.
  bool come_down() {
    if (!is_raised_ || evidence_ < patience_) return false;
    is_raised_ = false;
    return true;
  }

 private:
  static constexpr double most_patience = 64;

  Index count_ = 0;
  bool is_raised_ = false;
  double raised_error_ = 0;
  double evidence_ = 0;
  double patience_ = 1;
};

}  // namespace roofbeam::fmm
