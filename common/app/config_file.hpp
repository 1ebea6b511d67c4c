#pragma once

#include <string>
#include <vector>

namespace roofbeam {

struct Setting {
  int line = 0;
  std::string name;   ///< As the option is spelled, without its dashes.
  std::string value;  ///< As on the command line.
};

/// Reads lines of `name = value`, as in TOML or INI. Throws InputError, naming the line.
///
/// CLI11's reader is not used: it takes any stray line for a flag, cuts file names at spaces and commas,
/// keeps trailing comments in values, and knows no line numbers.
std::vector<Setting> read_config_file(const std::string& path);

}  // namespace roofbeam
