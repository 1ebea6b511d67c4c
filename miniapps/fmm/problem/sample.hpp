#pragma once

// A sample of the targets, at which results are held against exact sums.

#include <algorithm>
#include <vector>

#include "common/base/random.hpp"
#include "miniapps/fmm/problem/results.hpp"

namespace roofbeam::fmm {

/// Decides which of a rank's targets are drawn. The chances are shared out in equal parts: one evenly, and
/// one by the squares of each guide.
struct Lottery {
  struct Guide {
    ConstResults values;
    int kind;
    long double factor;  ///< With it, the squares add up to 1 over all ranks.
  };

  Index size = 0;  ///< Of the sample, on average.
  Index all_targets = 0;
  Range own_targets;  ///< Numbered over all ranks, so that any number of ranks has the same luck.
  std::vector<Guide> guides;

  double chance_of(Index target) const {
    if (all_targets <= size) return 1;
    long double shares = 1 / real(all_targets);
    for (const auto& [values, kind, factor] : guides) shares += factor * values.square_at(kind, target);
    return std::min(1.0, real(size) * (static_cast<double>(shares) / real(1 + std::ssize(guides))));
  }
  bool draws(Index target) const { return uniform_at(~(own_targets.begin + target)) < chance_of(target); }
};

/// A rank's part of a sample, in the order of its targets.
struct Drawn {
  std::vector<Index> targets;
  std::vector<double> chances;
};

/// What sources give at one target, as exactly as doubles allow.
struct ReferenceSum {
  std::array<long double, 4> field{};
  /// Of the magnitudes of single sources' potentials, and of their gradients, without any screening.
  std::array<double, 2> largest_part{};
  std::array<double, 2> sum_of_parts{};
};

}  // namespace roofbeam::fmm
