#include "miniapps/ci/physics/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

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
  std::vector<Orbit> orbits;
  for (int shell = lowest; shell <= highest; ++shell) {
    for (int twice_j = 1; twice_j <= 2 * shell + 1; twice_j += 2) {
      const int l = twice_j / 2 + (shell - twice_j / 2) % 2;
      orbits.push_back({(shell - l) / 2, l, twice_j, proton, shell});
    }
  }
  const int core = lowest * (lowest + 1) * (lowest + 2) / 3;
  return {for_both_species(orbits), {core, core}};
}

}  // namespace roofbeam::ci
