#pragma once

// Interactions from formulas. All conserve isospin.

#include <cstdint>
#include <string_view>

#include "miniapps/ci/problem/interaction.hpp"

namespace roofbeam::ci {

enum class Force : std::uint8_t { surface_delta, pairing, random };
inline constexpr std::array<std::string_view, 3> force_names{"surface-delta", "pairing", "random"};

struct ForceChoice {
  Force force = Force::surface_delta;
  double strength = 1;
  Index seed = 1;
};

/// Throws InputError unless the space is symmetric. Pairs that the filter refuses get no elements.
Interaction built_in_interaction(const Space& space, const ForceChoice& choice, const PairFilter& is_wanted);
/// The pairs that have elements in it. The space must outlive the filter.
CoupledFilter pairs_in_force(const Space& space, Force force, const PairFilter& is_wanted);

}  // namespace roofbeam::ci
