#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/option.hpp"

namespace roofbeam {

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
