#pragma once

#include "common/base/index.hpp"

namespace roofbeam {

/// MPI_Wtime's seconds at a third of its cost: where the CPU's time-stamp counter runs at a constant rate,
/// regions read that, and the rate is measured against MPI_Wtime over the life of the clock.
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
