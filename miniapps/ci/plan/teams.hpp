#pragma once

// The rows are cut into fragments, and so the matrix into blocks. Each block that has work gets a team of
// ranks, in proportion to that work. Apart from this, every rank owns an equal slice of each vector.

#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/plan/structure.hpp"

namespace roofbeam::ci {

using models::MatrixBlock;

enum class Algorithm : std::uint8_t { original, locality, balanced, blocked };
inline constexpr std::array<std::string_view, 4> algorithm_names{"original", "locality", "balanced",
                                                                 "blocked"};

/// The relative cost of an operation of each term in the paper's algorithms, until it is measured.
inline constexpr ByTerm<double> assumed_weights{0.3, 0.15, 1, 1};

/// The time of the blocked kernel, in multiply-adds. Each entry that it touches goes to or from a panel once
/// for every way of taking particles out.
double blocked_cost(const Basis& basis, int term, Index multiply_adds, Index entries);

/// One rank's place in the product.
struct Assignment {
  Range output;  ///< Rows.
  Range input;
  Index team_size = 1;
  Index member = 0;
};

class Teams {
 public:
  /// By default, as many fragments as leave a block about three ranks. Throws InputError.
  Teams(const Structure& structure, Algorithm algorithm, Index ranks, std::optional<Index> fragments);

  Index ranks() const { return blocks_.back().team.end; }
  const std::vector<Range>& fragments() const { return fragments_; }
  /// In the order of their teams.
  const std::vector<MatrixBlock>& blocks() const { return blocks_; }
  Assignment assignment(Index rank) const;

 private:
  std::vector<Range> fragments_;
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
