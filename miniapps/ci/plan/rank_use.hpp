#pragma once

// A node holds the links and its fragments once, however few ranks it has. So the ranks of a last node that
// is nearly empty would need far more memory than the others, and are better left idle.

#include "common/system/target.hpp"
#include "miniapps/ci/plan/choices.hpp"
#include "miniapps/ci/problem/problem.hpp"

namespace roofbeam::ci {

/// Idle ranks are the last ones. They take part in every collective call, but hold no slice and no links.
struct RankUse {
  RankUse(Index ranks, Index idle_ones = 0) : all(ranks), idle(idle_ones) {}

  Index working() const { return all - idle; }

  Index all;
  Index idle;
};

/// Throws InputError.
RankUse choose_rank_use(const Problem& problem, const Choices& choices, Index ranks, const Target& target);

}  // namespace roofbeam::ci
