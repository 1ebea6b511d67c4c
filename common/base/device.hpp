#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/base/index.hpp"

namespace roofbeam {

enum class Device : std::uint8_t { cpu, cuda };
inline constexpr std::array<std::string_view, 2> device_names{"cpu", "cuda"};

/// What plans need to know of a GPU. These values, an H100's, serve a dry run without a machine.
struct GpuTraits {
  Index multiprocessors = 132;
  Index cache_bytes = Index{50} << 20;
  Index shared_bytes_of_a_block = Index{227} << 10;
  Index memory_bytes = 80'000'000'000;  ///< For each rank that uses it.
};

}  // namespace roofbeam
