#include "common/app/config_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "common/base/option.hpp"
#include "common/io/files.hpp"

namespace roofbeam {
namespace {

constexpr std::string_view quotes = "\"'";

/// A comment begins with `#` or `;` at the start or after a blank, outside quotes.
std::string_view without_comment(std::string_view line) {
  char open_quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (open_quote != 0) {
      if (line[i] == open_quote) open_quote = 0;
    } else if (quotes.find(line[i]) != std::string_view::npos) {
      open_quote = line[i];
    } else if ((line[i] == '#' || line[i] == ';') && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t')) {
      return trim(line.substr(0, i));
    }
  }
  return trim(line);
}

std::string plain_value(std::string_view value) {
  const auto inside = [value] { return std::string(value.substr(1, value.size() - 2)); };
  if (value.size() >= 2 && quotes.find(value.front()) != std::string_view::npos &&
      value.back() == value.front()) {
    return inside();
  }
  if (!value.starts_with('[') || !value.ends_with(']')) return std::string(value);
  std::string list = inside();
  std::erase_if(list, [](char c) { return quotes.find(c) != std::string_view::npos; });
  return list;
}

Setting parse_setting(std::string_view line, int number) {
  const auto end = std::min(line.find_first_of("=: \t"), line.size());
  std::string_view value = trim(line.substr(end));
  if (value.starts_with('=') || value.starts_with(':')) value = trim(value.substr(1));
  return {number, option_name(line.substr(0, end)), plain_value(value)};
}

}  // namespace

std::vector<Setting> read_config_file(const std::string& path) {
  constexpr Index most_bytes = 100'000;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text = read_file(path, most_bytes);
  if (text.find('\0') != std::string::npos) throw InputError(fmt::format("'{}' is not UTF-8 text", path));
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

  std::vector<Setting> settings;
  std::istringstream lines(text);
  const char line_end = text.find('\n') == std::string::npos ? '\r' : '\n';
  int number = 0;
  for (std::string raw; std::getline(lines, raw, line_end);) {
    ++number;
    const std::string_view line = without_comment(raw);
    const bool is_heading = settings.empty() && line.starts_with('[') && line.ends_with(']');
    if (line.empty() || is_heading) continue;
    Setting setting = parse_setting(line, number);
    if (const auto earlier = std::ranges::find(settings, setting.name, &Setting::name);
        earlier != settings.end()) {
      throw InputError(fmt::format("'{}' sets {:.60} twice, in lines {} and {}", path, setting.name,
                                   earlier->line, number));
    }
    settings.push_back(std::move(setting));
  }
  if (settings.empty()) throw InputError(fmt::format("'{}' sets no option", path));
  return settings;
}

}  // namespace roofbeam
