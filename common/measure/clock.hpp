#pragma once

#include "common/base/index.hpp"

namespace roofbeam {

/// Seconds from some start, by the simulated clock if there is one. MPI need not be running.
double wall_seconds();

/// The same seconds at a third of the cost: where the CPU's time-stamp counter runs at a constant rate,
/// regions read that, and the rate is measured against `wall_seconds` over the life of the clock.
class Clock {
 public:
  Clock();

  Index ticks() const {
#ifdef __x86_64__
    if (uses_counter_) return static_cast<Index>(__builtin_ia32_rdtsc());
#endif
    return nanoseconds();
  }
  double seconds_per_tick() const;

 private:
  struct Reading {
    Index ticks;
    Index nanoseconds;
  };

  Index nanoseconds() const;
  Reading read_both() const;

  bool uses_counter_;
  double origin_;
  Reading start_;
};

}  // namespace roofbeam
