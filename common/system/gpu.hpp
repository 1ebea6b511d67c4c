#pragma once

// What code above the back-end seam needs of a GPU. common/gpu has it for CUDA and for its emulation. Work is
// queued on the calling thread's own stream of its current GPU, so nothing here has a state of its own.

#include <memory>
#include <optional>
#include <string>

#include "common/base/device.hpp"
#include "common/system/array.hpp"

namespace roofbeam {

/// Marks points in the stream, whose times are known once the GPU has passed them.
class StreamClock {
 public:
  using Mark = std::shared_ptr<const void>;

  virtual ~StreamClock() = default;

  /// These two also begin and end a range for NVIDIA's profilers.
  virtual Mark enter(const char* name) = 0;
  virtual Mark leave() noexcept = 0;
  /// Waits for the later one.
  virtual double seconds_between(const Mark& earlier, const Mark& later) = 0;
};

/// A failure of the GPU may be one rank's alone, so it throws std::runtime_error.
class GpuRuntime {
 public:
  virtual ~GpuRuntime() = default;

  virtual bool is_emulated() const = 0;
  /// That this process may use. Throws InputError with the cause if there is none.
  virtual int count() const = 0;
  virtual int current() const = 0;
  virtual void make_current(int number) const = 0;
  /// The GPU in whose memory this lies, unless it is the host's.
  virtual std::optional<int> owner_of(const void* values) const = 0;

  // Of the current GPU.

  virtual std::string model() const = 0;
  /// The same for all processes of a node, however they number their GPUs.
  virtual std::string address() const = 0;
  virtual GpuTraits traits() const = 0;
  virtual Index free_bytes() const = 0;
  virtual const MemorySpace& memory() const = 0;
  /// For the work on all streams, also those of the caller.
  virtual void wait_for_all() const = 0;
  virtual std::unique_ptr<StreamClock> make_clock() const = 0;
  /// Its running total, if the driver has one. It steps about ten times a second.
  virtual std::optional<double> joules() const = 0;
};

/// Throws InputError in a build that has no CUDA.
const GpuRuntime& gpu_runtime();
/// That error. Only such a build has this function.
[[noreturn]] void refuse_without_cuda();

/// While it lasts, this GPU is the calling thread's current one. With none, it does nothing.
class GpuScope {
 public:
  explicit GpuScope(std::optional<int> number) {
    if (!number) return;
    before_ = gpu_runtime().current();
    gpu_runtime().make_current(*number);
    is_changed_ = before_ != *number;
  }
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope() {
    if (is_changed_) gpu_runtime().make_current(before_);
  }

 private:
  int before_ = 0;
  bool is_changed_ = false;
};

inline const MemorySpace& memory_of(Device device) {
  return device == Device::cpu ? host_memory() : gpu_runtime().memory();
}

}  // namespace roofbeam
