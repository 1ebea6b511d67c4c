#pragma once

// The ranks find their parts of the tree in stages. At first all are one team. In each stage every team
// splits into a few smaller ones, until each rank is alone, so there are about log P stages.

#include <vector>

#include "common/parallel/box.hpp"
#include "miniapps/fmm/plan/plan.hpp"

namespace roofbeam::fmm {

/// A stage, as one team goes through it. A team is known by its first rank.
struct Stage {
  Range team;
  std::vector<Range> parts;  ///< The teams that it splits into.
  Index own_part = 0;
  bool is_last = false;        ///< Then each part is one rank.
  Index blocks_in_a_part = 1;  ///< At the least, where it has the leaves.

  /// The most points in a block, if the team has so many.
  Index block_limit(Index points, Index leaf_size) const;
};

class Stages {
 public:
  Stages(Index ranks, const Plan& plan);

  /// None on one rank.
  int count() const { return to_int(teams_.size()) - 1; }
  Index teams_before(int stage) const { return teams_[stage]; }
  /// A rank's team before a stage. After the last, that is the rank alone.
  Range team_of(Index rank, int stage) const;
  Stage of(Index rank, int stage) const;

 private:
  Index ranks_;
  std::vector<Index> teams_{1};  ///< How many there are before each stage, and after the last.
};

}  // namespace roofbeam::fmm
