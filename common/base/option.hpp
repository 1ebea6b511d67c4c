#pragma once

// A solver has one list of options, which serves its program and the libraries of all four languages.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/text.hpp"

namespace roofbeam {

/// `--name VALUE` on the command line, `name = VALUE` in a configuration file, or `name=VALUE` for a library.
struct Option {
  std::string name;
  std::string value_name;  ///< Empty for a flag, which is assigned only if it is on.
  std::string help;
  std::function<void(const std::string&)> assign;  ///< Throws InputError, naming the value.
};

/// Ways to assign.
template <class Target>
auto integer_into(Target& target, Index least, Index most) {
  return [&target, least, most](const std::string& text) { target = parse_integer(text, least, most); };
}

template <class Target>
auto real_into(Target& target, double least, double most) {
  return [&target, least, most](const std::string& text) { target = parse_real(text, least, most); };
}

template <class Enum, std::size_t N>
auto choice_into(Enum& target, const std::array<std::string_view, N>& names) {
  return [&](const std::string& text) { target = parse_choice<Enum>(text, names); };
}

template <class Enum, std::size_t N>
auto choice_into(std::optional<Enum>& target, const std::array<std::string_view, N>& names) {
  return [&](const std::string& text) { target = parse_choice<Enum>(text, names); };
}

Option file_option(std::string name, std::string help, std::string& path);
/// For the record: the path, or null where none was given.
Json file_parameter(const std::string& path);

/// One list after the other.
std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists);

/// The option that a user means by this word, in any letter case and with `_` for `-`.
std::string option_name(std::string_view word);
/// An error's message starts with `place`.
void assign(const Option& option, const std::string& value, const std::string& place);

/// Assigns a library's options, as `Options` describes them. Throws InputError.
void assign_options(std::string_view text, std::span<const Option> options);
/// Messages name an option as a program does. This turns `--max-cycles 9` into `max_cycles=9`.
std::string in_library_spelling(std::string_view message);

}  // namespace roofbeam
