#pragma once

// Who sends to whom. It says nothing of any network.

#include <cstdint>
#include <vector>

#include "common/base/index.hpp"
#include "common/base/json.hpp"

namespace roofbeam::models {

/// One direction of a grid of ranks. Along an axis with no reach nothing is sent, and the pattern repeats.
struct RankAxis {
  Index members = 1;
  Index stride = 1;  ///< Between the numbers of two neighbours.
  double reach = 0;  ///< Of a halo: its depth over a block's length. Otherwise 1 where messages go.
  bool periodic = false;
};

enum class Traffic : std::uint8_t {
  all_to_all,  ///< To every other member, `at_once` at a time.
  butterfly,   ///< To the members 1, 2, 4, ... away, one after the other.
  allreduce,   ///< Of `bytes`, by the algorithm that MPI libraries take for that size.
  scatter,     ///< From the first member to the others.
  gather,      ///< The reverse, of as many bytes in all.
  halo,        ///< To the neighbours across faces, edges and corners.
  curve_halo,  ///< Likewise, with the ranks along a Hilbert curve.
  shift,       ///< To the next member.
};

/// How data get to another rank of the same node.
enum class Passage : std::uint8_t {
  mpi,
  pipes,     ///< An `Exchange` copies them through shared memory.
  in_place,  ///< They are handed over, and the peer works on them where they lie.
};

struct Pattern {
  Traffic traffic = Traffic::all_to_all;
  double times = 1;            ///< One after the other.
  double bytes = 0;            ///< From the busiest rank, each time.
  std::vector<RankAxis> axes;  ///< By rising stride.
  Index at_once = INT32_MAX;
  Passage passage = Passage::mpi;  ///< `share_within_nodes` sets it.
};

/// The ranks fall into groups of `members`, whose numbers are `stride` apart.
std::vector<RankAxis> groups_of(Index members, Index stride, Index ranks);

Json describe(const Pattern& pattern);
/// Throws Json::exception or InputError.
Pattern parse_pattern(const Json& described);

}  // namespace roofbeam::models
