#include <fmt/format.h>

#include <algorithm>

#include "miniapps/ci/problem/angular.hpp"
#include "miniapps/ci/problem/input/files.hpp"
#include "miniapps/ci/problem/input/orbit_lines.hpp"

namespace roofbeam::ci {
namespace {

int read_orbit_count(NumberLines& lines, int most) {
  lines.require(1, "the number of orbits");
  const int count = lines.integer(0, 1, most, "the number of orbits");
  lines.next();
  return count;
}

/// BIGSTICK's: lines of n, l, j and weights.
Space read_sps(NumberLines& lines, const std::string& keyword) {
  const bool has_two_weights = keyword == "pnw";
  const bool has_two_lists = keyword == "wpn" || keyword == "pns";
  const int count = read_orbit_count(lines, most_orbits);
  std::array<std::vector<Orbit>, 2> lists;
  for (int i = 0; i < (has_two_lists ? 2 : 1) * count; ++i, lines.next()) {
    lines.require(has_two_weights ? 5 : 4, fmt::format("orbit {}", i + 1));
    Orbit orbit = read_orbit(lines, 0, 0, 1);
    for (orbit.species = i / count; orbit.species <= (has_two_lists ? i / count : neutron); ++orbit.species) {
      orbit.weight = lines.integer(3 + (has_two_weights ? orbit.species : 0), -excluded_weight,
                                   excluded_weight, "the weight");
      append_orbit(lines, orbit, lists[orbit.species]);
    }
  }
  if (lines.numbers().size() >= 4)
    lines.refuse(fmt::format("there are more orbits than the {} declared", count));
  Space space{.orbits = lists[proton],
              .knows_shells = false,
              .listing = has_two_lists ? Listing::by_species : Listing::unstated};
  space.orbits.insert(space.orbits.end(), lists[neutron].begin(), lists[neutron].end());
  // Files count n from 0 or from 1, and every real space has an orbit without a node.
  const int first_n = std::min(1, std::ranges::min(space.orbits, {}, &Orbit::n).n);
  for (Orbit& orbit : space.orbits) orbit.n -= first_n;
  return space;
}

/// NuShell's: the core, and lines of an index, n from 1, l and 2j. Anything may follow.
Space read_sp(NumberLines& lines, bool has_two_lists) {
  lines.require(2, "the core's mass number and charge");
  const int mass = lines.integer(0, 0, 1000, "the core's mass number");
  const int charge = lines.integer(1, 0, mass, "the core's charge");
  lines.next();
  const int count = read_orbit_count(lines, (has_two_lists ? 2 : 1) * most_orbits);
  lines.require(has_two_lists ? 3 : 2, "the numbers of orbits of each kind");
  const int protons = has_two_lists ? lines.integer(1, 0, count, "the number of proton orbits") : count;
  if (has_two_lists) lines.integer(2, count - protons, count - protons, "the number of neutron orbits");
  lines.next();
  std::vector<Orbit> orbits;
  for (int i = 0; i < count; ++i) {
    if (i > 0) lines.next();
    lines.require(4, fmt::format("orbit {}", i + 1));
    // The order of the lines counts. An index may start again, as for the neutrons, but not run ahead.
    lines.integer(0, 1, i + 1, "the orbit's index");
    Orbit orbit = read_orbit(lines, 1, 1, 2);
    orbit.species = i < protons ? proton : neutron;
    append_orbit(lines, orbit, orbits);
  }
  return {.orbits = has_two_lists ? orbits : for_both_species(orbits),
          .core = {charge, mass - charge},
          .listing = has_two_lists ? Listing::by_species : Listing::by_isospin};
}

}  // namespace

Orbit read_orbit(const NumberLines& lines, std::size_t field, int least_n, int j_times) {
  constexpr int highest_n = 20;
  Orbit orbit{.n = lines.integer(field, least_n, highest_n, "n") - least_n,
              .l = lines.integer(field + 1, 0, highest_twice_j / 2, "l")};
  const double twice_j = lines.numbers()[field + 2] * 2 / j_times;
  if (twice_j < 0 || std::abs(twice_j - 2 * orbit.l) != 1) {
    lines.refuse(fmt::format("{} = {} does not go with l = {}", j_times == 2 ? "2j" : "j",
                             lines.numbers()[field + 2], orbit.l));
  }
  orbit.twice_j = static_cast<int>(twice_j);
  orbit.weight = orbit.shell();
  return orbit;
}

void append_orbit(const NumberLines& lines, const Orbit& orbit, std::vector<Orbit>& orbits) {
  const auto is_same = [&](const Orbit& other) {
    return other.species == orbit.species && other.has_numbers_of(orbit);
  };
  if (std::ranges::any_of(orbits, is_same))
    lines.refuse(fmt::format("the orbit {} is listed twice", orbit.name()));
  orbits.push_back(orbit);
}

Space read_orbits(const std::string& path) {
  const std::vector<std::string_view> keywords{"iso", "pnw", "wpn", "pns", "t", "pn"};
  NumberLines lines(path, keywords);
  const std::string keyword = lines.keyword();
  if (std::ranges::count(keywords, keyword) == 0)
    lines.refuse("an orbit file starts with iso, pnw, wpn or pns (.sps), or with t or pn (.sp)");
  lines.next();
  return keyword == "t" || keyword == "pn" ? read_sp(lines, keyword == "pn") : read_sps(lines, keyword);
}

}  // namespace roofbeam::ci
