#pragma once

// What a truncation by weight allows, before any determinant is made.

#include "miniapps/ci/problem/interaction.hpp"

namespace roofbeam::ci {

class Truncation {
 public:
  /// Throws InputError if there is no such nucleus, or it does not fit in the space. `space` must outlive it.
  Truncation(const Space& space, const Nucleus& nucleus);

  /// As it counts: every weight is zero where nothing is truncated.
  int weight(int orbit) const { return is_on_ ? space_.orbits[orbit].weight : 0; }
  /// The least weight of a species with this many of its nucleons taken away.
  int least_weight(int species, int taken = 0) const;
  int most_weight() const { return least_weight(proton) + least_weight(neutron) + excitation_; }
  /// False only if no state of the basis has nucleons in both orbits.
  bool may_hold_pair(int a, int b) const;

 private:
  const Space& space_;
  bool is_on_;
  int excitation_;
  std::array<std::vector<int>, 2> lightest_;  ///< The running sums of the nucleons' least weights.
};

/// The parity when each species fills its orbits by weight, then by shell, and then by energy.
int lowest_parity(const Space& space, const Interaction& interaction, const Nucleus& nucleus);

/// Whether any determinant has this M and parity, where nothing is truncated.
bool has_states(const Space& space, const Nucleus& nucleus);

/// False if every state has the same summed weight, because each species' orbits weigh the same.
bool weights_differ(const Space& space, const Nucleus& nucleus);

/// Throws InputError if the basis needs orbits or pairs that lie beyond those of a no-core interaction.
void require_covered(const Space& space, const Interaction& interaction, const Nucleus& nucleus);

}  // namespace roofbeam::ci
