#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/index.hpp"

namespace roofbeam::ci {

enum class Algorithm : std::uint8_t { original, locality, balanced, blocked };
inline constexpr std::array<std::string_view, 4> algorithm_names{"original", "locality", "balanced",
                                                                 "blocked"};

/// That may be asked for.
inline constexpr Index most_levels = 1000;

struct Choices {
  Index states = 5;  ///< With none, there is only the product.
  double tolerance = 1e-5;
  /// Besides the problem's. The levels are then the lowest of both.
  bool with_other_parity = false;
  bool keeps_vectors = false;  ///< Of the levels.
  std::string checkpoint;
  double checkpoint_seconds = 300;
  Algorithm algorithm = Algorithm::blocked;
  std::optional<Index> fragments;
  std::optional<double> memory_gigabytes;  ///< Of each rank.
};

}  // namespace roofbeam::ci
