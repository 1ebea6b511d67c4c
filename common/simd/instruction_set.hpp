#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace roofbeam {

/// `baseline` is the 128-bit vectors that the compiler targets by default: SSE2, or NEON on Arm.
/// SVE is compiled for one length of vector, which must be the CPU's own. At 128 bits, NEON serves instead.
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512, sve256, sve512 };
inline constexpr std::array<std::string_view, 5> instruction_set_names{"baseline", "avx2", "avx512", "sve256",
                                                                       "sve512"};
/// The doubles in a vector of each.
inline constexpr std::array<int, 5> instruction_set_lanes{2, 4, 8, 4, 8};

/// Those that this CPU can run, the widest last.
std::vector<InstructionSet> supported_instruction_sets();

}  // namespace roofbeam

#define ROOFBEAM_DISPATCH_AMONG(Result, function, narrow, wide)   \
  namespace baseline {                                            \
  Result function();                                              \
  }                                                               \
  namespace narrow {                                              \
  Result function();                                              \
  }                                                               \
  namespace wide {                                                \
  Result function();                                              \
  }                                                               \
  Result function(InstructionSet set) {                           \
    if (set == InstructionSet::wide) return wide::function();     \
    if (set == InstructionSet::narrow) return narrow::function(); \
    return baseline::function();                                  \
  }

/// Defines `function(InstructionSet)`, which returns what `function()` does in that set's kernel namespace.
#if defined(__x86_64__)
#define ROOFBEAM_DISPATCH(Result, function) ROOFBEAM_DISPATCH_AMONG(Result, function, avx2, avx512)
#elif defined(ROOFBEAM_HAS_SVE_KERNELS)
#define ROOFBEAM_DISPATCH(Result, function) ROOFBEAM_DISPATCH_AMONG(Result, function, sve256, sve512)
#else
#define ROOFBEAM_DISPATCH(Result, function) \
  namespace baseline {                      \
  Result function();                        \
  }                                         \
  Result function(InstructionSet) { return baseline::function(); }
#endif
