#pragma once

// Values to and from the text that users type and read. Parsers throw InputError, naming the value.

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/errors.hpp"
#include "common/base/index.hpp"

namespace roofbeam {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The trimmed items between commas. An empty item is an error.
std::vector<std::string> split_list(std::string_view text);

Index parse_integer(std::string_view text, Index least, Index most);
double parse_real(std::string_view text, double least, double most);

/// The position of `text` among `names`, in any letter case.
std::size_t parse_name(std::string_view text, std::span<const std::string_view> names);

/// `names` follows the order of the enumerators.
template <class Enum, std::size_t N>
Enum parse_choice(std::string_view text, const std::array<std::string_view, N>& names) {
  return static_cast<Enum>(parse_name(text, names));
}

template <class Enum, std::size_t N>
std::string name_of(Enum value, const std::array<std::string_view, N>& names) {
  return std::string(names.at(static_cast<std::size_t>(value)));
}

/// One value for all three axes, or one for each.
template <class Parse>
auto parse_per_axis(std::string_view text, Parse parse) {
  const auto items = split_list(text);
  if (items.size() == 1) return std::array{parse(items[0]), parse(items[0]), parse(items[0])};
  if (items.size() == 3) return std::array{parse(items[0]), parse(items[1]), parse(items[2])};
  throw InputError("'" + std::string(text) + "' needs one value, or three separated by commas");
}

/// Exactly `Count` whole numbers.
template <std::size_t Count>
std::array<Index, Count> parse_integers(std::string_view text, Index least, Index most) {
  const auto items = split_list(text);
  if (items.size() != Count) {
    throw InputError("'" + std::string(text) + "' needs " + std::to_string(Count) +
                     " numbers, separated by commas");
  }
  std::array<Index, Count> values{};
  for (std::size_t i = 0; i < Count; ++i) values[i] = parse_integer(items[i], least, most);
  return values;
}

/// Three significant digits with a decimal prefix: "1.25 GB", "340 us".
std::string with_prefix(double value, std::string_view unit);
std::string format_bytes(Index bytes);

/// Replaces control characters, so that a user's text can neither break a line nor steer the terminal.
std::string printable(std::string_view text);

}  // namespace roofbeam
