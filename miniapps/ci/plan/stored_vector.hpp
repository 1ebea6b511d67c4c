#pragma once

// What the operations on vectors take, apart from the back end that runs them.

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "common/base/random.hpp"
#include "common/base/work.hpp"

namespace roofbeam::ci {

/// Of a vector that is the same for any layout, and has no symmetry.
constexpr double random_entry(Index seed, Index state) {
  return uniform_at(random_bits_at(seed) + state) - 0.5;
}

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

  Work work_of_an_entry() const {
    const Work work = previous == nullptr ? Work{5, 3 * double_bytes} : Work{7, 4 * double_bytes};
    return work + Work{.bytes = copy ? copy->entry_bytes() : 0};
  }
};

// For each entry.

constexpr Work work_of_dots(Index some, Index others) {
  return {2 * some * others, double_bytes * (some + others)};
}

constexpr Work work_of_subtracting(Index some, Index others) {
  return {(2 * some + 2) * others, double_bytes * (some + 2 * others)};
}

inline Work work_of_rotating(std::span<const StoredVector> from, Index sums) {
  Work work{2 * std::ssize(from) * sums, double_bytes * sums};
  for (const StoredVector& vector : from) work.bytes += vector.entry_bytes();
  return work;
}

}  // namespace roofbeam::ci
