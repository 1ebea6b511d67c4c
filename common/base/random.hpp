#pragma once

// Random numbers that depend on a counter alone, so that any rank or thread can draw any of them.

#include <cstdint>

namespace roofbeam {

/// SplitMix64.
constexpr std::uint64_t random_bits_at(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// In [0, 1).
constexpr double uniform_at(std::uint64_t counter) {
  return static_cast<double>(random_bits_at(counter) >> 11) * 0x1p-53;
}

}  // namespace roofbeam
