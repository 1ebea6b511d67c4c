#pragma once

#include <deque>
#include <vector>

#include "common/system/gpu.hpp"

namespace roofbeam {

/// The times of regions on a GPU's stream. Waiting for each region's end would leave the GPU idle between
/// its kernels, so they are read later.
class StreamTimes {
 public:
  /// Is given the seconds of one call of a region.
  using Add = std::function<void(int region, double seconds)>;

  explicit StreamTimes(std::unique_ptr<StreamClock> clock) : clock_(std::move(clock)) {}

  void enter(const char* name) { open_.push_back(clock_->enter(name)); }
  void leave(int region) noexcept {
    ended_.push_back({region, std::move(open_.back()), clock_->leave()});
    open_.pop_back();
  }

  bool is_crowded() const { return ended_.size() >= 2 * usually_left; }
  /// Reads all calls but the latest so many, which keep the GPU busy meanwhile.
  void read(const Add& add, std::size_t left = usually_left) {
    for (; ended_.size() > left; ended_.pop_front())
      add(ended_.front().region, clock_->seconds_between(ended_.front().begin, ended_.front().end));
  }

 private:
  static constexpr std::size_t usually_left = 1024;

  struct Call {
    int region;
    StreamClock::Mark begin;
    StreamClock::Mark end;
  };

  std::unique_ptr<StreamClock> clock_;
  std::vector<StreamClock::Mark> open_;
  std::deque<Call> ended_;
};

}  // namespace roofbeam
