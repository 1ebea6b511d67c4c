#pragma once

// The force within a side as pieces of work. A strip is a few spectators of the other side, with all the
// determinants that go with them. Where there are too few strips for the threads, as with one species alone,
// or a strip would be too long, its intermediates are cut into pieces.

#include "miniapps/ci/plan/dealing.hpp"

namespace roofbeam::ci {

/// The jumps through some intermediates, between some determinants. It reaches at most `most_lines` of each.
struct LikePiece {
  Range input;
  Range output;
  Range intermediates;
  bool is_cut = false;   ///< Other pieces then write to the same determinants.
  bool is_first = true;  ///< Of those, and so it counts their traffic.
};

struct LikeTask {
  Range spectators;  ///< One strip if the piece is cut.
  Index width;       ///< The spectators in a strip, at most.
  Index piece;
  double cost;
};

struct LikeTasks {
  int threads = 1;  ///< That the work is worth.
  std::vector<LikePiece> pieces;
  /// A rank's own. They write to different entries, and threads take them as they come free.
  std::vector<LikeTask> whole;
  /// Each of these goes into a strip of its own.
  std::vector<Wave<LikeTask>> cut;
};

/// `lanes` are those of a vector.
LikeTasks plan_like_tasks(const Structure& structure, int which, const TeamPlace& assignment, int threads,
                          Index lanes);

/// That each thread may do, if they have so many entries.
Index strips_in_a_wave(const Structure& structure, Index entries, int threads);
/// The most spectators in a strip of this sector. One alone has the lanes go along the matrix instead.
Index strip_width(const Structure& structure, int which, const Sector& spectators, Index lanes);
/// Within the side, from the determinants that go with `spectators` to the same.
Index jumps_beside(const SectorTable& jumps, const Sector& spectators);
/// The part of a matrix's columns that Pauli leaves to an intermediate.
double unblocked_part(const Side& side);

}  // namespace roofbeam::ci
