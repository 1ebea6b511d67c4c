#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/text.hpp"

namespace roofbeam {

/// `--name VALUE` on the command line, or `name = VALUE` in a configuration file.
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

struct Usage {
  std::string program;
  std::string description;
  std::vector<Option> options;
};

struct CommandLine {
  std::optional<std::string> answer;  ///< To `--help` or `--version`: print it, and do nothing else.
  std::string config;                 ///< The configuration file that was read, if any.
};

/// Assigns the options given, adding `--config`, `--help` and `--version`. The command line overrides the
/// configuration file. Throws InputError.
CommandLine parse_command_line(const Usage& usage, std::span<char* const> arguments);

}  // namespace roofbeam
