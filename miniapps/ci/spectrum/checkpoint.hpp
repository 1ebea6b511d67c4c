#pragma once

// A search on disk: a line of JSON, and then whole vectors as they lie in memory, so that any number of ranks
// can go on from it. Both functions are collective.

#include "miniapps/ci/spectrum/lanczos.hpp"

namespace roofbeam::ci {

struct Checkpoint {
  std::string path;
  std::string problem;  ///< Differs wherever the vectors would.
  Index dimension = 0;

  /// Whole or not at all. Throws RunError.
  void save(const Communicator& world, const Progress& progress, const Vectors& vectors) const;
  /// A file that is missing or empty is a fresh start. Throws InputError for any but this problem's.
  Progress load(const Communicator& world, Vectors& vectors) const;
};

}  // namespace roofbeam::ci
