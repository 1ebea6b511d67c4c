#pragma once

// The lines of an interaction or orbit file, as Fortran reads them: blanks or commas separate, and whatever
// follows the needed fields is ignored. Comments and empty lines may stand anywhere, and a title at the top.

#include <string>
#include <string_view>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::ci {

inline constexpr Index most_file_bytes = 1'000'000'000;

/// Stands on one line at a time. Everything throws InputError, naming the file and the line.
class NumberLines {
 public:
  /// Stands on the first line that starts with a number, or with one of the keywords.
  explicit NumberLines(std::string path, const std::vector<std::string_view>& keywords = {});
  NumberLines(const NumberLines&) = delete;
  NumberLines& operator=(const NumberLines&) = delete;

  bool at_end() const { return fields_.empty(); }
  void next();
  /// Refuses the end of the file, or a line with fewer numbers. `what` is such as "an orbit".
  void require(std::size_t count, std::string_view what) const;

  /// Those before the first field that is no number.
  const std::vector<double>& numbers() const { return numbers_; }
  int integer(std::size_t field, int least, int most, std::string_view what) const;
  bool is_written_whole(std::size_t field) const;
  /// The first field, in lower case.
  std::string keyword() const;
  /// The very first line that is not empty, in lower case.
  const std::string& first_line() const { return first_line_; }
  /// All up to the end of the first line that it stood on, in lower case.
  std::string title() const;
  Index line_number() const { return line_number_; }

  [[noreturn]] void refuse(std::string_view reason) const { refuse_at(line_number_, reason); }
  [[noreturn]] void refuse_at(Index line, std::string_view reason) const;

 private:
  void split(std::string_view line);

  std::string path_;
  std::string text_;
  std::string_view rest_;
  std::string first_line_;
  std::string_view title_;
  Index line_number_ = 0;
  std::vector<std::string_view> fields_;
  std::vector<double> numbers_;
};

}  // namespace roofbeam::ci
