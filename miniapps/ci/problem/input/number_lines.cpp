#include "miniapps/ci/problem/input/number_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"
#include "common/io/files.hpp"
#include "common/io/tables/table_fields.hpp"

namespace roofbeam::ci {
namespace {

constexpr double largest_number = 1e12;
constexpr std::size_t longest_line = 1'000'000;

void split_at(std::string_view line, bool commas_too, std::vector<std::string_view>& fields) {
  const auto separates = [commas_too](char c) {
    return c == ' ' || c == '\t' || c == ';' || c == '"' || c == '\f' || c == '\x1a' ||
           (commas_too && c == ',');
  };
  fields.clear();
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t first = at;
    while (at < line.size() && !separates(line[at])) ++at;
    if (at > first) fields.push_back(line.substr(first, at - first));
  }
}

bool has_decimal_comma(std::string_view field) {
  const std::size_t comma = field.find(',');
  return comma != std::string_view::npos && comma > 0 && comma + 1 < field.size() && field_number(field, ',');
}

}  // namespace

NumberLines::NumberLines(std::string path, const std::vector<std::string_view>& keywords)
    : path_(std::move(path)), text_(read_file(path_, most_file_bytes)), rest_(text_) {
  if (text_.find('\0') != std::string::npos) throw InputError(fmt::format("'{}' is not UTF-8 text", path_));
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  std::string_view start = trim(rest_);
  first_line_ = lower_case(take_line(start));
  // A title may start with a number too, but then goes on in words.
  const auto is_title = [&] { return numbers_.empty() || (numbers_.size() == 1 && fields_.size() > 1); };
  next();
  while (!at_end() && is_title() && std::ranges::count(keywords, keyword()) == 0) next();
  title_ = std::string_view(text_).substr(0, text_.size() - rest_.size());
}

void NumberLines::split(std::string_view line) {
  if (line.size() > longest_line) refuse("it is longer than the limit of 1 MB");
  line = line.substr(0, std::min(line.find('!'), line.find('#')));
  const bool has_comma = line.find(',') != std::string_view::npos;
  // Beside other separators, a comma between two digits is a decimal mark.
  split_at(line, false, fields_);
  const auto has_other_comma = [](std::string_view field) {
    return field.find(',') != std::string_view::npos && !has_decimal_comma(field);
  };
  if (has_comma &&
      (fields_.size() < 2 || !field_number(fields_[1], ',') || std::ranges::any_of(fields_, has_other_comma)))
    split_at(line, true, fields_);
  numbers_.clear();
  for (const std::string_view field : fields_) {
    const std::optional<double> number =
        field_number(field, has_comma && has_decimal_comma(field) ? ',' : '.');
    if (!number) break;
    if (!(std::abs(*number) <= largest_number))
      refuse(fmt::format("'{}' is not a number within 1e12", field));
    numbers_.push_back(*number);
  }
}

void NumberLines::next() {
  fields_.clear();
  numbers_.clear();
  while (fields_.empty() && !rest_.empty()) {
    ++line_number_;
    split(take_line(rest_));
  }
}

void NumberLines::require(std::size_t count, std::string_view what) const {
  if (at_end()) throw InputError(fmt::format("'{}' ends at line {}, before {}", path_, line_number_, what));
  if (numbers_.size() >= count) return;
  if (numbers_.size() < fields_.size())
    refuse(fmt::format("'{:.40}' is not a number, in {}", fields_[numbers_.size()], what));
  refuse(fmt::format("{} needs {} numbers, and this line has {}", what, count, numbers_.size()));
}

int NumberLines::integer(std::size_t field, int least, int most, std::string_view what) const {
  const double number = numbers_.at(field);
  if (number != std::round(number) || number < least || number > most)
    refuse(fmt::format("{} is {}, and must be a whole number from {} to {}", what, number, least, most));
  return static_cast<int>(number);
}

bool NumberLines::is_written_whole(std::size_t field) const {
  return fields_.at(field).find_first_not_of("+-0123456789") == std::string_view::npos;
}

std::string NumberLines::keyword() const { return at_end() ? "" : lower_case(fields_.front()); }

std::string NumberLines::title() const { return lower_case(title_); }

void NumberLines::refuse_at(Index line, std::string_view reason) const {
  throw InputError(fmt::format("'{}', line {}: {}", path_, line, reason));
}

}  // namespace roofbeam::ci
