#pragma once

#include <span>

#include "common/base/work.hpp"
#include "common/simd/instruction_set.hpp"

namespace roofbeam::probe {

/// Array lengths are multiples of this.
inline constexpr Index grain = 128;

/// Each returns the work that it did.
struct Kernels {
  /// Takes the start of `values` through v = v / 2 + 1, `rounds` times, in registers.
  Work (*multiply_add)(std::span<double> values, Index rounds);
  /// Adds 1 to each value, `rounds` times: one read for each write.
  Work (*update)(std::span<double> values, Index rounds);
  /// Adds the second half of `values` to the first, `rounds` times: two reads for each write.
  Work (*accumulate)(std::span<double> values, Index rounds);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::probe
