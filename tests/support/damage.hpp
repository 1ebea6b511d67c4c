#pragma once

// Fuzzing of the readers. For a longer run, set RC_PARAMS to "seed=2 max_success=100000".

#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <string_view>

namespace roofbeam {

/// With a few bytes, numbers, lines or its end changed, lost or repeated. Call it within a property.
inline std::string damaged(std::string text) {
  constexpr std::array<std::string_view, 30> pieces{
      "0",    "1",   "2",          "3",          "-1",
      "10",   "41",  "99",         "0.5",        "1,5",
      "1e12", "nan", "-inf",       "1e999",      "1e-320",
      "1e",   "\n",  "\r",         ",",          ";",
      "\"",   "#",   "2147483647", "4294967296", "9223372036854775807",
      "",     " ",   "(",          "\xff",       {"\0", 1}};
  std::mt19937_64 engine(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
  const auto below = [&](std::size_t end) { return engine() % end; };
  for (std::size_t changes = 1 + below(3); changes > 0 && !text.empty(); --changes) {
    const std::size_t at = below(text.size());
    const std::size_t line = text.rfind('\n', at) + 1;  // The first, if there is no line end before it.
    const std::size_t line_length = text.find('\n', line) - line + 1;
    const std::size_t number = std::min(text.find_first_of("-0123456789", at), text.size());
    switch (below(10)) {
      case 0:
        text[at] = static_cast<char>(engine());
        break;
      case 1:
        text.erase(at, 1 + below(8));
        break;
      case 2:
        text.resize(at);
        break;
      case 3:
        text.erase(line, line_length);
        break;
      case 4:
        text.insert(line, text.substr(line, line_length));
        break;
      case 5:
        text.insert(at, pieces[below(pieces.size())]);
        break;
      default:
        text.replace(number, text.find_first_not_of("-.0123456789", number) - number,
                     pieces[below(pieces.size())]);
    }
  }
  return text;
}

}  // namespace roofbeam
