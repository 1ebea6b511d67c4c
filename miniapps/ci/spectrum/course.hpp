#pragma once

// How a search went, or is expected to go. Its work follows from that.

#include <algorithm>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::ci {

/// How Lanczos vectors are kept orthogonal.
enum class Care : std::uint8_t {
  three_terms,  ///< To the two before, and now and then to the states found and the Ritz vectors kept.
  full,         ///< To all others, at every step.
};

/// From a start vector or a restart, up to the next restart or the end of the round.
struct SearchCycle {
  Care care = Care::three_terms;
  Index found = 0;  ///< Before the round.
  Index kept = 0;   ///< From the cycle before.
  Index products = 0;
  Index rounded = 0;  ///< The vectors that were stored in single precision.
  Index purges = 0;
  Index leaves = 0;       ///< Ritz vectors.
  Index new_states = 0;   ///< Among those, if the round ends.
  bool is_check = false;  ///< For missed states. It stores nothing, and its kept vectors are from the round.
};

/// Of one parity, without what came before a checkpoint.
struct SearchCourse {
  std::vector<SearchCycle> cycles;
  /// For each product that measured states, how many it was given at once.
  std::vector<Index> measured;
  Index levels = 0;
  Index residuals = 0;  ///< Of states that might be sharpened.
  Index products = 0;   ///< With the Hamiltonian: the cycles', and those that take a residual.
  Index observables = 0;
  Index checkpoints = 0;
  Index saved_vectors = 0;
};

/// A small basis is soon used up, which three terms do not survive. Very many states converge so close on
/// each other's heels that the restarts would cost more than the passes that they save.
constexpr Care care_for(Index dimension, Index states) {
  return dimension < 50 * (states + 30) || states > 200 ? Care::full : Care::three_terms;
}

/// The Ritz vectors that a space with room for so many restarts from.
constexpr Index kept_at_restart(Index wanted, Index room) { return wanted + (room - wanted) / 3; }

/// States that converge force restarts. With more room than this, those come first, and single precision
/// would only add errors. A round is saved only at restarts, which single precision puts twice as far apart.
constexpr bool packs_vectors(Index wanted, Index room, bool is_saved) {
  return !is_saved && room - wanted < 44;
}

/// The Ritz vectors beyond the new states that a round leaves to the check, which needs five more vectors.
constexpr Index left_for_check(Index wanted, Index room) {
  return std::min(kept_at_restart(wanted, room) - wanted, std::max<Index>(0, room - wanted - 4));
}

/// Finding the Ritz values costs the square of the size. It is done after every product unless that would
/// be felt beside them.
constexpr bool is_worth_solving(Index size, Index dimension) {
  return size % (1 + std::min({size / 32, 16 * size * size / dimension, Index{7}})) == 0;
}

/// About those of a tridiagonal eigenproblem.
constexpr Index rotations_of_solving(Index size) { return size * size; }
/// With so many components of each eigenvector.
constexpr Index flops_of_solving(Index size, Index components) {
  return rotations_of_solving(size) * (20 + 6 * components);
}

}  // namespace roofbeam::ci
