#pragma once

// The calling thread's queue of work for its GPU, as the back ends' host code sees it.

#include <memory>

#include "common/base/callable_ref.hpp"
#include "common/base/index.hpp"

namespace roofbeam::gpu {

/// Whatever queues work calls this.
void note_work();
/// How often this thread has.
Index noted_work();

/// Queues the zeroing, without waiting for it.
void clear(void* memory, Index bytes);

/// Many small launches as one.
class LaunchGraph {
 public:
  /// The first call records the launches of `work`, which waits for none. Every call launches that record.
  void run(CallableRef<> work);

 private:
  std::shared_ptr<void> record_;
};

// For `LaunchGraph`, from CUDA or its emulation.

void begin_recording();
std::shared_ptr<void> end_recording();
void launch_record(void* record);

}  // namespace roofbeam::gpu
