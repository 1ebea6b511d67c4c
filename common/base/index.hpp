#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "roofbeam/base.hpp"

namespace roofbeam {

inline constexpr Index double_bytes = sizeof(double);
inline constexpr Index cache_line_doubles = 8;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

constexpr double real(Index value) { return static_cast<double>(value); }
constexpr double cubed(double value) { return value * value * value; }

/// For libraries that count in `int`.
template <class Integer>
int to_int(Integer value) {
  if (!std::in_range<int>(value))
    throw std::overflow_error(std::to_string(value) + " does not fit in an int");
  return static_cast<int>(value);
}

}  // namespace roofbeam
