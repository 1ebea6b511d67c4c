#pragma once

// The paper's jumps: a side's part of an operation, from one determinant to another. They are listed by the
// two sectors, and each list is in the order of the final determinants.

#include <map>

#include "miniapps/ci/plan/operator.hpp"

namespace roofbeam::ci::cpu {

/// The ends are rows, or places within a row.
struct LikeJump {
  std::int32_t to;
  std::int32_t from;
  double element;
};

struct OneBodyJump {
  std::int32_t to;
  std::int32_t from;
  StateNumber added;
  StateNumber taken;
  float sign;
};

/// The final and the first sector.
using SectorPair = std::pair<int, int>;

template <class Jump>
using JumpLists = std::map<SectorPair, std::vector<Jump>>;

struct JumpScope {
  int side;
  Range to;
  Range from;
  std::function<bool(int to, int from)> is_wanted;  ///< By sector.
};

JumpLists<LikeJump> like_jumps(const Structure& structure, const OperatorTables& op, const JumpScope& scope);
JumpLists<OneBodyJump> one_body_jumps(const Structure& structure, const JumpScope& scope);

}  // namespace roofbeam::ci::cpu
