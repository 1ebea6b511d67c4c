#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <filesystem>
#include <set>

#include "common/base/text.hpp"
#include "miniapps/ci/problem/angular.hpp"
#include "miniapps/ci/problem/input/files.hpp"
#include "miniapps/ci/problem/input/number_lines.hpp"

namespace roofbeam::ci {
namespace {

/// The count that imsrg++ writes, whatever follows. NuShell reads to the end of the file.
constexpr int open_count = 999;

struct Entry {
  Element element;
  int t;
  double value;
  Index line;
};

/// The header's length depends on the form, which only the entries may show. So all is read first.
class IntFile {
 public:
  IntFile(const std::string& path, const Space& space, const IntChoices& choices)
      : path_(path), lines_(path), space_(space), choices_(choices) {
    read_header();
    read_entries();
    form_ = find_form();
  }

  Hamiltonian hamiltonian(const std::array<int, 2>& valence) {
    Hamiltonian hamiltonian{.space = space_, .form = name_of(form_, int_form_names)};
    const double factor = read_energies_and_scaling(valence, hamiltonian);
    for (const auto& [key, value] : distinct_elements()) {
      const auto& [element, t] = key;
      if (form_ == IntForm::iso) {
        hamiltonian.interaction.add_with_isospin(space_, element, t, factor * value);
      } else {
        hamiltonian.interaction.two_body[element] += factor * value * normalisation(element);
      }
    }
    read_extra_one_body(hamiltonian.interaction);
    return hamiltonian;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError(fmt::format("'{}' {}", path_, reason));
  }

  bool is_on_entry() const {
    for (std::size_t field = 0; field < 6 && lines_.numbers().size() >= 7; ++field) {
      if (!lines_.is_written_whole(field) || lines_.numbers()[field] < (field < 4 ? 1 : 0)) return false;
    }
    return lines_.numbers().size() >= 7;
  }

  void read_header() {
    lines_.require(1, "the header");
    header_line_ = lines_.line_number();
    const bool has_count = lines_.is_written_whole(0);
    if (has_count) count_ = std::abs(lines_.integer(0, -INT_MAX, INT_MAX, "the number of elements"));
    promises_scaling_ = has_count && lines_.numbers()[0] < 0;
    has_open_count_ = count_ == open_count;
    if (has_open_count_) count_ = 0;
    do {
      lines_.require(1, "the header");
      header_.insert(header_.end(), lines_.numbers().begin(), lines_.numbers().end());
      lines_.next();
    } while (!lines_.at_end() && !is_on_entry() && std::ssize(header_) <= space_.size() + 4);
    if (has_count) header_.erase(header_.begin());
  }

  void read_entries() {
    for (int i = 0; count_ == 0 ? lines_.numbers().size() > 1 : i < count_; ++i, lines_.next()) {
      lines_.require(
          7, fmt::format("two-body element {}{}", i + 1, count_ == 0 ? "" : fmt::format(" of {}", count_)));
      const auto orbit = [&](std::size_t field) {
        return lines_.integer(field, 1, space_.size(), "an orbit") - 1;
      };
      entries_.push_back(
          {{orbit(0), orbit(1), orbit(2), orbit(3), lines_.integer(4, 0, highest_twice_j, "J")},
           lines_.integer(5, 0, 1, "T"),
           lines_.numbers()[6],
           lines_.line_number()});
    }
    if (count_ == 0 && !lines_.at_end()) lines_.require(1, "the two-body elements");
    if (lines_.numbers().size() > 1)
      lines_.refuse(fmt::format("there are more two-body elements than the {} declared", count_));
  }

  bool is_mixed(const Element& element) const {
    return space_.orbits[element.a].species != space_.orbits[element.b].species;
  }
  bool is_one_orbit(int a, int b) const { return space_.orbits[a].has_numbers_of(space_.orbits[b]); }

  /// What turns a value in isospin form into its part of a proton-neutron element.
  double normalisation(const Element& element) const {
    if (form_ != IntForm::upn || !is_mixed(element)) return 1;
    return std::sqrt((is_one_orbit(element.a, element.b) ? 2 : 1) *
                     (is_one_orbit(element.c, element.d) ? 2 : 1)) /
           2;
  }

  IntForm find_form() const {
    if (choices_.form) return *choices_.form;
    for (const IntForm form : {IntForm::iso, IntForm::xpn, IntForm::upn}) {
      const std::string_view tag = lines_.first_line();
      if (tag.find_first_of("!#") == 0 && trim(tag.substr(1)) == name_of(form, int_form_names)) return form;
    }
    if (space_.is_symmetric() && !labels_neutrons()) return form_without_neutrons();
    return is_from_imsrg() ? IntForm::upn : form_of_mixed_elements();
  }

  bool labels_neutrons() const {
    return std::ranges::any_of(entries_, [&](const Entry& entry) {
      const auto& [a, b, c, d, j] = entry.element;
      return std::max({a, b, c, d}) >= space_.count(proton);
    });
  }

  bool header_fits(Index energies) const {
    return std::ssize(header_) == energies || std::ssize(header_) == energies + 3;
  }

  /// The isospin form, or a force among protons alone.
  IntForm form_without_neutrons() const {
    if (!header_fits(space_.size()) || std::ranges::count(entries_, 0, &Entry::t) > 0) return IntForm::iso;
    if (!header_fits(space_.count(proton))) return IntForm::xpn;
    // With three orbits, the header's last three numbers are a mass scaling or the neutrons' energies.
    const double core = header_[3];
    const double reference = header_[4];
    const bool may_scale = core == std::round(core) && reference == std::round(reference) && core >= 0 &&
                           reference > 0 && std::abs(header_[5]) <= 1;
    if (space_.listing == Listing::by_species) {
      if (!may_scale) return IntForm::xpn;
      if (!space_.knows_shells || core == space_.mass_number({})) return IntForm::iso;
    } else if (may_scale || space_.listing == Listing::by_isospin ||
               (promises_scaling_ && !has_open_count_)) {
      return IntForm::iso;
    }
    refuse(
        "may be in isospin form, or hold a force among protons alone. Say which with the option "
        "--form iso or --form xpn");
  }

  /// imsrg++ names itself, and gives each proton-neutron element the one T that makes J + T odd.
  bool is_from_imsrg() const {
    const auto says = [title = lines_.title()](std::string_view words) {
      return title.find(words) != std::string::npos;
    };
    return says(has_open_count_ ? "imsrg" : "generated by imsrg") && !says("xpn") &&
           std::ranges::all_of(entries_, [&](const Entry& entry) {
             return !is_mixed(entry.element) || (entry.element.j + entry.t) % 2 == 1;
           });
  }

  IntForm form_of_mixed_elements() const {
    std::array<std::set<Element>, 2> by_isospin;
    bool forms_differ = false;
    bool has_impossible_isospin = false;
    for (const auto& [element, t, value, line] : entries_) {
      if (!is_mixed(element)) continue;
      by_isospin[t].insert(standard_form(space_, element).element);
      if (by_isospin[1 - t].contains(standard_form(space_, element).element)) return IntForm::upn;
      const bool in_bra = is_one_orbit(element.a, element.b);
      const bool in_ket = is_one_orbit(element.c, element.d);
      forms_differ = forms_differ || !in_bra || !in_ket;
      if ((in_bra || in_ket) && (element.j + t) % 2 == 0 && value != 0) has_impossible_isospin = true;
    }
    const bool ignores_isospin = has_impossible_isospin && (by_isospin[0].empty() || by_isospin[1].empty());
    if (!forms_differ || ignores_isospin) return IntForm::xpn;
    refuse(
        "may hold its proton-neutron elements normalised or by isospin. Say which with the option "
        "--form xpn or --form upn");
  }

  /// Returns the factor of the two-body elements.
  double read_energies_and_scaling(const std::array<int, 2>& valence, Hamiltonian& hamiltonian) const {
    if (form_ == IntForm::iso && !space_.is_symmetric())
      refuse("is in isospin form, which needs the same orbits for protons and neutrons");
    const Index protons = space_.count(proton);
    const bool leaves_out_neutrons = protons > 0 && valence[neutron] == 0 && !labels_neutrons() &&
                                     header_fits(protons) && !header_fits(space_.size());
    const Index energies = form_ == IntForm::iso || leaves_out_neutrons ? protons : space_.size();
    const bool has_scaling = std::ssize(header_) == energies + 3;
    if (!header_fits(energies)) {
      lines_.refuse_at(
          header_line_,
          fmt::format("the header has {} numbers after the count, and these orbits in {} form need {}, or {} "
                      "with a mass scaling. Do the two files belong together?",
                      header_.size(), hamiltonian.form, energies, energies + 3));
    }
    for (int a = 0; a < space_.size(); ++a) hamiltonian.interaction.one_body[{a, a}] = header_[a % energies];
    if (promises_scaling_ && !has_scaling && !choices_.mass_scaling)
      lines_.refuse_at(header_line_,
                       "a negative count promises a mass scaling, and there is none: give --mass-scaling");
    std::array<double, 3> scaling{};
    if (has_scaling) std::copy_n(header_.end() - 3, 3, scaling.begin());
    const auto [core, reference, power] = choices_.mass_scaling.value_or(scaling);
    if (reference != 0) hamiltonian.scaling_core = core;
    if (reference == 0 || power == 0) return 1;
    if (core < 0 || reference < 0 || std::abs(power) > 10)
      lines_.refuse_at(header_line_,
                       fmt::format("{}, {} and {} are no mass scaling. Do the two files belong together?",
                                   core, reference, power));
    const double mass = std::max(1.0, core + valence[proton] + valence[neutron]);
    const double factor = std::pow(reference / mass, power);
    hamiltonian.scaling = fmt::format("({}/{})^{} = {:.6f}", reference, mass, power, factor);
    return factor;
  }

  std::string labels_given() const {
    constexpr int most_shown = 12;
    const int count = form_ == IntForm::iso ? space_.count(proton) : space_.size();
    std::vector<std::string> labels(std::min(count, most_shown));
    for (std::size_t a = 0; a < labels.size(); ++a)
      labels[a] = fmt::format("{} = {}", a + 1, space_.orbits[a].name());
    return fmt::format("{}{}", fmt::join(labels, ", "), count > most_shown ? ", ..." : "");
  }

  /// False for a zero that stands for an element which cannot exist.
  bool is_possible(const Entry& entry, int swaps_as) const {
    const auto& [a, b, c, d, j] = entry.element;
    std::optional<std::string> objection = objection_to(space_, entry.element, swaps_as);
    if (form_ == IntForm::iso && std::max({a, b, c, d}) >= space_.count(proton))
      objection = "the isospin form has no such orbit";
    if (form_ != IntForm::iso && !is_mixed(entry.element) && entry.t == 0)
      objection = "two like nucleons have T = 1";
    if (objection && entry.value != 0)
      lines_.refuse_at(entry.line,
                       fmt::format("there is no such element: {}. The file's orbits may be in another order "
                                   "than those given ({}): list them in its order in a .sps or .sp file. Or "
                                   "do the two not belong together?",
                                   *objection, labels_given()));
    return !objection;
  }

  std::map<std::pair<Element, int>, double> distinct_elements() const {
    std::map<std::pair<Element, int>, double> values;
    for (const Entry& entry : entries_) {
      const int swaps_as = form_ == IntForm::iso ? entry.t : 1;
      if (!is_possible(entry, swaps_as)) continue;
      const auto [standard, sign] = standard_form(space_, entry.element, swaps_as);
      const double value = sign * entry.value;
      const auto [found, is_new] = values.try_emplace({standard, form_ == IntForm::xpn ? 1 : entry.t}, value);
      // NuShell lists the exchange of a proton and a neutron in both triangles.
      const bool is_exchange =
          is_mixed(standard) && is_one_orbit(standard.a, standard.d) && is_one_orbit(standard.b, standard.c);
      if (is_new || (form_ == IntForm::upn && is_exchange && found->second == value)) continue;
      if (!choices_.duplicates) {
        lines_.refuse_at(entry.line,
                         "this element is listed twice, which codes read differently: give --duplicates=add, "
                         "as BIGSTICK does, or --duplicates=replace");
      }
      found->second = value + (choices_.duplicates == Duplicates::add ? found->second : 0);
    }
    return values;
  }

  void read_extra_one_body(Interaction& interaction) {
    if (lines_.numbers().empty()) return;
    const int count = lines_.integer(0, 0, INT_MAX, "the number of further one-body elements");
    const int labels = form_ == IntForm::iso ? space_.count(proton) : space_.size();
    for (int i = 0; i < count; ++i) {
      lines_.next();
      lines_.require(3, fmt::format("one-body element {} of {}", i + 1, count));
      const int a = lines_.integer(0, 1, labels, "an orbit") - 1;
      const int b = lines_.integer(1, 1, labels, "an orbit") - 1;
      if (!space_.orbits[a].mixes_with(space_.orbits[b]))
        lines_.refuse("a one-body element must keep l, j and the species");
      for (int shift = 0; shift < space_.size(); shift += labels)
        interaction.one_body[{std::min(a, b) + shift, std::max(a, b) + shift}] += lines_.numbers()[2];
    }
  }

  const std::string& path_;
  NumberLines lines_;
  const Space& space_;
  const IntChoices& choices_;
  Index header_line_ = 0;
  int count_ = 0;  ///< Zero for all that there are.
  bool has_open_count_ = false;
  bool promises_scaling_ = false;
  std::vector<double> header_;
  std::vector<Entry> entries_;
  IntForm form_ = IntForm::iso;
};

}  // namespace

Hamiltonian read_int(const std::string& path, const Space& space, const std::array<int, 2>& valence,
                     const IntChoices& choices) {
  const std::string part = lower_case(std::filesystem::path(path).stem().extension().string());
  const std::set<std::string_view> parts{".pp", ".nn", ".pn", ".isov", ".isot", ".coul"};
  if (parts.contains(part) && !choices.form) {
    throw InputError(fmt::format(
        "'{}' is, by the {} in its name, only a part of a Hamiltonian to BIGSTICK. Give the option --form "
        "to read it as a whole one",
        path, part));
  }
  require_valid(space);
  return IntFile(path, space, choices).hamiltonian(valence);
}

}  // namespace roofbeam::ci
