#pragma once

// A search on disk: a line of JSON, and then whole vectors as they lie in memory, so that any number of ranks
// can go on from it. Everything is collective.

#include "miniapps/ci/problem/problem.hpp"
#include "miniapps/ci/spectrum/lanczos.hpp"

namespace roofbeam::ci {

struct Checkpoint {
  std::string path;
  const Problem& problem;
  Index dimension = 0;
  Index states = 0;  ///< As asked for. A file that was saved for another number serves too.
  double tolerance = 0;

  /// Whole or not at all. Throws RunError.
  void save(const Communicator& world, const SearchState& progress, const Vectors& vectors) const;
  /// A file that is missing or empty is a fresh start. Throws InputError for any but this problem's.
  /// `make_room` is told how many spurious states the search has met, and returns how many states to load.
  SearchState load(const Communicator& world, Vectors& vectors,
                   const std::function<Index(Index spurious)>& make_room) const;
};

/// A search whose checkpoint was removed starts afresh in both parities. So this removes the second's if the
/// first's is gone. Throws InputError if that file is no checkpoint.
void drop_orphan_of(const Communicator& world, const std::string& path, const std::string& other);

}  // namespace roofbeam::ci
