#pragma once

// The operators, besides the Hamiltonian, that tell what a state is.

#include "miniapps/ci/problem/interaction.hpp"

namespace roofbeam::ci {

Interaction spin_squared(const Space& space);

/// Of the whole nucleus with its core: the operator, and the constant to add to it. The space has no holes.
Interaction isospin_squared(const Space& space);
double isospin_squared_offset(const Space& space, const Nucleus& nucleus);

/// Whether a nucleon can move between two orbits by one oscillator quantum, as the centre of mass does.
bool holds_centre_of_mass_motion(const Space& space);
/// Whether it can, and its quanta are defined.
inline bool has_quanta(const Space& space) {
  return holds_centre_of_mass_motion(space) && !space.has_holes();
}
/// How many of these operators a space has.
inline Index symmetries_of(const Space& space) {
  return 1 + (space.has_holes() ? 0 : 1) + (has_quanta(space) ? 1 : 0);
}
/// The mass number times the quanta of the centre of mass. Lower orbits outside the space count as full.
Interaction centre_of_mass_quanta(const Space& space);
/// About how many two-body elements those add to an operator that has all between these pairs.
Index count_further_quanta(const Space& space, const CoupledFilter& is_held);
/// That mass number. The core has at least the shells below the space, even where no file states it.
int moving_mass_number(const Space& space, const Nucleus& nucleus);

}  // namespace roofbeam::ci
