#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace roofbeam {

/// `baseline` is the 128-bit vectors that the compiler targets by default: SSE2, or NEON on Arm.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };
inline constexpr std::array<std::string_view, 3> instruction_set_names{"baseline", "avx2", "avx512"};

/// Those that this CPU can run, the widest last.
std::vector<InstructionSet> supported_instruction_sets();

}  // namespace roofbeam

/// Defines `function(InstructionSet)`, which returns what `function()` does in that set's kernel namespace.
#ifdef __x86_64__
#define ROOFBEAM_DISPATCH(Result, function)                       \
  namespace baseline {                                            \
  Result function();                                              \
  }                                                               \
  namespace avx2 {                                                \
  Result function();                                              \
  }                                                               \
  namespace avx512 {                                              \
  Result function();                                              \
  }                                                               \
  Result function(InstructionSet set) {                           \
    if (set == InstructionSet::avx512) return avx512::function(); \
    if (set == InstructionSet::avx2) return avx2::function();     \
    return baseline::function();                                  \
  }
#else
#define ROOFBEAM_DISPATCH(Result, function) \
  namespace baseline {                      \
  Result function();                        \
  }                                         \
  Result function(InstructionSet) { return baseline::function(); }
#endif
