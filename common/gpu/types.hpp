#pragma once

// What both kernels and the host know.

#include <cstdint>

namespace roofbeam::gpu {

inline constexpr int warp_lanes = 32;

/// Are moved by one instruction.
template <class Value>
struct alignas(2 * sizeof(Value)) Two {
  Value first;
  Value second;
};

template <class Value>
bool is_aligned_for_two(const Value* values) {
  return reinterpret_cast<std::uintptr_t>(values) % alignof(Two<Value>) == 0;
}

}  // namespace roofbeam::gpu
