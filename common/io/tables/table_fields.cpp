#include "common/io/tables/table_fields.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "common/base/text.hpp"

namespace roofbeam {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// A spreadsheet's error, such as #N/A, is a value that must not be passed over.
bool starts_comment(std::string_view text) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"};
  return text.starts_with('#') &&
         std::ranges::none_of(errors, [&](const char* error) { return text.starts_with(error); });
}

/// Blanks, double quotes and comments all start with a character up to #.
bool is_ordinary(char c) { return static_cast<unsigned char>(c) > '#'; }

/// The first place from `at` on whose character is the separator or not ordinary, or one before it near the
/// line's end. It looks at eight at once.
std::size_t past_ordinary(std::string_view line, std::size_t at, char separator) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const auto bytes_below = [](std::uint64_t word, std::uint64_t limit) {
    return (word - limit * each_byte) & ~word & 0x80 * each_byte;
  };
  for (std::uint64_t word = 0; std::endian::native == std::endian::little && at + sizeof(word) <= line.size();
       at += sizeof(word)) {
    std::memcpy(&word, line.data() + at, sizeof(word));
    const std::uint64_t found =
        bytes_below(word, '#' + 1) | bytes_below(word ^ static_cast<unsigned char>(separator) * each_byte, 1);
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  return at;
}

std::string_view unquoted(std::string_view field) {
  if (!field.empty() && is_ordinary(field.front()) && is_ordinary(field.back()) && field.front() != '\'')
    return field;
  field = trim(field);
  const bool is_quoted =
      field.size() >= 2 && field.front() == field.back() && (field.front() == '"' || field.front() == '\'');
  return is_quoted ? trim(field.substr(1, field.size() - 2)) : field;
}

/// A quote that nothing closes is a letter like any other, and so ends where it starts.
std::size_t closing_quote(std::string_view line, std::size_t opening) {
  std::size_t at = line.find('"', opening + 1);
  while (at != std::string_view::npos && line.substr(at).starts_with("\"\"")) at = line.find('"', at + 2);
  return at == std::string_view::npos ? opening : at;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  // A little at a time, since a file may have only one kind of line end.
  constexpr std::size_t stretch = 256;
  std::size_t length = 0;
  for (std::size_t found = stretch; found == stretch; length += found) {
    std::string_view next = text.substr(length, stretch);
    next = next.substr(0, next.find('\n'));
    found = std::min(next.size(), next.find('\r'));
  }
  const std::string_view line = text.substr(0, length);
  text.remove_prefix(length);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

bool is_comment_line(std::string_view line) {
  if (line.empty() || !is_ordinary(line.front())) line = trim(line);
  return starts_comment(line) || line.starts_with('%') || line.starts_with('!') || line.starts_with("//");
}

void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields, Hash hash) {
  fields.clear();
  const bool has_comments = hash == Hash::starts_comment;
  if (has_comments && is_comment_line(line)) return;
  std::size_t begin = 0;
  const auto end_field = [&](std::size_t end) {
    if (separator != ' ' || end > begin) fields.push_back(unquoted(line.substr(begin, end - begin)));
    begin = end + 1;
  };
  bool may_quote = true;
  std::size_t at = 0;
  for (; at < line.size(); ++at) {
    const char c = line[at];
    if (c == separator || (c == '\t' && separator == ' ')) {
      end_field(at);
      may_quote = true;
    } else if (c == '#' && has_comments && at > 0 && is_blank(line[at - 1]) &&
               starts_comment(line.substr(at))) {
      break;
    } else if (may_quote && !is_blank(c)) {
      if (c == '"') at = closing_quote(line, at);
      may_quote = false;
      at = past_ordinary(line, at + 1, separator) - 1;
    }
  }
  end_field(at);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

std::vector<std::string_view> fields_of(std::string_view line, char separator, Hash hash) {
  std::vector<std::string_view> fields;
  split_fields(line, separator, fields, hash);
  return fields;
}

std::optional<double> respelled_number(std::string_view field, char decimal_mark) {
  constexpr std::string_view typographic_minus = "\u2212";
  std::array<char, longest_number> digits;
  std::size_t length = 0;
  if (field.size() > digits.size()) return std::nullopt;
  if (field.starts_with(typographic_minus)) {
    field.remove_prefix(typographic_minus.size());
    digits[length++] = '-';
  } else if (field.starts_with('+') && !field.starts_with("+-")) {
    field.remove_prefix(1);
  }
  for (const char c : field) {
    if (c == '.' && decimal_mark != '.') return std::nullopt;
    const char usual = c == 'D' || c == 'd' ? 'e' : c;
    digits[length++] = c == decimal_mark ? '.' : usual;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + length, value);
  if (error == std::errc::invalid_argument || end != digits.data() + length) return std::nullopt;
  if (error == std::errc::result_out_of_range)
    return std::strtod(std::string(digits.data(), length).c_str(), nullptr);
  return value;
}

bool is_number_field(std::string_view field) { return field_number(field, '.') || field_number(field, ','); }

std::optional<Index> field_count(std::string_view field) {
  Index count = 0;
  const char* const last = std::to_address(field.end());
  const auto [end, error] = std::from_chars(std::to_address(field.begin()), last, count);
  return error == std::errc{} && end == last && !field.starts_with('-') ? std::optional(count) : std::nullopt;
}

std::string excerpt_of(std::string_view text) { return printable(text.substr(0, 40)); }

}  // namespace roofbeam
