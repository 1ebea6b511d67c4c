#include "miniapps/ci/problem/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/base/errors.hpp"
#include "miniapps/ci/problem/angular.hpp"

namespace roofbeam::ci {

std::string Orbit::name() const {
  constexpr std::string_view letters = "spdfghijklmnoqrtuvwxyz";
  return fmt::format("{}{}{}/2", n, letters.at(l), twice_j);
}

int Space::count(int species) const { return to_int(std::ranges::count(orbits, species, &Orbit::species)); }

bool Space::is_symmetric() const {
  return std::ranges::equal(std::span(orbits).first(count(proton)), std::span(orbits).last(count(neutron)),
                            &Orbit::has_numbers_of);
}

int Space::mass_number(const std::array<int, 2>& valence) const {
  return std::abs(core[proton] + valence[proton]) + std::abs(core[neutron] + valence[neutron]);
}

void require_valid(const Space& space) {
  if (space.orbits.empty()) throw InputError("the space has no orbits");
  for (const Orbit& orbit : space.orbits) {
    if (orbit.n < 0 || orbit.twice_j < 1 || orbit.twice_j > highest_twice_j ||
        std::abs(orbit.twice_j - 2 * Index{orbit.l}) != 1 || orbit.species < proton ||
        orbit.species > neutron)
      throw InputError(fmt::format("there is no orbit with n = {}, l = {}, 2j = {} and species {}", orbit.n,
                                   orbit.l, orbit.twice_j, orbit.species));
  }
  if (!std::ranges::is_sorted(space.orbits, {}, &Orbit::species))
    throw InputError("the protons' orbits must come before the neutrons'");
}

std::vector<Orbit> for_both_species(std::vector<Orbit> orbits) {
  const std::size_t count = orbits.size();
  orbits.resize(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    orbits[count + i] = orbits[i];
    orbits[count + i].species = neutron;
  }
  return orbits;
}

Space oscillator_shells(int lowest, int highest) {
  if (lowest < 0 || highest < lowest || highest > highest_twice_j / 2)
    throw InputError(fmt::format("the shells {} to {} are not a range within 0 to {}", lowest, highest,
                                 highest_twice_j / 2));
  std::vector<Orbit> orbits;
  for (int shell = lowest; shell <= highest; ++shell) {
    for (int twice_j = 1; twice_j <= 2 * shell + 1; twice_j += 2) {
      const int l = twice_j / 2 + (shell - twice_j / 2) % 2;
      orbits.push_back({(shell - l) / 2, l, twice_j, proton, shell});
    }
  }
  return {for_both_species(orbits), {nucleons_below(lowest), nucleons_below(lowest)}};
}

}  // namespace roofbeam::ci
