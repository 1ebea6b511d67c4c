#include "miniapps/ci/options.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/or_null.hpp"
#include "miniapps/ci/plan/basis.hpp"
#include "miniapps/ci/plan/structure.hpp"
#include "miniapps/ci/problem/nuclide.hpp"
#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

constexpr int highest_shell = 15;
constexpr int most_nucleons = 200;
constexpr double usual_lawson = 10;
constexpr std::string_view default_space = "sd";
constexpr std::array<int, 2> default_valence{4, 4};
/// Pairs of orbits in a built-in space. Its elements grow with their square.
constexpr Index most_built_in_pairs = 12'000;

Space parse_space(const std::string& text) {
  constexpr std::array<std::string_view, 5> shells{"s", "p", "sd", "pf", "sdg"};
  const auto shell = [&](const std::string& part) {
    const auto* const named = std::ranges::find(shells, lower_case(trim(part)));
    if (named != shells.end()) return to_int(named - shells.begin());
    if (part.find_first_not_of(" 0123456789") != std::string::npos || trim(part).empty())
      throw InputError(
          fmt::format("'{}' is not p, sd, pf, sdg or a range of oscillator shells, such as 0-5", text));
    return to_int(parse_integer(part, 0, highest_shell));
  };
  const std::size_t dash = text.find('-');
  const int lowest = shell(text.substr(0, dash));
  const int highest = dash == std::string::npos ? lowest : shell(text.substr(dash + 1));
  if (highest < lowest) throw InputError(fmt::format("'{}' must name the lower shell first", text));
  return oscillator_shells(lowest, highest);
}

int parse_parity(const std::string& text) {
  constexpr std::array<std::string_view, 6> names{"+", "-", "+1", "-1", "even", "odd"};
  return trim(text) == "1" ? 0 : to_int(parse_name(text, names) % 2);
}

std::array<double, 3> parse_mass_scaling(const std::string& text) {
  if (lower_case(text) == "none") return {};
  const std::vector<std::string> items = split_list(text);
  if (items.size() != 3) throw InputError(fmt::format("'{}' is neither CORE,A0,X nor none", text));
  return {parse_real(items[0], 0, 1000), parse_real(items[1], 1, 1000), parse_real(items[2], -10, 10)};
}

Interaction interaction_from_formula(const Space& space, const Nucleus& nucleus, const ForceChoice& force,
                                     bool is_dry_run) {
  const Truncation truncation(space, nucleus);
  Index pairs = 0;
  for (int a = 0; a < space.size(); ++a) {
    for (int b = a; b < space.size(); ++b) pairs += truncation.may_hold_pair(a, b) ? 1 : 0;
  }
  if (pairs > most_built_in_pairs)
    throw InputError(fmt::format(
        "this space has {} pairs of orbits, and the limit is {}. Truncate further with --max-excitation",
        pairs, most_built_in_pairs));
  if (is_dry_run) return built_in_interaction(space, force, [](int, int) { return false; });
  // The elements of so many pairs take minutes to make, so the limits of the basis are checked first.
  if (!nucleus.max_excitation && pairs > most_built_in_pairs / 4 && has_states(space, nucleus))
      [[maybe_unused]]
    const Structure within_limits(space, nucleus);
  return built_in_interaction(space, force, [&](int a, int b) { return truncation.may_hold_pair(a, b); });
}

Index count_built_in_elements(const Space& space, const Nucleus& nucleus, Force force, double lawson) {
  const Truncation truncation(space, nucleus);
  const CoupledFilter is_held =
      pairs_in_force(space, force, [&](int a, int b) { return truncation.may_hold_pair(a, b); });
  return count_elements(space, is_held) + (lawson > 0 ? count_further_quanta(space, is_held) : 0);
}

std::optional<std::string> name_of_nucleus(const Space& space, double scaling_core, const Nucleus& nucleus) {
  if (space.knows_shells) return nuclide_name(space.core, nucleus.valence);
  const auto core = space.is_symmetric() ? symmetric_core(scaling_core) : std::nullopt;
  return core ? std::optional(nuclide_name(*core, nucleus.valence)) : std::nullopt;
}

}  // namespace

std::vector<Option> SolverOptions::problem_options() {
  return {
      file_option("interaction", "KSHELL's .snt, or the .int of BIGSTICK, NuShell or imsrg++",
                  interaction_file_),
      file_option("orbits", "The .sps or .sp file that goes with a .int", orbits_file_),
      {"form", "iso|xpn|upn", "Of a .int that does not show it",
       choice_into(int_choices_.form, int_form_names)},
      {"duplicates", "add|replace", "What an element does that a .int lists twice",
       choice_into(int_choices_.duplicates, duplicates_names)},
      {"mass-scaling", "CORE,A0,X|none",
       "Multiply a .int's two-body elements by (A0/A)^X [as its header says]",
       [this](const std::string& text) { int_choices_.mass_scaling = parse_mass_scaling(text); }},
      {"space", "p|sd|pf|sdg|A-B", "Built-in orbits: a shell, or oscillator shells A to B [sd]",
       [this](const std::string& text) {
         parse_space(text);
         space_ = lower_case(text);
       }},
      {"force", "surface-delta|pairing|random", "Built-in interaction [surface-delta]",
       choice_into(force_, force_names)},
      {"strength", "MEV", "Of the built-in interaction [1]", real_into(strength_, -1e3, 1e3)},
      {"seed", "N", "Of the random interaction [1]", integer_into(seed_, 0, INT32_MAX)},
      {"protons", "Z", "Outside the core [4, with a built-in interaction]",
       integer_into(valence_[proton], 0, most_nucleons)},
      {"neutrons", "N", "The same for neutrons", integer_into(valence_[neutron], 0, most_nucleons)},
      {"twice-m", "M", "Twice the projection of J [0 or 1]", integer_into(twice_m_, -10'000, 10'000)},
      {"parity", "+|-", "Of the valence nucleons [both; with --max-excitation, the lowest configuration's]",
       [this](const std::string& text) { parity_ = parse_parity(text); }},
      {"max-excitation", "K", "Keep states whose weight is at most K above the least",
       integer_into(max_excitation_, 0, 1000)},
      {"weights", "W1,W2,...", "Of the orbits; 99 leaves one out [those of the .sps, or 2n + l]",
       [this](const std::string& text) {
         weights_.clear();
         for (const std::string& item : split_list(text))
           weights_.push_back(to_int(parse_integer(item, -excluded_weight, excluded_weight)));
       }},
      {"lawson", "BETA",
       "Penalty on motion of the centre of mass, in MeV; 0 lists it too [10 where there is any]",
       real_into(lawson_, 0, 1e6)},
  };
}

std::vector<Option> SolverOptions::options() {
  std::vector<Option> all = problem_options();
  all.insert(
      all.end(),
      {{"states", "K", "The lowest K states; 0 only times the product [5]",
        integer_into(given_.states, 0, most_levels)},
       {"tolerance", "MEV", "Bound on the norm of each state's residual [1e-5]",
        real_into(given_.tolerance, 1e-11, 0.1)},
       {"memory", "GB", "Budget of each rank, which limits the Lanczos vectors [2 for each thread]",
        real_into(given_.memory_gigabytes, 1e-3, 1e6)},
       file_option("checkpoint", "Save the search here, and go on from it if it exists", given_.checkpoint),
       {"checkpoint-seconds", "S", "Least time between checkpoints [300]",
        real_into(given_.checkpoint_seconds, 0, 1e9)},
       {"algorithm", "original|locality|balanced|blocked", "The paper's three, or the tuned one [blocked]",
        choice_into(given_.algorithm, algorithm_names)},
       {"fragments", "F", "Parts of a vector; the matrix has up to F^2 blocks [3 to 8 nodes a block]",
        integer_into(given_.fragments, 1, 2000)}});
  return all;
}

bool SolverOptions::reads_int() const {
  const std::string ending = lower_case(std::filesystem::path(interaction_file_).extension().string());
  return !is_built_in() && ending != ".snt" && (ending == ".int" || !orbits_file_.empty() || space_);
}

void SolverOptions::require_options_fit() const {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw InputError(message);
  };
  const bool has_orbits = !orbits_file_.empty();
  require(is_built_in() || (!force_ && !strength_ && !seed_),
          "the options --force, --strength and --seed are for a built-in interaction, and --interaction "
          "names a file");
  require(!seed_ || force_ == Force::random, "the option --seed needs --force=random");
  require(reads_int() || (!int_choices_.form && !int_choices_.duplicates && !int_choices_.mass_scaling),
          "the options --form, --duplicates and --mass-scaling are for a .int file");
  require(reads_int() || !has_orbits,
          "the option --orbits goes with a .int file as --interaction. A .snt file has its own orbits");
  require(reads_int() || is_built_in() || !space_,
          "the option --space does not go with a .snt file, which has its own orbits");
  require(!reads_int() || has_orbits != space_.has_value(),
          "a .int file needs its orbits: give either --orbits with a .sps or .sp file, or --space");
  require(
      valence_[proton].has_value() == valence_[neutron].has_value() && (valence_[proton] || is_built_in()),
      "give both --protons and --neutrons: the numbers outside the core");
  require(weights_.empty() || max_excitation_ || std::ranges::count(weights_, excluded_weight) > 0,
          "the option --weights needs --max-excitation");
  require(given_.checkpoint.empty() || given_.states > 0,
          "the option --checkpoint has nothing to save with --states 0");
}

Hamiltonian SolverOptions::read_hamiltonian(const std::array<int, 2>& valence) const {
  if (!is_built_in() && !reads_int()) return read_snt(interaction_file_, valence);
  const Space space = orbits_file_.empty() ? parse_space(space_.value_or(std::string(default_space)))
                                           : read_orbits(orbits_file_);
  return is_built_in() ? Hamiltonian{.space = space, .form = "built-in"}
                       : read_int(interaction_file_, space, valence, int_choices_);
}

void SolverOptions::set_weights(Space& space) const {
  if (weights_.empty()) return;
  const Index given = std::ssize(weights_);
  const bool serves_both_species = space.is_symmetric() && 2 * given == space.size();
  if (given != space.size() && !serves_both_species) {
    throw InputError(
        fmt::format("the option --weights has {} values, and there are {} proton and {} neutron orbits",
                    given, space.count(proton), space.count(neutron)));
  }
  for (int a = 0; a < space.size(); ++a) space.orbits[a].weight = weights_[a % given];
}

int SolverOptions::choose_parity(const Space& space, const Interaction& interaction, Nucleus nucleus) const {
  nucleus.parity = parity_.value_or(lowest_parity(space, interaction, nucleus));
  const bool only_other_exists =
      leaves_parity_open() && !has_states(space, nucleus) && has_states(space, nucleus.with_other_parity());
  return only_other_exists ? 1 - nucleus.parity : nucleus.parity;
}

double SolverOptions::choose_lawson(const Space& space) const {
  const bool has_two_parities = std::ranges::any_of(
      space.orbits, [&](const Orbit& orbit) { return (orbit.l + space.orbits.front().l) % 2 == 1; });
  if (!lawson_ && !space.knows_shells && has_two_parities) {
    throw InputError(
        "a .sps file with both parities does not show whether the centre of mass can move: give --lawson 10 "
        "to keep that motion out, or --lawson 0");
  }
  if (!holds_centre_of_mass_motion(space)) return 0;
  if (space.has_holes() && lawson_ != 0)
    throw InputError("the Lawson term is not defined for holes: give --lawson 0");
  return lawson_.value_or(usual_lawson);
}

ForceChoice SolverOptions::force() const {
  const ForceChoice usual;
  return {force_.value_or(usual.force), strength_.value_or(usual.strength), seed_.value_or(usual.seed)};
}

Problem SolverOptions::problem(bool is_dry_run) const {
  require_options_fit();
  Nucleus nucleus{.valence = {valence_[proton].value_or(default_valence[proton]),
                              valence_[neutron].value_or(default_valence[neutron])},
                  .max_excitation = max_excitation_};
  const int nucleons = nucleus.valence[proton] + nucleus.valence[neutron];
  nucleus.twice_m = twice_m_.value_or(nucleons % 2);
  if ((nucleus.twice_m + nucleons) % 2 != 0)
    throw InputError(fmt::format("the basis is empty: --twice-m must be {} for {} nucleons",
                                 nucleons % 2 == 0 ? "even" : "odd", nucleons));

  auto [space, interaction, form, scaling, is_no_core, scaling_core] = read_hamiltonian(nucleus.valence);
  set_weights(space);
  if (is_built_in()) interaction = interaction_from_formula(space, nucleus, force(), is_dry_run);
  nucleus.parity = choose_parity(space, interaction, nucleus);
  if (is_no_core) require_covered(space, interaction, nucleus);
  if (max_excitation_ && !weights_differ(space, nucleus))
    throw InputError(
        "--max-excitation would cut nothing: all weights are equal among each species' orbits. Give "
        "--weights, such as 0 for the lowest orbit and 1 for the others, or leave it out");
  require_few_enough_states(space, nucleus);
  const double lawson = choose_lawson(space);
  std::optional<Index> counted;
  if (is_built_in()) counted = count_built_in_elements(space, nucleus, force().force, lawson);
  if (lawson > 0 && !(counted && is_dry_run)) interaction.add(centre_of_mass_quanta(space), lawson);

  std::optional<std::string> nuclide = name_of_nucleus(space, scaling_core, nucleus);
  return {std::move(space), nucleus,           std::move(interaction), lawson, counted, form,
          scaling,          std::move(nuclide)};
}

Choices SolverOptions::choices(const Problem& problem) const {
  Choices chosen = given_;
  chosen.with_other_parity =
      leaves_parity_open() && has_states(problem.space, problem.nucleus.with_other_parity());
  return chosen;
}

Json SolverOptions::parameters(const Problem& problem) const {
  const Nucleus& nucleus = problem.nucleus;
  const auto only_if = [](bool applies, const Json& value) { return applies ? value : Json(); };
  Json weights;
  for (const Orbit& orbit : problem.space.orbits) weights.push_back(orbit.weight);
  return {
      {"interaction", file_parameter(interaction_file_)},
      {"orbits", file_parameter(orbits_file_)},
      {"form", only_if(reads_int(), problem.form)},
      {"duplicates", only_if(int_choices_.duplicates.has_value(),
                             name_of(int_choices_.duplicates.value_or(Duplicates::add), duplicates_names))},
      {"mass_scaling", or_null(int_choices_.mass_scaling)},
      {"space", only_if(is_built_in() || space_, space_.value_or(std::string(default_space)))},
      {"force", only_if(is_built_in(), name_of(force().force, force_names))},
      {"strength", only_if(is_built_in(), force().strength)},
      {"seed", only_if(force_ == Force::random, force().seed)},
      {"protons", nucleus.valence[proton]},
      {"neutrons", nucleus.valence[neutron]},
      {"twice_m", nucleus.twice_m},
      {"parity", parity_signs[nucleus.parity]},
      {"max_excitation", or_null(nucleus.max_excitation)},
      {"weights", only_if(nucleus.max_excitation || !weights_.empty(), weights)},
      {"lawson", problem.lawson},
      {"states", given_.states},
      {"tolerance", given_.tolerance},
      {"checkpoint", file_parameter(given_.checkpoint)},
      {"checkpoint_seconds", given_.checkpoint_seconds},
      {"algorithm", name_of(given_.algorithm, algorithm_names)}};
}

}  // namespace roofbeam::ci
