#pragma once

// What the operations on vectors take, apart from the back end that runs them.

#include <array>
#include <cstdint>
#include <optional>

#include "common/base/work.hpp"

namespace roofbeam::ci {

/// An array holds one vector of doubles, or two in single precision. How those two lie in it is the back
/// end's affair.
enum class Packing : std::uint8_t { whole, first_half, second_half };

struct StoredVector {
  double* array = nullptr;
  Packing packing = Packing::whole;

  Index entry_bytes() const { return packing == Packing::whole ? double_bytes : double_bytes / 2; }
};

/// Turns the product of `current` into the next vector of a three-term recurrence.
struct RecurrenceStep {
  std::array<double, 3> factors{};  ///< Of the product, of `current` and of `previous`.
  const double* current = nullptr;
  const double* previous = nullptr;  ///< Null in a first step.
  std::optional<StoredVector> copy;  ///< Half an array, which `previous` is rounded into.
};

}  // namespace roofbeam::ci
