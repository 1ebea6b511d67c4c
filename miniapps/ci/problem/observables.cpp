#include "miniapps/ci/problem/observables.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <span>

#include "miniapps/ci/problem/angular.hpp"

namespace roofbeam::ci {
namespace {

double square_of_spin(int twice_j) { return twice_j * (twice_j + 2) / 4.0; }

/// The species with the smaller core, whose nucleons T's ladder operator turns into the other.
int turned_species(const Space& space) {
  return space.core[neutron] >= space.core[proton] ? proton : neutron;
}

/// The orbit with the same numbers for the other species.
std::optional<int> mirror_of(const Space& space, int a) {
  for (int b = 0; b < space.size(); ++b) {
    if (space.orbits[b].species != space.orbits[a].species && space.orbits[b].has_numbers_of(space.orbits[a]))
      return b;
  }
  return std::nullopt;
}

/// Where the cores differ, the larger fills the orbits up to the lowest shell of its own species.
bool mirror_is_in_core(const Space& space, const Orbit& orbit) {
  return space.core[proton] != space.core[neutron] &&
         std::ranges::none_of(space.orbits, [&](const Orbit& other) {
           return other.species != orbit.species && other.shell() < orbit.shell();
         });
}

bool is_one_quantum_above(const Orbit& upper, const Orbit& lower) {
  return upper.species == lower.species && upper.shell() == lower.shell() + 1 &&
         std::abs(upper.l - lower.l) == 1 && std::abs(upper.twice_j - lower.twice_j) <= 2 &&
         std::max(upper.weight, lower.weight) != excluded_weight;
}

/// <a||r||b> in oscillator units, with radial functions that are positive at the origin.
double reduced_position(const Orbit& a, const Orbit& b) {
  const Orbit& upper = a.shell() > b.shell() ? a : b;
  const Orbit& lower = a.shell() > b.shell() ? b : a;
  const double radial = upper.l > lower.l ? std::sqrt(lower.n + lower.l + 1.5) : -std::sqrt(lower.n + 1.0);
  return -minus_one_to((a.twice_j - b.twice_j) / 2) * radial * std::sqrt(b.size()) *
         clebsch_gordan(b.twice_j, 1, 2, 0, a.twice_j);
}

/// Between two orbits that are one quantum apart.
struct QuantumStep {
  int upper;
  int lower;
  double rising;  ///< The reduced elements of the position.
  double falling;
};

std::vector<QuantumStep> quantum_steps(const Space& space) {
  std::vector<QuantumStep> steps;
  for (int upper = 0; upper < space.size(); ++upper) {
    for (int lower = 0; lower < space.size(); ++lower) {
      const Orbit& above = space.orbits[upper];
      const Orbit& below = space.orbits[lower];
      if (is_one_quantum_above(above, below))
        steps.push_back({upper, lower, reduced_position(above, below), reduced_position(below, above)});
    }
  }
  return steps;
}

/// The 6j symbols {a b J; d c 1}, by twice a, b, c and d, and then by J. Many orbits have the same j.
using Recouplings = std::map<std::array<int, 4>, std::vector<double>>;

/// Adds what twice r1.r2 gives when the first nucleon rises from c to a, and the second falls from d to b.
void add_passed_quantum(const Space& space, const QuantumStep& first, const QuantumStep& second,
                        Recouplings& recouplings, Interaction& quanta) {
  const Element orbits{first.upper, second.lower, first.lower, second.upper};
  const int a = space.orbits[orbits.a].twice_j;
  const int b = space.orbits[orbits.b].twice_j;
  const int c = space.orbits[orbits.c].twice_j;
  const int d = space.orbits[orbits.d].twice_j;
  std::vector<double>& symbols = recouplings[{a, b, c, d}];
  for (int j = to_int(symbols.size()); 2 * j <= std::min(a + b, c + d); ++j)
    symbols.push_back(six_j(a, b, 2 * j, d, c, 2));
  Element element = orbits;
  for (element.j = std::max(std::abs(a - b), std::abs(c - d)) / 2; element.j < std::ssize(symbols);
       ++element.j) {
    if (objection_to(space, element)) continue;
    const double direct =
        2 * minus_one_to((c + b) / 2 + element.j) * symbols[element.j] * first.rising * second.falling;
    const auto [standard, sign] = standard_form(space, element);
    // The reverse process is visited too, and is the same stored element unless that is on the diagonal.
    const double share = standard.a == standard.c && standard.b == standard.d ? 1 : 0.5;
    quanta.two_body[standard] +=
        share * sign * direct * std::sqrt((orbits.a == orbits.b ? 2 : 1) * (orbits.c == orbits.d ? 2 : 1));
  }
}

}  // namespace

Interaction spin_squared(const Space& space) {
  Interaction spin;
  for (int a = 0; a < space.size(); ++a) {
    const int ja = space.orbits[a].twice_j;
    spin.one_body[{a, a}] = square_of_spin(ja);
    for (int b = a; b < space.size(); ++b) {
      const int jb = space.orbits[b].twice_j;
      for (int j = std::abs(ja - jb) / 2; 2 * j <= ja + jb; j += a == b ? 2 : 1)
        spin.two_body[{a, b, a, b, j}] = square_of_spin(2 * j) - square_of_spin(ja) - square_of_spin(jb);
    }
  }
  return spin;
}

// T^2 = Tz (Tz + 1) + T- T+, where T+ turns a nucleon into the other species unless Pauli forbids it.
Interaction isospin_squared(const Space& space) {
  Interaction isospin;
  std::vector<std::pair<int, int>> mirrors;
  for (int a = 0; a < space.size(); ++a) {
    if (space.orbits[a].species != turned_species(space)) continue;
    const std::optional<int> mirror = mirror_of(space, a);
    if (mirror) mirrors.emplace_back(a, *mirror);
    if (mirror || !mirror_is_in_core(space, space.orbits[a])) isospin.one_body[{a, a}] = 1;
  }
  for (const auto& [a, a_mirror] : mirrors) {
    for (const auto& [b, b_mirror] : mirrors) {
      const int ja = space.orbits[a].twice_j;
      const int jb = space.orbits[b].twice_j;
      for (int j = std::abs(ja - jb) / 2; 2 * j <= ja + jb; ++j) {
        const auto [standard, sign] = standard_form(space, {a, b_mirror, a_mirror, b, j});
        isospin.two_body[standard] = sign;
      }
    }
  }
  return isospin;
}

double isospin_squared_offset(const Space& space, const Nucleus& nucleus) {
  const int from = turned_species(space);
  return square_of_spin(space.core[1 - from] + nucleus.valence[1 - from] - space.core[from] -
                        nucleus.valence[from]);
}

bool holds_centre_of_mass_motion(const Space& space) {
  return std::ranges::any_of(space.orbits, [&](const Orbit& upper) {
    return std::ranges::any_of(space.orbits,
                               [&](const Orbit& lower) { return is_one_quantum_above(upper, lower); });
  });
}

Interaction centre_of_mass_quanta(const Space& space) {
  Interaction quanta;
  const std::vector<QuantumStep> steps = quantum_steps(space);
  for (const QuantumStep& step : steps)
    quanta.one_body[{step.upper, step.upper}] +=
        2 * std::pow(step.rising, 2) / space.orbits[step.upper].size();
  Recouplings recouplings;
  for (const QuantumStep& first : steps) {
    for (const QuantumStep& second : steps) add_passed_quantum(space, first, second, recouplings, quanta);
  }
  return quanta;
}

Index count_further_quanta(const Space& space, const CoupledFilter& is_held) {
  const std::vector<QuantumStep> steps = quantum_steps(space);
  const auto twice_j = [&](int a) { return space.orbits[a].twice_j; };
  Index count = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const QuantumStep& second : std::span(steps).subspan(i)) {
      const auto [a, b, c, d] = std::array{steps[i].upper, second.lower, steps[i].lower, second.upper};
      for (int j = std::max(std::abs(twice_j(a) - twice_j(b)), std::abs(twice_j(c) - twice_j(d))) / 2;
           2 * j <= std::min(twice_j(a) + twice_j(b), twice_j(c) + twice_j(d)); ++j)
        count += is_held(a, b, j) && is_held(c, d, j) ? 0 : 1;
    }
  }
  return count;
}

int moving_mass_number(const Space& space, const Nucleus& nucleus) {
  int mass = 0;
  for (const int species : {proton, neutron}) {
    const auto orbits = std::span(space.orbits).subspan(space.first(species), space.count(species));
    const int lowest = orbits.empty() ? 0 : std::ranges::min(orbits, {}, &Orbit::shell).shell();
    mass += std::max(space.core[species], nucleons_below(lowest)) + nucleus.valence[species];
  }
  return std::max(1, mass);
}

}  // namespace roofbeam::ci
