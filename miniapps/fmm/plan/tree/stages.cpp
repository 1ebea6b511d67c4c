#include "miniapps/fmm/plan/tree/stages.hpp"

#include <algorithm>
#include <bit>

namespace roofbeam::fmm {

Index Stage::block_limit(Index points, Index leaf_size) const {
  return std::max(leaf_size, points / (std::ssize(parts) * blocks_in_a_part));
}

/// Before the last stage, teams split into a power of two, as boxes do.
Stages::Stages(Index ranks, const Plan& plan) : ranks_(ranks) {
  Index halvings = std::bit_width(static_cast<std::uint64_t>(ranks - 1));
  for (Index left = ceil_div(halvings, plan.halvings_in_a_stage); left > 0; --left) {
    teams_.push_back(std::min(ranks, teams_.back() << (halvings / left)));
    halvings -= halvings / left;
  }
}

Range Stages::team_of(Index rank, int stage) const {
  const Index teams = teams_[stage];
  const Index team = ((rank + 1) * teams - 1) / ranks_;
  return {team * ranks_ / teams, (team + 1) * ranks_ / teams};
}

Stage Stages::of(Index rank, int stage) const {
  Stage made{.team = team_of(rank, stage), .is_last = stage + 1 == count()};
  for (Index first = made.team.begin; first < made.team.end; first = made.parts.back().end) {
    if (first <= rank) made.own_part = std::ssize(made.parts);
    made.parts.push_back(team_of(first, stage + 1));
  }
  // More blocks give a better estimate of the work, and each costs every rank of the team the same time.
  // Where there are more stages, a rank also has more boxes around it.
  const Index blocks = 3072 / (count() * count());
  made.blocks_in_a_part = std::clamp<Index>(blocks / std::ssize(made.parts), 8, 128);
  return made;
}

}  // namespace roofbeam::fmm
