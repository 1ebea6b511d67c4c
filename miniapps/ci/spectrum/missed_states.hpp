#pragma once

// Looks for states that a search has missed, without converging any.
//
// Let Lanczos start from a random vector that is orthogonal to the states found. A state of energy E that has
// the amplitude a in it has a p(E) in each Lanczos vector, where p is that vector's polynomial. The squares
// of these add up to at most 1, and below the lowest Ritz value each grows as E falls. So the sum of the
// p(E)² bounds the amplitude of every state up to E, as Christoffel showed, and a random vector seldom has so
// little.
//
// The sum grows the faster, the higher the other states lie. So the search's next Ritz vectors are taken out
// too, though they have not converged. Each has a coupling b to one vector q, and to nothing else. By Schur's
// complement, a state up to E remains if and only if the rest has one once q is lowered by Σ b² / (value -
// E).

#include "miniapps/ci/spectrum/krylov.hpp"

namespace roofbeam::ci {

struct Suspicion {
  std::span<const double> energies;  ///< Of the first vectors, which are found. They rise.
  double residual = 0;               ///< That those have at most.
  KeptVectors beyond;                ///< These and their next vector are the last vectors. It uses them up.
  Index seed = 0;
  Index dimension = 0;
  double clear_to = 0;  ///< A state up to here is overlooked less than once in 10,000 times.
  double ceiling = 0;   ///< A Ritz value below this shows a state.
};

/// The Lanczos polynomials at one energy, by the pivots of the tridiagonal matrix less that energy.
struct PolynomialsAt {
  double energy = 0;
  double pivot = 1;
  double value = 1;
  double sum_of_squares = 1;
};

/// With its vectors, which follow the states, all that a check needs to go on.
struct CheckState {
  Index ritz_vectors = 0;
  double highest_guarded = 0;
  LanczosRecurrence::Scalars recurrence{};
  PolynomialsAt low;
  PolynomialsAt high;

  /// The Ritz vectors, two that stand for their couplings, and the two newest of the recurrence.
  Index vectors() const { return ritz_vectors + (ritz_vectors > 0 ? 4 : 2); }
};

/// Goes on from `state` if that has the same bounds, and leaves it empty. After each product it calls
/// `goes_on`, with a state to resume from unless that was the last. If it may not go on, a state counts as
/// missed. Collective.
bool misses_a_state(const Suspicion& suspicion, std::optional<CheckState>& state, const Apply& hamiltonian,
                    Vectors& vectors, SearchCourse& course, const std::function<bool()>& goes_on);

}  // namespace roofbeam::ci
