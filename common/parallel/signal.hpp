#pragma once

// How threads wait for each other and take tasks, apart from OpenMP's own constructs. A rehearsal sees these,
// and would not see a bare atomic or mutex.

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "common/base/index.hpp"

namespace roofbeam {

/// Hands out 0, 1, 2, ... to whichever thread asks next.
class Tickets {
 public:
  Index take();
  /// While no thread takes any.
  void reset() { next_.store(0, std::memory_order_relaxed); }

 private:
  std::atomic<Index> next_ = 0;
};

/// A count that only rises. A thread that has waited for it sees all that was written before it rose.
class Signal {
 public:
  /// Returns the new count.
  Index raise(Index by = 1);
  /// It spins for a while if each thread has a core, and then sleeps.
  void wait_for(Index count);
  /// While no thread uses it.
  void reset() { count_.store(0, std::memory_order_relaxed); }

 private:
  // The members after these keep the counts of neighbouring signals off each other's cache line.
  std::atomic<Index> count_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex sleeping_;
  std::condition_variable has_risen_;
};

/// For `std::scoped_lock`, around a few instructions.
class SpinLock {
 public:
  void lock();
  void unlock();

 private:
  std::atomic_flag is_held_;
};

/// Tells the core that this is a loop that waits.
inline void relax_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

}  // namespace roofbeam
