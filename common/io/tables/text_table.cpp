#include "common/io/tables/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "common/base/text.hpp"
#include "common/io/files.hpp"
#include "common/io/tables/column_names.hpp"
#include "common/io/tables/extended_xyz.hpp"
#include "common/io/tables/lammps_dump.hpp"
#include "common/io/tables/plain_table.hpp"
#include "common/io/tables/pqr.hpp"

namespace roofbeam {
namespace {

constexpr Index head_bytes = 1 << 20;
constexpr std::string_view second_frame =
    "a second frame starts here; save the one that you want in a file of its own";

void read_bytes(const std::filesystem::path& path, Range bytes, std::string& text) {
  std::ifstream file(path, std::ios::binary);
  text.resize(bytes.size());
  if (!file.seekg(bytes.begin).read(text.data(), bytes.size()))
    throw InputError(fmt::format("cannot read '{}'", path.string()));
}

void place_in_box(const SimulationBox& box, std::span<double, 3> position) {
  std::array<double, 3> placed = box.origin;
  for (int edge = 0; edge < 3; ++edge) {
    for (int axis = 0; axis < 3; ++axis) placed[axis] += position[edge] * box.edges[edge][axis];
  }
  std::ranges::copy(placed, position.begin());
}

}  // namespace

struct TextTable::Reading {
  TableRows& rows;
  std::string& block;
  std::vector<std::string_view> fields;
  bool frame_has_ended = false;
};

std::string TextTable::about_file(std::string_view words) const {
  return fmt::format("'{}' {}", path_.string(), words);
}

TextTable::TextTable(std::filesystem::path path, const WantedColumns& wanted)
    : path_(std::move(path)), largest_magnitude_(wanted.largest_magnitude) {
  require_readable(path_);
  const auto size = static_cast<Index>(std::filesystem::file_size(path_));
  std::string head;
  read_bytes(path_, {0, std::min(size, head_bytes)}, head);
  if (head.find('\0') != std::string::npos)
    throw InputError(about_file("is neither a .npy array nor a table in UTF-8 text"));
  std::string_view rest = head;
  if (size > head_bytes) rest = rest.substr(0, rest.find_last_of("\r\n") + 1);
  const Index sampled_end = std::ssize(rest);
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!rest.empty()) lines.push_back(take_line(rest));

  try {
    find_layout(lines, wanted, size <= head_bytes);
  } catch (const UnclearColumns& error) {
    throw UnclearColumns(about_file(error.what()));
  } catch (const InputError& error) {
    throw InputError(about_file(error.what()));
  }
  row_bytes_ = {lines[lines_before_rows()].data() - head.data(), size};
  const double sampled = real(sampled_end - row_bytes_.begin) / real(row_bytes_.size());
  likely_rows_ = std::llround(real(rows_among(TextLines(lines).subspan(lines_before_rows()))) / sampled);
  // A count that the file cannot hold is refused when it is read.
  if (layout_.stated_rows && *layout_.stated_rows < size) likely_rows_ = *layout_.stated_rows;
  likely_rows_ = std::max<Index>(1, likely_rows_);
}

void TextTable::find_layout(TextLines lines, const WantedColumns& wanted, bool is_whole_file) {
  std::optional<TableLayout> layout = lammps_layout(lines);
  if (!layout) layout = extended_xyz_layout(lines);
  if (!layout) layout = pqr_layout(lines, lower_case(path_.extension().string()) == ".pqr");
  if (!layout) layout = plain_layout(lines, wanted);
  if (!layout || layout->lines_before_rows >= std::ssize(lines))
    throw InputError(fmt::format("has no row of numbers{}", is_whole_file ? "" : " in its first megabyte"));
  if (layout->stated_rows == 0) throw InputError("starts with a frame of no atoms");
  layout_ = *layout;
  map_ = choose_columns(layout_.columns, wanted);
  last_wanted_ = std::ranges::max(map_.columns);
  box_ = box_of_fractions(layout_, map_);
}

Index TextTable::rows_among(TextLines lines) const {
  std::vector<std::string_view> fields;
  return std::ranges::count_if(lines, [&](std::string_view line) {
    if (has_atom_records()) return pqr_record(line) == PqrRecord::atom;
    split_fields(line, layout_.separator, fields);
    return !fields.empty();
  });
}

void TextTable::require_whole(Index rows) const {
  if (layout_.stated_rows.value_or(rows) != rows) {
    throw InputError(about_file(fmt::format(
        "says at its top that it has {} particles, but has {}{}", layout_.stated_rows.value_or(rows), rows,
        format() == TableFormat::table ? ". If that number is a title, put # before it" : "")));
  }
  if (rows == 0) throw InputError(about_file("has no row of numbers"));
}

/// Further columns may be empty, where a separator shows which.
bool TextTable::fits(const std::vector<std::string_view>& fields) const {
  return std::ssize(fields) <= map_.file_columns &&
         std::ssize(fields) > (layout_.separator == ' ' ? map_.file_columns - 1 : last_wanted_);
}

std::string TextTable::split_row(std::string_view line, Reading& reading) const {
  std::vector<std::string_view>& fields = reading.fields;
  const char separator = layout_.separator;
  split_fields(line, separator, fields);
  // Rows that were typed mix tabs with blanks.
  if (separator == '\t' && (!fits(fields) || line.find(' ') != std::string_view::npos)) {
    split_fields(line, ' ', fields);
    if (std::ssize(fields) != map_.file_columns) split_fields(line, separator, fields);
  }
  if (fits(fields)) return fault_of_label(fields);
  if (fields.empty()) {
    const bool may_be_label =
        layout_.starts_with_text && line.starts_with('#') && field_count(line.substr(1, 1));
    if (!may_be_label || !fits(fields_of(line, separator, Hash::is_text))) return {};
    return fmt::format("'{}' may be a comment or a particle. Put a blank after the #, or quote the label",
                       excerpt_of(line));
  }
  if (format() == TableFormat::lammps ? starts_lammps_item(line)
                                      : layout_.stated_rows && leading_count({&line, 1}, separator))
    return std::string(second_frame);
  const std::size_t count = fields.size();
  split_fields(line, separator, fields, Hash::is_text);
  if (fits(fields)) return fault_of_label(fields);
  return fmt::format("'{}' has {} values, where the table has {} columns", excerpt_of(line), count,
                     map_.file_columns);
}

std::string TextTable::split_atom(std::string_view line, Reading& reading) const {
  reading.fields.clear();
  const PqrRecord record = pqr_record(line);
  if (record == PqrRecord::unknown) return fmt::format("'{}' is no record of a PQR file", excerpt_of(line));
  if (record == PqrRecord::frame_end) reading.frame_has_ended = true;
  if (record != PqrRecord::atom) return {};
  if (reading.frame_has_ended) return std::string(second_frame);
  if (split_pqr_atom(line, map_.file_columns, reading.fields)) return {};
  return "the atom does not end in five numbers: x, y, z, a charge and a radius";
}

std::string TextTable::fault_of_label(const std::vector<std::string_view>& fields) const {
  if (layout_.columns.is_molecular || fields.size() == map_.columns.size()) return {};
  const auto label = std::ranges::find_if(fields, [](std::string_view field) {
    return !field.empty() && static_cast<unsigned char>(field.front()) >= 'A';
  });
  if (label == fields.end() || !labels_summary(*label, label == fields.begin())) return {};
  return fmt::format(
      "'{}' seems to sum up other rows. Put # before the line, or rename it if it is a particle",
      excerpt_of(*label));
}

std::string TextTable::take_values(Reading& reading) const {
  std::vector<double>& values = reading.rows.values;
  for (std::size_t quantity = 0; quantity < map_.columns.size(); ++quantity) {
    const std::string_view field = reading.fields[map_.columns[quantity]];
    const std::optional<double> value = field_number(field, layout_.decimal_mark);
    if (value && std::abs(*value) <= largest_magnitude_) {
      values.push_back(*value);
      continue;
    }
    const std::string start = fmt::format("{} is '{}'", quantity_names[quantity], excerpt_of(field));
    if (!value && is_number_field(field)) return start + ", but numbers above it have another decimal mark";
    if (!value || std::isnan(*value)) return start + ", which is not a number";
    return fmt::format("{}, and the limit is {:g}", start, largest_magnitude_);
  }
  if (!box_) return {};
  const std::span position = std::span(values).last(map_.columns.size()).first<3>();
  place_in_box(*box_, position);
  if (std::ranges::all_of(position, [&](double value) { return std::abs(value) <= largest_magnitude_; }))
    return {};
  values.pop_back();  // It is no whole row.
  return fmt::format("its place in the box is beyond the limit of {:g}", largest_magnitude_);
}

void TextTable::read_lines(Range bytes, Reading& reading) const {
  TableRows& rows = reading.rows;
  // A block has the lines that start in it. It looks one byte back, to see whether one starts at its first.
  for (Index first = bytes.begin; first < bytes.end && rows.fault.empty(); first += head_bytes) {
    const Index from = std::max(row_bytes_.begin, first - 1);
    const Index end = std::min(bytes.end, first + head_bytes);
    read_bytes(path_, {from, std::min(row_bytes_.end, end + longest_table_line + 2)}, reading.block);
    const std::string_view block = reading.block;
    std::string_view rest = block;
    if (from < first) take_line(rest);
    while (!rest.empty() && from + (rest.data() - block.data()) < end && rows.fault.empty()) {
      ++rows.lines;
      const std::string_view line = take_line(rest);
      if (std::ssize(line) > longest_table_line) {
        rows.fault = fmt::format("it is longer than the limit of {} bytes", longest_table_line);
        return;
      }
      rows.fault = has_atom_records() ? split_atom(line, reading) : split_row(line, reading);
      if (rows.fault.empty() && !reading.fields.empty()) rows.fault = take_values(reading);
    }
  }
}

void TextTable::read(Range bytes, TableRows& rows, std::string& room) const {
  rows.values.clear();
  rows.lines = 0;
  rows.fault.clear();
  Reading reading{rows, room};
  read_lines(bytes, reading);
  // Later parts cannot know that the frame has ended, so this one looks for atoms in them.
  if (reading.frame_has_ended && rows.fault.empty()) {
    const Index own_lines = rows.lines;
    read_lines({bytes.end, row_bytes_.end}, reading);
    if (rows.fault.empty()) rows.lines = own_lines;
  }
}

}  // namespace roofbeam
