#include "miniapps/ci/problem/forces.hpp"

#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/random.hpp"
#include "miniapps/ci/problem/angular.hpp"

namespace roofbeam::ci {
namespace {

constexpr double shell_spacing = 12;
constexpr double spin_orbit_strength = 2;

double single_particle_energy(const Space& space, const Orbit& orbit) {
  const double l_dot_s = orbit.twice_j > 2 * orbit.l ? orbit.l / 2.0 : -(orbit.l + 1) / 2.0;
  return shell_spacing * (orbit.shell() - space.orbits.front().shell()) - spin_orbit_strength * l_dot_s;
}

/// The force is the product of two of these, summed over the pair's helicity, which is 0 or 1.
double surface_amplitude(const Space& space, int first, int second, int j, int t, int helicity) {
  const Orbit& a = space.orbits[first];
  const Orbit& b = space.orbits[second];
  if ((helicity == 0 ? (a.l + b.l + j + t) % 2 == 0 : t == 1)) return 0;
  const double phase = minus_one_to(a.n + b.n + (helicity == 0 ? b.twice_j / 2 + b.l : 0));
  return phase * std::sqrt(a.size() * b.size() / ((first == second ? 2.0 : 1.0) * (2 * j + 1))) *
         clebsch_gordan(b.twice_j, 2 * helicity - 1, a.twice_j, 1, 2 * j);
}

double unit_element(const Space& space, const ForceChoice& choice, const Element& element, int t) {
  const auto& [a, b, c, d, j] = element;
  if (choice.force == Force::surface_delta) {
    return -surface_amplitude(space, a, b, j, t, 0) * surface_amplitude(space, c, d, j, t, 0) -
           surface_amplitude(space, a, b, j, t, 1) * surface_amplitude(space, c, d, j, t, 1);
  }
  if (choice.force == Force::pairing) {
    const Orbit& from = space.orbits[a];
    const Orbit& to = space.orbits[c];
    const bool joins_pairs = j == 0 && t == 1 && a == b && c == d;
    return joins_pairs ? -minus_one_to(from.l + to.l) * std::sqrt(from.size() * to.size()) / 2 : 0;
  }
  std::uint64_t counter = random_bits_at(choice.seed);
  for (const int number : {a, b, c, d, j, t}) counter = random_bits_at(counter + number);
  return 2 * uniform_at(counter) - 1;
}

/// Of two of the protons' orbits, a <= b, which stand for those of either species.
bool may_interact(const Space& space, Force force, const PairFilter& is_wanted, int a, int b) {
  const int shift = space.size() / 2;
  return (force != Force::pairing || a == b) && (is_wanted(a, b) || is_wanted(a, b + shift) ||
                                                 is_wanted(b, a + shift) || is_wanted(a + shift, b + shift));
}

}  // namespace

Interaction built_in_interaction(const Space& space, const ForceChoice& choice, const PairFilter& is_wanted) {
  require_valid(space);
  if (!space.is_symmetric()) throw InputError("a built-in force needs the same orbits for both species");
  Interaction interaction;
  for (int a = 0; choice.force != Force::pairing && a < space.size(); ++a)
    interaction.one_body[{a, a}] = single_particle_energy(space, space.orbits[a]);
  const auto is_wanted_by_any = [&](int a, int b) {
    return b < space.size() / 2 && may_interact(space, choice.force, is_wanted, a, b);
  };
  for (const int t : {0, 1}) {
    for_each_element(space, t, is_wanted_by_any, [&](const Element& element) {
      if (const double value = unit_element(space, choice, element, t); value != 0)
        interaction.add_with_isospin(space, element, t, choice.strength * value);
    });
  }
  return interaction;
}

CoupledFilter pairs_in_force(const Space& space, Force force, const PairFilter& is_wanted) {
  const int shift = space.size() / 2;
  std::vector<bool> interacts(Index{shift} * shift);
  for (int a = 0; a < shift; ++a) {
    for (int b = a; b < shift; ++b)
      interacts[a * shift + b] = interacts[b * shift + a] = may_interact(space, force, is_wanted, a, b);
  }
  return [&space, force, shift, interacts](int a, int b, int j) {
    if (!interacts[a % shift * shift + b % shift]) return false;
    if (force == Force::pairing) return j == 0;
    const bool is_mixed = space.orbits[a].species != space.orbits[b].species;
    return force == Force::random || is_mixed || (space.orbits[a].l + space.orbits[b].l + j) % 2 == 0;
  };
}

}  // namespace roofbeam::ci
