#pragma once

// The lines, fields and numbers of a text table.

#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam {

inline constexpr Index longest_table_line = 65'536;
inline constexpr std::size_t longest_number = 400;
using TextLines = std::span<const std::string_view>;

/// Removes a line and its end, which is LF, CR or both, from the front of the text.
std::string_view take_line(std::string_view& text);

bool is_comment_line(std::string_view line);

/// What a # after a blank is. In a label such as "Na #1" it is text.
enum class Hash : std::uint8_t { starts_comment, is_text };

/// Without blanks and quotes around each, without a comment, and without empty fields at the end. A blank as
/// the separator stands for any run of blanks and tabs.
void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields,
                  Hash hash = Hash::starts_comment);
std::vector<std::string_view> fields_of(std::string_view line, char separator,
                                        Hash hash = Hash::starts_comment);

/// Also with a plus sign, a typographic minus or a Fortran exponent. NaN and infinity are numbers here.
std::optional<double> respelled_number(std::string_view field, char decimal_mark);
/// The same, but quicker for the many numbers that can be read as they stand.
inline std::optional<double> field_number(std::string_view field, char decimal_mark) {
  if (decimal_mark == '.' && field.size() <= longest_number) {
    double value = 0;
    const char* const last = std::to_address(field.end());
    const auto [end, error] = std::from_chars(std::to_address(field.begin()), last, value);
    if (error == std::errc{} && end == last) return value;
  }
  return respelled_number(field, decimal_mark);
}
/// With either decimal mark.
bool is_number_field(std::string_view field);
/// Digits alone.
std::optional<Index> field_count(std::string_view field);

/// The start of a file's text, for messages.
std::string excerpt_of(std::string_view text);

}  // namespace roofbeam
