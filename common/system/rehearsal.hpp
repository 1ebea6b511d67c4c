#pragma once

// benchmarks/schedule replaces OpenMP's runtime with one that plays any number of threads on one core, each
// on a clock of its own. This is what it must be told, because OpenMP does not see it.

#include <string_view>

namespace roofbeam {

class Rehearsal {
 public:
  virtual void enter_region(std::string_view name) = 0;
  virtual void leave_region() = 0;
  /// Comes before a step that other threads see. It returns when no thread's clock is behind this one's.
  virtual void take_turn() = 0;
  /// Until another thread wakes this place.
  virtual void sleep_at(const void* place) = 0;
  virtual void wake(const void* place) = 0;

 protected:
  ~Rehearsal() = default;
};

/// Null in every real run.
Rehearsal* rehearsal();

}  // namespace roofbeam
