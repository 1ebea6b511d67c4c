#pragma once

// The lowest eigenvectors by thick-restart Lanczos. One start vector leads to only one vector of each level.
// So the search goes in rounds, each from a new start that is orthogonal to all found, until one finds
// nothing lower.

#include "miniapps/ci/spectrum/krylov.hpp"

namespace roofbeam::ci {

/// With the vectors, all that a search needs to go on.
struct SearchState {
  std::vector<double> energies;  ///< Of the first vectors, which are found. They rise.
  KeptVectors kept;              ///< The vectors after them, and then one more. Empty between rounds.
  Index rounds = 0;
  Index products = 0;
  bool is_done = false;
  Index spurious = 0;  ///< The states that it looks for beyond those asked for, since so many may not count.

  Index vectors() const {
    return std::ssize(energies) + (kept.values.empty() ? 0 : std::ssize(kept.values) + 1);
  }
};

struct Search {
  Index dimension = 0;
  Index states = 0;
  double tolerance = 0;  ///< On the norm of each residual.
  Apply hamiltonian;
  /// Within a degenerate level, vectors are made eigenvectors of those of these that commute with it.
  std::vector<Apply> symmetries;
  /// Called where the search could be resumed.
  std::function<void(const SearchState&)> on_restart;
  /// Called after most products, with the lowest energy so far and the residual that holds the round up.
  std::function<void(const SearchState&, double energy, double residual)> on_step;
};

/// Goes on from `progress`, which may be of a search for fewer states, and leaves the states in the first
/// vectors. Collective. Throws InputError if the search lacks a part, or room.
void find_lowest(const Search& search, Vectors& vectors, SearchState& progress);

/// Of vector `i`, with `spare` to work in.
double residual_norm(const Apply& hamiltonian, Vectors& vectors, Index i, Index spare, double energy);

}  // namespace roofbeam::ci
