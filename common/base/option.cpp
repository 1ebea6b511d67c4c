#include "common/base/option.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace roofbeam {
namespace {

bool is_on(const std::string& text) {
  constexpr std::array<std::string_view, 8> words{"false", "true", "no", "yes", "off", "on", "0", "1"};
  return text.empty() || parse_name(text, words) % 2 == 1;
}

/// Takes `name=value` and flags off the front of a text.
class OptionReader {
 public:
  OptionReader(std::string_view text, std::span<const Option> options) : rest_(text), options_(options) {}

  bool assign_next() {
    skip(separators);
    if (rest_.empty()) return false;
    const std::string_view word = take_until(name_ends);
    const Option& option = require_option(word);
    const std::string place = "--" + option.name;
    if (take('=')) {
      assign(option, take('"') ? take_quoted(place) : take_list(), place);
    } else if (option.value_name.empty()) {
      assign(option, "", place);
    } else {
      throw InputError(fmt::format("{0} needs a value, as in {0}={1}", place, option.value_name));
    }
    return true;
  }

 private:
  static constexpr std::string_view name_ends = "=,; \t\r\n";
  static constexpr std::string_view separators = name_ends.substr(1);
  static constexpr std::string_view blanks = name_ends.substr(3);

  void skip(std::string_view these) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(these), rest_.size()));
  }

  std::string_view take_until(std::string_view ends) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take(char wanted) {
    skip(blanks);
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  const Option* find(std::string_view word) const {
    const auto option = std::ranges::find(options_, option_name(word), &Option::name);
    return option == options_.end() ? nullptr : &*option;
  }

  const Option& require_option(std::string_view word) const {
    if (const Option* option = find(word)) return *option;
    std::vector<std::string> names;
    for (const Option& option : options_) names.push_back("--" + option.name);
    throw InputError(fmt::format("'{:.60}' is not an option of this solver, which takes {}", word,
                                 fmt::join(names, ", ")));
  }

  std::string take_quoted(const std::string& place) {
    for (std::string value;; value += '"') {
      value += take_until("\"");
      if (rest_.empty()) throw InputError(place + ": the quote is not closed");
      rest_.remove_prefix(1);
      if (!rest_.starts_with('"')) return value;
      rest_.remove_prefix(1);
    }
  }

  /// A comma goes on with the list, unless the next option follows it.
  std::string take_list() {
    std::string value(take_until(separators));
    while (take(',')) {
      const bool is_set_apart = rest_.find_first_of(blanks) == 0;
      skip(blanks);
      const std::string_view next = rest_.substr(0, rest_.find_first_of(name_ends));
      if (next.empty() || find(next) != nullptr ||
          (is_set_apart && rest_.substr(next.size()).starts_with('=')))
        break;
      (value += ',') += take_until(separators);
    }
    return value;
  }

  std::string_view rest_;
  std::span<const Option> options_;
};

}  // namespace

Option file_option(std::string name, std::string help, std::string& path) {
  return {std::move(name), "FILE", std::move(help), [&path](const std::string& text) {
            // As after `--output "$UNSET"`. Going on would compute the result and drop it.
            if (text.empty()) throw InputError("the file name is empty");
            if (text.starts_with("--"))
              throw InputError(fmt::format("a file name must follow, not '{}'", text));
            path = text;
          }};
}

Json file_parameter(const std::string& path) { return path.empty() ? Json() : Json(path); }

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::string option_name(std::string_view word) {
  std::string name = lower_case(word);
  std::ranges::replace(name, '_', '-');
  return name.erase(0, name.find_first_not_of('-'));
}

void assign(const Option& option, const std::string& value, const std::string& place) {
  try {
    if (!option.value_name.empty() || is_on(value)) option.assign(value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

void assign_options(std::string_view text, std::span<const Option> options) {
  OptionReader reader(text, options);
  while (reader.assign_next()) {
  }
}

std::string in_library_spelling(std::string_view message) {
  std::string spelled;
  bool is_quoted = false;  // As the names of files are.
  bool is_in_name = false;
  for (std::size_t at = 0; at < message.size(); ++at) {
    char letter = message[at];
    const bool starts_word = at == 0 || message[at - 1] == ' ';
    if (letter == '\'') is_quoted = !is_quoted && starts_word;
    if (is_in_name && letter == ' ' && message.find_first_of("0123456789", at) == at + 1) letter = '=';
    is_in_name &= letter == '-' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (starts_word && !is_quoted && message.substr(at).starts_with("--") &&
        !message.substr(at).starts_with("-- ")) {
      is_in_name = true;
      ++at;
    } else {
      spelled += is_in_name && letter == '-' ? '_' : letter;
    }
  }
  return spelled;
}

}  // namespace roofbeam
