#include "miniapps/ci/problem/truncation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "common/base/errors.hpp"

namespace roofbeam::ci {
namespace {

/// The orbit of each nucleon of a species, when they fill the orbits in the order of `key`.
template <class Key>
std::vector<int> fill_orbits(const Space& space, const Nucleus& nucleus, int species, const Key& key) {
  std::vector<int> places;
  for (int a = 0; a < space.size(); ++a) {
    const Orbit& orbit = space.orbits[a];
    if (orbit.species == species && orbit.weight != excluded_weight)
      places.insert(places.end(), orbit.size(), a);
  }
  if (std::ssize(places) < nucleus.valence[species]) {
    throw InputError(
        fmt::format("--{0}s {1} is too many: the orbits hold {2} {0}s. Count only those outside the core",
                    nucleon_names[species], nucleus.valence[species], places.size()));
  }
  std::ranges::stable_sort(places, {}, key);
  places.resize(nucleus.valence[species]);
  return places;
}

/// For each parity. It lies far below zero for one that these nucleons cannot have.
std::array<int, 2> highest_twice_m(const Space& space, int species, int nucleons) {
  constexpr int unreached = -1'000'000;
  std::vector<std::array<int, 2>> highest(nucleons + 1, {unreached, unreached});
  highest[0][0] = 0;
  for (const Orbit& orbit : space.orbits) {
    if (orbit.species != species || orbit.weight == excluded_weight) continue;
    for (int m = -orbit.twice_j; m <= orbit.twice_j; m += 2) {
      for (int placed = nucleons; placed > 0; --placed) {
        for (const int parity : {0, 1})
          highest[placed][parity] =
              std::max(highest[placed][parity], highest[placed - 1][(parity + orbit.l) % 2] + m);
      }
    }
  }
  return highest.back();
}

bool is_by_shell(const Space& space) {
  return std::ranges::all_of(space.orbits, [&](const Orbit& orbit) {
    return orbit.weight - orbit.shell() == space.orbits.front().weight - space.orbits.front().shell();
  });
}

void require_orbits(const Space& space, const Truncation& truncation, const Nucleus& nucleus, int species) {
  if (nucleus.valence[species] == 0) return;
  const int top_weight = truncation.least_weight(species) - truncation.least_weight(species, 1);
  const int needed = top_weight - space.orbits.front().weight + space.orbits.front().shell() +
                     nucleus.max_excitation.value_or(0);
  for (int shell = 0; shell <= needed; ++shell) {
    const auto is_of_shell = [&](const Orbit& orbit) {
      return orbit.species == species && orbit.shell() == shell;
    };
    if (std::ranges::count_if(space.orbits, is_of_shell) > shell) continue;
    throw InputError(fmt::format(
        "this --max-excitation needs {} orbits up to 2n + l = {}, and the no-core file lacks some with {}",
        nucleon_names[species], needed, shell));
  }
}

}  // namespace

Truncation::Truncation(const Space& space, const Nucleus& nucleus)
    : space_(space),
      is_on_(nucleus.max_excitation.has_value()),
      excitation_(nucleus.max_excitation.value_or(0)) {
  require_valid(space);
  if (std::min({nucleus.valence[proton], nucleus.valence[neutron], excitation_}) < 0)
    throw InputError("the numbers of nucleons and the highest excitation cannot be negative");
  if (nucleus.parity != 0 && nucleus.parity != 1) throw InputError("the parity must be 0 or 1, as l is");
  for (const int species : {proton, neutron}) {
    std::vector<int>& sums = lightest_[species] = {0};
    for (const int orbit : fill_orbits(space, nucleus, species, [&](int a) { return weight(a); }))
      sums.push_back(sums.back() + weight(orbit));
  }
}

int Truncation::least_weight(int species, int taken) const { return lightest_[species].rbegin()[taken]; }

bool Truncation::may_hold_pair(int a, int b) const {
  std::array<int, 2> taken{};
  for (const int orbit : {a, b}) {
    const int species = space_.orbits[orbit].species;
    if (space_.orbits[orbit].weight == excluded_weight || ++taken[species] == std::ssize(lightest_[species]))
      return false;
  }
  return weight(a) + weight(b) + least_weight(proton, taken[proton]) +
             least_weight(neutron, taken[neutron]) <=
         most_weight();
}

int lowest_parity(const Space& space, const Interaction& interaction, const Nucleus& nucleus) {
  const auto key = [&](int a) {
    const Orbit& orbit = space.orbits[a];
    return std::tuple(orbit.weight, space.knows_shells ? orbit.shell() : 0, interaction.one(a, a));
  };
  int sum = 0;
  for (const int species : {proton, neutron}) {
    for (const int orbit : fill_orbits(space, nucleus, species, key)) sum += space.orbits[orbit].l;
  }
  return sum % 2;
}

bool has_states(const Space& space, const Nucleus& nucleus) {
  const std::array<int, 2> protons = highest_twice_m(space, proton, nucleus.valence[proton]);
  const std::array<int, 2> neutrons = highest_twice_m(space, neutron, nucleus.valence[neutron]);
  return std::max(protons[0] + neutrons[nucleus.parity], protons[1] + neutrons[1 - nucleus.parity]) >=
         std::abs(nucleus.twice_m);
}

bool weights_differ(const Space& space, const Nucleus& nucleus) {
  const bool is_bare_core = nucleus.valence == std::array{0, 0};
  return std::ranges::any_of(space.orbits, [&](const Orbit& orbit) {
    return (is_bare_core || nucleus.valence[orbit.species] > 0) &&
           orbit.weight != space.orbits[space.first(orbit.species)].weight;
  });
}

void require_covered(const Space& space, const Interaction& interaction, const Nucleus& nucleus) {
  Nucleus reached = nucleus;
  const bool counts_quanta = nucleus.max_excitation && is_by_shell(space);
  // Every other number of quanta has the wrong parity.
  if (counts_quanta)
    *reached.max_excitation -=
        (*nucleus.max_excitation + nucleus.parity + lowest_parity(space, interaction, nucleus)) % 2;
  const Truncation truncation(space, reached);
  for (int species = 0; counts_quanta && species < 2; ++species)
    require_orbits(space, truncation, reached, species);

  const auto quanta = [&](int a, int b) { return space.orbits[a].shell() + space.orbits[b].shell(); };
  int listed = 0;
  for (const auto& [element, value] : interaction.two_body)
    listed = std::max({listed, quanta(element.a, element.b), quanta(element.c, element.d)});
  int needed = 0;
  for (int a = 0; a < space.size(); ++a) {
    for (int b = a; b < space.size(); ++b)
      needed = std::max(needed, truncation.may_hold_pair(a, b) ? quanta(a, b) : 0);
  }
  if (needed <= listed) return;
  throw InputError(fmt::format(
      "the basis has pairs of {} oscillator quanta, and the no-core file stops at {}. {} --max-excitation",
      needed, listed, nucleus.max_excitation ? "Lower" : "Give"));
}

}  // namespace roofbeam::ci
