#pragma once

// Copies between the host and a GPU, each in a region of its own.

#include <span>

#include "common/measure/profiler.hpp"

namespace roofbeam {

void copy_to_gpu(Profiler& profiler, const MemorySpace& space, std::span<const double> from, double* to);
void copy_to_host(Profiler& profiler, const MemorySpace& space, const double* from, std::span<double> to);

/// A back end's values for code on the host: those very values if they lie there, and otherwise a copy.
class HostValues {
 public:
  /// Throws std::bad_alloc.
  HostValues(Profiler& profiler, const MemorySpace& space, std::span<double> values);
  /// These are only fetched.
  HostValues(Profiler& profiler, const MemorySpace& space, std::span<const double> values)
      : HostValues(profiler, space, std::span(const_cast<double*>(values.data()), values.size())) {}

  /// Undefined until they are written or fetched.
  std::span<double> span() const { return on_host_; }
  std::span<double> fetch() const;
  /// Hands what the host has written to the back end.
  void store() const;

 private:
  Profiler& profiler_;
  const MemorySpace& space_;
  std::span<double> values_;
  Buffer<double> copy_;
  std::span<double> on_host_;
};

}  // namespace roofbeam
