#pragma once

#include <optional>
#include <span>

#include "common/measure/profiler.hpp"
#include "common/system/target.hpp"

namespace roofbeam {

/// Whether a solver for this target works on the array where it lies, on its GPU. Throws InputError, on this
/// rank alone, if it lies on another.
bool lies_on_gpu(const Target& target, std::span<const double> values);

/// Where a solver on a GPU has one of its caller's arrays. One that lies on that GPU is used in place, and
/// one of the host is copied. For a solver on the CPU, each array is its own place.
class GpuRoom {
 public:
  /// With `apart`, it is a copy in any case. Throws as `lies_on_gpu`, or std::bad_alloc.
  std::span<double> place(const Target& target, std::span<const double> callers, bool apart = false);

  /// These two move the values of the array that was last placed.
  void take(Profiler& profiler) const;
  void give_back(Profiler& profiler) const;

 private:
  std::span<double> callers_;
  std::span<double> placed_;
  std::optional<Buffer<double>> room_;
  bool callers_is_on_gpu_ = false;
};

}  // namespace roofbeam
