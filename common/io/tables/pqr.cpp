#include "common/io/tables/pqr.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/io/tables/column_names.hpp"
#include "common/io/tables/table_header.hpp"

namespace roofbeam {
namespace {

constexpr Index atom_numbers = 5;
constexpr std::size_t coordinates_start = 30;
using AtomNumbers = std::array<std::string_view, atom_numbers>;

bool are_numbers(const AtomNumbers& fields) {
  return std::ranges::all_of(fields, [](auto field) { return field_number(field, '.').has_value(); });
}

/// The occupancy and the B factor have two decimals each, at fixed places.
bool has_pdb_widths(std::string_view line) {
  return line.size() >= 66 && (line.size() == 66 || line[66] == ' ') &&
         std::ranges::all_of(std::array{34, 42, 50, 57, 63}, [&](int at) { return line[at] == '.'; });
}

/// Where blanks part all fields. The chain may be missing, and an element may follow.
std::optional<AtomNumbers> numbers_between_blanks(std::span<const std::string_view> words) {
  while (!words.empty() && !field_number(words.back(), '.') && words.back().size() <= 4)
    words = words.first(words.size() - 1);
  const auto has_point = [](std::string_view word) {
    return word.find('.') != std::string_view::npos && word.find_first_of("+-.0123456789") == 0;
  };
  const Index first =
      std::min(std::ssize(words) - atom_numbers, std::ranges::find_if(words, has_point) - words.begin());
  if (first < 3) return std::nullopt;
  // In a line that was cut short, this would be the residue's number.
  if (!has_point(words[first]) && (first < 5 || !field_number(words[first - 1], '.'))) return std::nullopt;
  AtomNumbers numbers;
  std::ranges::copy(words.subspan(first, atom_numbers), numbers.begin());
  return are_numbers(numbers) ? std::optional(numbers) : std::nullopt;
}

/// Where wide numbers run together.
std::optional<AtomNumbers> numbers_at_fixed_places(std::string_view line) {
  if (line.size() < 63 || line[coordinates_start - 1] != ' ') return std::nullopt;
  const auto cut = [&](std::size_t start, std::size_t width) { return trim(line.substr(start, width)); };
  const std::vector<std::string_view> rest = fields_of(line.substr(54), ' ');
  AtomNumbers numbers{cut(coordinates_start, 8), cut(38, 8), cut(46, 8), cut(54, 8), cut(62, 8)};
  if (std::any_of(numbers.begin(), numbers.begin() + 3,
                  [](auto field) { return field.find('.') == std::string_view::npos; }))
    return std::nullopt;
  if (has_pdb_widths(line)) {
    numbers[3] = cut(54, 6);
    numbers[4] = cut(60, 6);
  } else if (rest.size() >= 2 && field_number(rest[0], '.')) {
    if (rest[0].find('.') == std::string_view::npos) return std::nullopt;  // It is the end of z.
    numbers[3] = rest[0];
    numbers[4] = rest[1];
  } else if (line[57] != '.') {
    return std::nullopt;
  }
  return are_numbers(numbers) ? std::optional(numbers) : std::nullopt;
}

/// As a reader counts them in this line.
Index labels_before(std::string_view line, std::string_view x) {
  return std::ssize(fields_of(line.substr(0, x.data() - line.data()), ' ', Hash::is_text));
}

}  // namespace

PqrRecord pqr_record(std::string_view line) {
  if (line.starts_with("ATOM ")) return PqrRecord::atom;  // As nearly all are.
  line = trim(line);
  const std::string_view name = line.substr(0, line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
  if (name == "ATOM" || name.starts_with("HETATM")) return PqrRecord::atom;
  if (is_listed(name, "END ENDMDL MODEL")) return PqrRecord::frame_end;
  const bool is_known =
      is_listed(name,
                "REMARK TER CONECT MASTER ANISOU SIGATM SIGUIJ CRYST ORIGX SCALE MTRIX HEADER "
                "TITLE COMPND SOURCE KEYWDS EXPDTA AUTHOR REVDAT JRNL DBREF SEQADV SEQRES "
                "MODRES HET HETNAM HETSYN FORMUL HELIX SHEET SSBOND LINK CISPEP SITE");
  return is_known || line.empty() || is_comment_line(line) ? PqrRecord::other : PqrRecord::unknown;
}

bool split_pqr_atom(std::string_view line, Index count, std::vector<std::string_view>& fields) {
  split_fields(line, ' ', fields, Hash::is_text);
  std::optional<AtomNumbers> numbers = numbers_between_blanks(fields);
  if (!numbers) numbers = numbers_at_fixed_places(line);
  if (!numbers) return false;
  fields.assign(count, {});
  std::ranges::copy(*numbers, fields.end() - atom_numbers);
  return true;
}

std::optional<TableLayout> pqr_layout(TextLines lines, bool is_named_pqr) {
  std::vector<std::string_view> fields;
  const auto atom = std::ranges::find_if(lines, [&](std::string_view line) {
    return (trim(line).starts_with("ATOM") || trim(line).starts_with("HETATM")) &&
           split_pqr_atom(line, atom_numbers, fields);
  });
  if (atom == lines.end()) return std::nullopt;
  const auto is_header = [](std::string_view line) {
    return pqr_record(line) != PqrRecord::other && !quantities_mentioned(line).empty();
  };
  if (std::any_of(lines.begin(), atom, is_header)) return std::nullopt;
  // A damaged atom is no title.
  const auto first = std::find_if(lines.begin(), atom, [](std::string_view line) {
    return pqr_record(line) == PqrRecord::atom ||
           (pqr_record(line) == PqrRecord::unknown &&
            std::ranges::count_if(fields_of(line, ' '), is_number_field) >= atom_numbers);
  });
  const bool is_pdb = !is_named_pqr && has_pdb_widths(*atom);
  const Index x = labels_before(*atom, fields.front());
  FileColumns columns{.count = x + atom_numbers,
                      .names = std::vector<std::string>(x),
                      .positions = {{x, x + 1, x + 2}},
                      .is_molecular = true};
  columns.names.insert(columns.names.end(),
                       {"x", "y", "z", is_pdb ? "occupancy" : "charge", is_pdb ? "b_factor" : "radius"});
  if (is_pdb)
    columns.doubt = "is a PDB file, which has an occupancy and a b_factor where PQR has charges and radii";
  return TableLayout{.format = is_pdb ? TableFormat::pdb : TableFormat::pqr,
                     .columns = columns,
                     .lines_before_rows = first - lines.begin()};
}

}  // namespace roofbeam
