#include "common/io/tables/column_names.hpp"

#include <algorithm>

#include "common/base/text.hpp"

namespace roofbeam {
namespace {

constexpr std::string_view position_words =
    "pos position positions coord coords coordinate coordinates koordinate r axis cart cartesian centre "
    "center centroid";
constexpr std::string_view owner_words =
    "particle atom atomic ion point star body source src target i j in of val value";
constexpr std::string_view length_units =
    "m km cm mm um µm μm nm pm fm ft a å Å ang angstrom angstroms bohr a0 au pc kpc mpc ckpc cmpc ly h";
constexpr std::string_view charge_words = "q qi qj qp qs q0 charge charges chg chrg ladung carga carica";
constexpr std::string_view charge_units = "e c mc uc µc μc nc pc fc coulomb coulombs esu au";
constexpr std::string_view mass_words = "m mass masses masse masa massa weight weights strength";
constexpr std::string_view mass_units = "kg g u amu da au msun msol sun solar h";

bool is_in_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_in_any_case(std::string_view text, std::string_view lower) {
  return text.size() == lower.size() && std::ranges::equal(text, lower, [](char c, char wanted) {
           return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == wanted;
         });
}

/// The place of the axis's letter in x, xpos or rx. Only a suffix may be one such letter as u or p: ux is a
/// velocity.
std::optional<std::size_t> axis_letter_in(std::string_view word) {
  const auto is_axis = [](char c) { return c >= 'x' && c <= 'z'; };
  const std::string_view after = word.substr(1);
  if (is_axis(word.front()) &&
      (after.empty() || is_listed(after, "u i j c p s t 0") || is_listed(after, position_words)))
    return 0;
  if (is_axis(word.back()) && is_listed(word.substr(0, word.size() - 1), position_words))
    return word.size() - 1;
  return std::nullopt;
}

/// Whether there is a word of this kind, and all others only say whose it is or its unit.
bool is_only(const std::vector<std::string>& words, std::string_view kind, std::string_view units) {
  const auto main = std::ranges::find_if(words, [&](const auto& word) { return is_listed(word, kind); });
  return main != words.end() && std::ranges::all_of(words, [&](const std::string& word) {
           return &word == &*main || is_listed(word, owner_words) || is_listed(word, units);
         });
}

}  // namespace

bool is_listed(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (auto at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' '))
      return word.find(' ') == std::string_view::npos;
  }
  return false;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const std::size_t length = std::ranges::find_if_not(text, is_in_word) - text.begin();
    if (length > 0) words.push_back(lower_case(text.substr(0, length)));
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return words;
}

std::string without_units(std::string_view text) {
  std::string bare;
  int depth = 0;
  for (const char c : text) {
    if (c == '(' || c == '[') ++depth;
    if (depth == 0) bare += c;
    if (depth > 0 && (c == ')' || c == ']')) --depth;
  }
  return bare;
}

std::optional<AxisName> axis_named(std::string_view name) {
  std::optional<int> axis;
  std::string family;
  for (std::string& word : words_of(name)) {
    if (const auto letter = axis_letter_in(word); letter && !axis) {
      axis = word[*letter] - 'x';
      word.erase(*letter, 1);
    } else if (!is_listed(word, position_words) && !is_listed(word, owner_words) &&
               !(axis && is_listed(word, length_units))) {
      return std::nullopt;  // A unit follows the axis: a_x is an acceleration.
    }
    family += word;
  }
  if (!axis) return std::nullopt;
  return AxisName{*axis, family};
}

Strength strength_named(std::string_view name) {
  std::vector<std::string> words = words_of(name);
  const auto is_charge = [](const std::string& word) {
    return (word.ends_with("charge") || word.ends_with("charges")) && !word.starts_with("dis");
  };
  if (is_only(words, charge_words, charge_units)) return Strength::charge;
  if (is_only(words, mass_words, mass_units)) return Strength::mass;
  // What stands before the word says which charge it is, as in partial_charge_e.
  if (words.size() > 1 && is_listed(words.back(), charge_units)) words.pop_back();
  if (!words.empty() && is_charge(words.back())) return Strength::charge;
  const bool mentions_it = std::ranges::any_of(words, [&](const std::string& word) {
    return is_charge(word) || word.starts_with("charge") ||
           is_listed(word.substr(0, word.find_first_of("0123456789")), charge_words);
  });
  return mentions_it ? Strength::about_charge : Strength::none;
}

std::optional<int> quantity_named(std::string_view name) {
  if (const auto axis = axis_named(name)) return axis->axis;
  const Strength strength = strength_named(name);
  if (strength == Strength::charge || strength == Strength::mass) return charge_quantity;
  return std::nullopt;
}

bool names_other_quantity(std::string_view name) {
  return is_listed(
      lower_case(name),
      "id idx index type element species symbol label radius diameter r theta phi ra dec lon lat "
      "longitude latitude vx vy vz fx fy fz");
}

bool is_placeholder(std::string_view name, Index place) {
  std::string joined;
  for (const std::string& word : words_of(name)) joined += word;
  const std::string stem = joined.substr(0, joined.find_last_not_of("0123456789") + 1);
  if (stem.size() < joined.size())
    return stem.empty() ||
           is_listed(stem, "c col column f field v var x pos position points coord coords coordinates r");
  return joined == std::string(1, static_cast<char>('a' + place % 26)) ||
         (place == charge_quantity && is_listed(joined, "value values val data w")) ||
         (place == 2 && is_listed(joined, "height altitude elevation depth")) ||
         (place < charge_quantity && is_listed(joined, "pos position coord coords"));
}

bool is_prose(std::string_view word) {
  return is_listed(lower_case(word),
                   "the an and of in on for from by with to is are then coordinates positions columns fields "
                   "format variables");
}

/// It is called for every row that has a label, so it copies nothing.
bool labels_summary(std::string_view label, bool in_first_column) {
  static constexpr auto sums = std::to_array<std::string_view>(
      {"total", "totals", "subtotal", "sum", "sums", "mean", "average", "avg", "median", "summe", "gesamt",
       "mittelwert", "somme", "moyenne", "totale", "suma", "Σ", "∑"});
  // These may well be notes on a particle, in another column.
  static constexpr auto statistics = std::to_array<std::string_view>(
      {"min", "max", "minimum", "maximum", "std", "stdev", "count", "net", "all", "overall"});
  // Such as an element's symbol, in each of a million rows.
  if (label.size() < 3 && label != "Σ") return false;
  const std::string_view first = label.substr(0, std::ranges::find_if_not(label, is_in_word) - label.begin());
  const std::string_view rest = trim(label.substr(first.size()));
  const auto is_first = [&](std::string_view word) { return is_in_any_case(first, word); };
  const bool is_alone = rest.empty() || rest.find_first_of(":=([") == 0;
  if (std::ranges::any_of(sums, is_first)) return is_alone || (in_first_column && label[first.size()] == ' ');
  if (is_alone) return in_first_column && std::ranges::any_of(statistics, is_first);
  return is_in_any_case(rest, "total") || is_in_any_case(label, "net charge");
}

}  // namespace roofbeam
