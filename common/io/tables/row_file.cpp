#include "common/io/tables/row_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"
#include "common/io/tables/column_names.hpp"
#include "common/io/tables/threaded_reading.hpp"

namespace roofbeam {
namespace {

/// Reads the columns from the first wanted to the last, in so many rounds that those between take little
/// room.
void read_columns(const Communicator& world, const std::filesystem::path& path, const NpyHeader& header,
                  Range rows, const std::vector<Index>& columns, std::span<double> values) {
  const Range span{std::ranges::min(columns), std::ranges::max(columns) + 1};
  const Index wanted = std::ssize(columns);
  if (span.size() == wanted && std::ranges::is_sorted(columns)) {
    read_box(world, path, header, {rows, span, {0, 1}}, values);
    return;
  }
  const Index rounds = std::min<Index>(span.size(), 64);
  std::vector<double> buffer;
  auto value = values.begin();
  for (Index round = 0; round < rounds; ++round) {
    const Range some = share(rows, rounds, round);
    world.agree([&] { buffer.resize(some.size() * span.size()); });
    read_box(world, path, header, {some, span, {0, 1}}, buffer);
    for (Index row = 0; row < some.size(); ++row) {
      for (const Index column : columns) *value++ = buffer[row * span.size() + column - span.begin];
    }
  }
}

}  // namespace

RowFile::RowArray RowFile::open_array(const std::filesystem::path& path, const WantedColumns& wanted) {
  NpyHeader header = read_npy_header(path);
  std::vector<Index>& shape = header.shape;
  const std::string needs = fmt::format("'{}' has shape ({}), and needs (N, {}): one or more rows of {}",
                                        path.string(), fmt::join(shape, ", "), wanted.count(),
                                        fmt::join(std::span(quantity_names).first(wanted.count()), ", "));
  if (shape == std::vector<Index>{wanted.count()}) shape = {1, wanted.count()};
  if (shape.size() != 2 || shape[0] < 1 || shape[1] > most_file_rows) throw InputError(needs);
  try {
    return {header, choose_columns({.count = shape[1]}, wanted)};
  } catch (const UnclearColumns& error) {
    throw UnclearColumns(
        wanted.given == GivenColumns{} ? needs : fmt::format("'{}' {}", path.string(), error.what()));
  }
}

RowFile::RowFile(const std::filesystem::path& path, const WantedColumns& wanted)
    : path_(path), largest_magnitude_(wanted.largest_magnitude) {
  if (is_npy_file(path)) {
    content_ = open_array(path, wanted);
  } else {
    content_ = TextTable(path, wanted);
  }
  if (likely_rows() > most_file_rows)
    throw InputError(fmt::format("'{}' has more than the limit of {} rows", path.string(), most_file_rows));
}

std::string_view RowFile::format() const {
  const auto* table = std::get_if<TextTable>(&content_);
  return table != nullptr ? table_format_names.at(static_cast<std::size_t>(table->format())) : "npy";
}

const ColumnMap& RowFile::columns() const {
  const auto* array = std::get_if<RowArray>(&content_);
  return array != nullptr ? array->map : std::get<TextTable>(content_).columns();
}

RowFile RowFile::without_charges() const {
  RowFile file = *this;
  if (auto* array = std::get_if<RowArray>(&file.content_)) {
    array->map.drop_charges();
  } else {
    std::get<TextTable>(file.content_).drop_charges();
  }
  return file;
}

Index RowFile::likely_rows() const {
  const auto* array = std::get_if<RowArray>(&content_);
  return array != nullptr ? array->header.shape[0] : std::get<TextTable>(content_).likely_rows();
}

std::vector<double> RowFile::read(const Communicator& world) const {
  const auto* array = std::get_if<RowArray>(&content_);
  return array != nullptr ? read_array(world, *array) : read_text(world, std::get<TextTable>(content_));
}

std::vector<double> RowFile::read_array(const Communicator& world, const RowArray& array) const {
  const Index wanted = std::ssize(array.map.columns);
  const Range rows = share(array.header.shape[0], world.size(), world.rank());
  std::vector<double> values;
  world.agree([&] { values.resize(rows.size() * wanted); });
  read_columns(world, path_, array.header, rows, array.map.columns, values);
  world.agree([&] {
    const auto bad =
        std::ranges::find_if(values, [&](double value) { return !(std::abs(value) <= largest_magnitude_); });
    if (bad == values.end()) return;
    const Index row = rows.begin + (bad - values.begin()) / wanted;
    throw InputError(fmt::format("'{}' row {} (index {}): {} is {}, {}", path_.string(), row + 1, row,
                                 quantity_names[(bad - values.begin()) % wanted], *bad,
                                 std::isnan(*bad)
                                     ? "which is not a number"
                                     : fmt::format("and the limit is {:g}", largest_magnitude_)));
  });
  return values;
}

std::vector<double> RowFile::read_text(const Communicator& world, const TextTable& table) const {
  TableRows rows;
  world.agree([&] { rows = read_on_threads(table, share(table.row_bytes(), world.size(), world.rank())); });
  const Index whole_rows = std::ssize(rows.values) / std::ssize(table.columns().columns);
  const Index line = table.lines_before_rows() + world.sum_before(rows.lines) + rows.lines;
  const Index row = world.sum_before(whole_rows) + whole_rows + 1;
  world.agree([&] {
    if (!rows.fault.empty())
      throw InputError(fmt::format("'{}' line {} (row {}): {}", path_.string(), line, row, rows.fault));
  });
  table.require_whole(world.reduced(whole_rows, Reduction::sum));
  return std::move(rows.values);
}

}  // namespace roofbeam
