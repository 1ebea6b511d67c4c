#pragma once

#include <span>

#include "common/base/work.hpp"
#include "common/simd/instruction_set.hpp"

namespace roofbeam::probe {

/// Array lengths are multiples of this.
inline constexpr Index grain = 256;
/// Too little for any number of rounds to overflow.
inline constexpr double growth_in_a_round = 0x1p-40;

/// Each returns the work that it did.
struct Kernels {
  /// Lets the start of `values` grow by that share, `rounds` times, in registers.
  Work (*multiply_add)(std::span<double> values, Index rounds);
  /// Adds 1 to each value, `rounds` times: one read for each write.
  Work (*update)(std::span<double> values, Index rounds);
  /// Adds the second half of `values` to the first, `rounds` times: two reads for each write.
  Work (*accumulate)(std::span<double> values, Index rounds);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::probe
