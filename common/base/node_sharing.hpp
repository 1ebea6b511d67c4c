#pragma once

// What plans and models know of the way in which a node's ranks pass data.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "common/base/index.hpp"

namespace roofbeam {

enum class ExchangeKind : std::uint8_t { shared, messages };
inline constexpr std::array<std::string_view, 2> exchange_names{"shared", "messages"};

/// Before each pipe's ring.
inline constexpr Index pipe_head_bytes = 256;

/// Of the pipe between two of a node's ranks. A rank's pipes take at most 2 MiB on a node of up to 256 ranks.
constexpr Index pipe_ring_bytes(Index ranks_on_node) {
  const auto fair = std::bit_floor(static_cast<std::uint64_t>((Index{2} << 20) / ranks_on_node));
  return std::clamp<Index>(static_cast<Index>(fair), 8 << 10, 256 << 10);
}

}  // namespace roofbeam
