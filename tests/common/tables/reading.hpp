#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "common/io/tables/threaded_reading.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {

/// What most of the tests' files hold, as sources and as targets.
inline const std::vector<double> two_charges{1.5, -2, 3, 0.25, 4, 5, 6000, -1};
inline const std::vector<double> two_positions{1.5, -2, 3, 4, 5, 6000};
inline const WantedColumns as_targets{.has_charges = false};

inline WantedColumns with_columns(std::string_view text) { return {.given = parse_given_columns(text)}; }

/// The values of all parts in turn. A fault is thrown with its line.
inline std::vector<double> values_of(const std::string& text, Index parts = 1,
                                     const WantedColumns& wanted = {}, const std::string& name = "table") {
  const TemporaryFolder folder;
  const TextTable table(folder.write(name, text), wanted);
  std::vector<double> values;
  Index lines = table.lines_before_rows();
  for (Index part = 0; part < parts; ++part) {
    // Two or three parts are cut into several blocks each, and others not at all.
    const Index block_bytes = 1 + table.row_bytes().size() / (parts == 2 || parts == 3 ? 5 * parts : 1);
    const TableRows rows = read_on_threads(table, share(table.row_bytes(), parts, part), block_bytes);
    lines += rows.lines;
    if (!rows.fault.empty()) throw InputError("line " + std::to_string(lines) + ": " + rows.fault);
    values.insert(values.end(), rows.values.begin(), rows.values.end());
  }
  table.require_whole(std::ssize(values) / wanted.count());
  return values;
}

/// The values, or else the message.
inline std::pair<std::vector<double>, std::string> answer_to(const std::string& text, Index parts,
                                                             const WantedColumns& wanted = {}) {
  try {
    return {values_of(text, parts, wanted), ""};
  } catch (const InputError& error) {
    return {{}, error.what()};
  }
}

inline void expect_read(const std::vector<std::string>& texts,
                        const std::vector<double>& expected = two_charges, const WantedColumns& wanted = {}) {
  for (const std::string& text : texts) {
    for (const Index parts : {1, 2, 7, 100})
      EXPECT_EQ(answer_to(text, parts, wanted), std::pair(expected, std::string())) << text;
  }
}

/// Each text, with words of its message.
template <class Error = InputError>
void expect_refused(const std::vector<std::pair<std::string, std::string>>& examples,
                    const WantedColumns& wanted = {}) {
  for (const auto& example : examples) {
    for (const Index parts : {1, 3, 50})
      EXPECT_TRUE(refuses<Error>([&] { values_of(example.first, parts, wanted); }, example.second))
          << example.first.substr(0, 300);
  }
}

inline void assert_one_answer_in_any_number_of_parts(const std::string& text) {
  const WantedColumns wanted{.has_charges = *rc::gen::inRange(0, 3) != 1};
  const auto whole = answer_to(text, 1, wanted);
  RC_LOG() << text;
  RC_ASSERT(whole == answer_to(text, *rc::gen::inRange(2, 20), wanted));
  RC_ASSERT(std::ranges::all_of(whole.first, [](double value) { return std::abs(value) <= 1e100; }));
}

}  // namespace roofbeam
