#pragma once

// The rows are cut into fragments, and so the matrix into blocks. Each block that has work gets a team of
// ranks, in proportion to that work. Apart from this, every rank owns an equal slice of each vector.
// The members of a team that share memory are a crew. They have one copy of each fragment between them, and
// work in it as one rank's threads do.

#include "common/base/callable_ref.hpp"
#include "miniapps/ci/plan/choices.hpp"
#include "miniapps/ci/plan/structure.hpp"

namespace roofbeam::ci {

/// What takes one fragment of the input to one of the output.
struct MatrixBlock {
  Index output = 0;
  Index input = 0;
  Range team;
  ByTerm<Index> operations{};
  /// Of the force between the sides, with the terms that Pauli forbids, which `blocked` does as zeros.
  Index dense_operations = 0;
  /// Those with the idle lanes of their vectors, and the lanes that it takes in and puts back.
  Index issued_operations = 0;
  Index moved_lanes = 0;
  /// The entries of the two vectors that `blocked` reads, and that it updates.
  ByTerm<Index> reads{};
  ByTerm<Index> updates{};
  Index row_jumps = 0;
};

/// Of each jump that the paper's algorithms store.
inline constexpr Index jump_bytes = 16;

/// The relative cost of an operation of each term in the paper's algorithms, until it is measured.
inline constexpr ByTerm<double> assumed_weights{0.3, 0.15, 1, 1};

/// The time of the blocked kernel, in multiply-adds. Each entry that it touches goes to or from a panel once
/// for every way of taking particles out.
double blocked_cost(const Basis& basis, int term, Index multiply_adds, Index entries);

/// One rank's place in the product. An idle rank has no rows.
struct TeamPlace {
  Range output;  ///< Rows.
  Range input;
  Index team_size = 1;
  Index member = 0;
  Range crew{0, 1};             ///< Members, with this one.
  bool may_have_crews = false;  ///< Of several ranks. The whole team agrees on this.

  Index place_in_crew() const { return member - crew.begin; }
  /// What this rank fills or empties of its crew's copy of these states.
  Range part_of(Range states) const { return share(states, crew.size(), place_in_crew()); }
};

/// What a rank's slice of a vector has to do with the crews that hold copies of it.
struct SliceTraffic {
  Index size = 0;
  Index peers = 0;
  Index values = 0;  ///< Over all its peers.
  Index kept = 0;    ///< In the rank's own part of a copy.
  Index handed = 0;  ///< All of that part, if others work on it in place.
};

Index usual_fragments(Index dimension, Index ranks, Index sharing);

class Teams {
 public:
  /// Each node holds `sharing` ranks in a row, but for the last. Throws InputError.
  Teams(const Structure& structure, Algorithm algorithm, Index ranks, std::optional<Index> fragments,
        Index sharing = 1);

  Index ranks() const { return ranks_; }
  Index sharing() const { return sharing_; }
  /// Of rows.
  const std::vector<Range>& fragments() const { return fragments_; }
  Range states_in(Index fragment) const { return fragment_states_[fragment]; }
  /// The states of each vector that a rank owns. A rank beyond `ranks()` is idle, and owns none.
  Range slice(Index rank) const {
    const Index dimension = fragment_states_.back().end;
    return rank < ranks_ ? share(dimension, ranks_, rank) : Range{dimension, dimension};
  }
  /// The ranks whose slices meet these states.
  Range owners_of(Range states) const;
  /// In the order of their teams.
  const std::vector<MatrixBlock>& blocks() const { return blocks_; }
  Index crews_of(const MatrixBlock& block) const {
    return ceil_div(block.team.end, sharing_) - block.team.begin / sharing_;
  }
  /// Of all terms and blocks.
  double operations() const;
  Index bytes() const { return static_cast<Index>(blocks_.capacity() * sizeof(MatrixBlock)); }
  TeamPlace assignment(Index rank) const;
  /// For each rank in turn, with the copies of the blocks' input or of their output.
  void for_each_slice(Index MatrixBlock::* fragment_of,
                      CallableRef<const TeamPlace&, const SliceTraffic&> visit) const;

 private:
  void apportion_ranks(const Basis& basis, Algorithm algorithm);
  TeamPlace place_in(const MatrixBlock& block, Index rank) const;

  Index ranks_;
  Index sharing_;
  std::vector<Range> fragments_;
  std::vector<Range> fragment_states_;
  std::vector<MatrixBlock> blocks_;
};

/// The operations that write to each of the output rows.
std::vector<ByTerm<Index>> writes_to_rows(const Structure& structure, Range output, Range input);

/// Cuts a list of rows into runs, so that the greatest weighted sum of writes is least.
std::vector<Range> cut_by_writes(std::span<const ByTerm<Index>> writes, const ByTerm<double>& weights,
                                 Index parts);

struct ThreadRegion {
  std::vector<Range> runs;
  double work = 0;
};

/// Regions with equal weighted sums of writes. Each is one run of rows, as in the paper, unless some rows are
/// too heavy for that: those are dealt out first, and runs of the others make up the difference.
std::vector<ThreadRegion> regions_by_writes(std::span<const ByTerm<Index>> writes,
                                            const ByTerm<double>& weights, int threads);

}  // namespace roofbeam::ci
