#pragma once

// Particles in a text file: a table, XYZ, extended XYZ, PQR or a LAMMPS dump. Errors are InputError.

#include <filesystem>

#include "common/io/tables/table_layout.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam {

struct TableRows {
  std::vector<double> values;  ///< Of the wanted columns, row after row.
  Index lines = 0;
  /// What is wrong with the last of those lines, if anything. Reading stopped there.
  std::string fault;
};

class TextTable {
 public:
  /// Finds the format and the columns from the file's start.
  TextTable(std::filesystem::path path, const WantedColumns& wanted);

  TableFormat format() const { return layout_.format; }
  const ColumnMap& columns() const { return map_; }
  void drop_charges() { map_.drop_charges(); }
  /// Exact for a file of up to a megabyte or one that states it, and else from its start and its length.
  Index likely_rows() const { return likely_rows_; }
  Index lines_before_rows() const { return layout_.lines_before_rows; }
  /// The bytes of the file from its first row on.
  Range row_bytes() const { return row_bytes_; }
  /// Sets `rows` to those that start in some of those bytes. Threads may read at once, and each saves time by
  /// passing the same `rows` and `room` again.
  void read(Range bytes, TableRows& rows, std::string& room) const;
  /// Given the rows of all parts, refuses a file that says it has more or fewer.
  void require_whole(Index rows) const;

 private:
  struct Reading;

  void find_layout(TextLines lines, const WantedColumns& wanted, bool is_whole_file);
  Index rows_among(TextLines lines) const;
  /// Of the lines that start in these bytes, until one has a fault.
  void read_lines(Range bytes, Reading& reading) const;
  /// These return what is wrong with the line, if anything. One that is no row gives no fields.
  std::string split_row(std::string_view line, Reading& reading) const;
  std::string split_atom(std::string_view line, Reading& reading) const;
  std::string fault_of_label(const std::vector<std::string_view>& fields) const;
  std::string take_values(Reading& reading) const;
  bool fits(const std::vector<std::string_view>& fields) const;
  bool has_atom_records() const { return format() == TableFormat::pqr || format() == TableFormat::pdb; }
  std::string about_file(std::string_view words) const;

  std::filesystem::path path_;
  double largest_magnitude_;
  TableLayout layout_;
  ColumnMap map_;
  Index last_wanted_ = 0;
  std::optional<SimulationBox> box_;  ///< If the coordinates are fractions of it.
  Range row_bytes_;
  Index likely_rows_ = 0;
};

}  // namespace roofbeam
