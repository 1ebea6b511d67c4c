#include "common/parallel/signal.hpp"

#include <omp.h>

#include <cstdlib>
#include <thread>

#include "common/base/text.hpp"
#include "common/system/rehearsal.hpp"

namespace roofbeam {
namespace {

/// About a millisecond, as long as OpenMP's threads spin.
constexpr int spins_before_sleep = 1 << 16;
constexpr int spins_before_yield = 1 << 8;

bool may_spin() {
  static const int cores = [] {
    const char* policy = std::getenv("OMP_WAIT_POLICY");
    return policy != nullptr && lower_case(trim(policy)) == "passive" ? 0 : omp_get_num_procs();
  }();
  return omp_get_num_threads() <= cores;
}

}  // namespace

Index Tickets::take() {
  if (Rehearsal* played = rehearsal()) played->take_turn();
  return next_.fetch_add(1, std::memory_order_relaxed);
}

Index Signal::raise(Index by) {
  Rehearsal* played = rehearsal();
  if (played != nullptr) played->take_turn();
  const Index count = count_.fetch_add(by) + by;
  if (played != nullptr) played->wake(this);
  if (sleepers_.load() > 0) {
    // A sleeper that has just found the old count still holds the mutex.
    sleeping_.lock();
    sleeping_.unlock();
    has_risen_.notify_all();
  }
  return count;
}

void Signal::wait_for(Index count) {
  const auto has_come = [&] { return count_.load() >= count; };
  if (Rehearsal* played = rehearsal()) {
    played->take_turn();
    while (!has_come()) played->sleep_at(this);
  }
  if (has_come()) return;
  for (int spins = may_spin() ? spins_before_sleep : 0; spins > 0; --spins) {
    relax_core();
    if (has_come()) return;
  }
  std::unique_lock lock(sleeping_);
  ++sleepers_;
  has_risen_.wait(lock, has_come);
  --sleepers_;
}

void SpinLock::lock() {
  Rehearsal* played = rehearsal();
  if (played != nullptr) played->take_turn();
  while (is_held_.test_and_set(std::memory_order_acquire)) {
    for (int spins = 1; is_held_.test(std::memory_order_relaxed); ++spins) {
      if (played != nullptr) played->sleep_at(this);
      relax_core();
      if (spins % spins_before_yield == 0) std::this_thread::yield();  // The holder may have lost its core.
    }
  }
}

void SpinLock::unlock() {
  Rehearsal* played = rehearsal();
  if (played != nullptr) played->take_turn();
  is_held_.clear(std::memory_order_release);
  if (played != nullptr) played->wake(this);
}

}  // namespace roofbeam
