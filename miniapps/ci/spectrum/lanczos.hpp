#pragma once

// The lowest eigenvectors by thick-restart Lanczos. One start vector leads to only one vector of each level.
// So the search goes in rounds, each from a new start that is orthogonal to all found, until a check shows
// that none is missed.

#include "miniapps/ci/spectrum/missed_states.hpp"
#include "miniapps/ci/spectrum/symmetry.hpp"

namespace roofbeam::ci {

/// With the vectors, all that a search needs to go on.
struct SearchState {
  std::vector<double> energies;  ///< Of the first vectors, which are found. They rise.
  KeptVectors kept;              ///< The vectors after them, and then one more. Empty between rounds.
  Index rounds = 0;
  Index products = 0;
  bool is_done = false;
  Index spurious = 0;  ///< The states that it looks for beyond those asked for, since so many may not count.
  bool needs_full_care = false;     ///< Three terms have failed.
  std::optional<CheckState> check;  ///< While one runs, between rounds.

  Index vectors() const {
    return std::ssize(energies) + (kept.values.empty() ? 0 : std::ssize(kept.values) + 1) +
           (check ? check->vectors() : 0);
  }
  /// Forgets the states, and asks for full care.
  void start_again() {
    *this = {.rounds = rounds, .products = products, .spurious = spurious, .needs_full_care = true};
  }
};

struct Search {
  Index dimension = 0;
  Index states = 0;
  double tolerance = 0;   ///< On the norm of each residual.
  bool is_saved = false;  ///< In a checkpoint, which needs frequent restarts.
  Apply hamiltonian;
  /// Within a degenerate level, vectors are made eigenvectors of those of these that commute with it.
  std::vector<Symmetry*> symmetries;
  /// Called where the search could be resumed.
  std::function<void(const SearchState&)> on_restart;
  /// Called after most products, with the lowest energy so far and the residual that holds the round up. A
  /// check for missed states has none.
  std::function<void(const SearchState&, double energy, std::optional<double> residual)> on_step;
};

/// Goes on from `progress`, which may be of a search for fewer states, and leaves the states in the first
/// vectors. It does not verify them. Collective. Throws InputError if the search lacks a part, or room.
void find_lowest(const Search& search, Vectors& vectors, SearchState& progress, SearchCourse& course);

/// Lowers the residuals of the states found, with one short run of Lanczos from each that needs it.
/// Collective.
void refine_states(const Search& search, std::span<const double> residuals, Vectors& vectors,
                   SearchCourse& course);

}  // namespace roofbeam::ci
