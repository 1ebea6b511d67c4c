#pragma once

// All that is known of the Hamiltonian's matrix without its values or its teams. Every working rank has the
// whole.

#include "common/system/target.hpp"
#include "miniapps/ci/plan/pair_places.hpp"
#include "miniapps/ci/plan/row_groups.hpp"

namespace roofbeam::ci {

/// The paper's kinds of bundle. It calls the two in the middle PP and NN, and the last PN.
enum Term : std::uint8_t { diagonal_term, rows_term, columns_term, mixed_term };
inline constexpr int terms = 4;

template <class Value>
using ByTerm = std::array<Value, terms>;

/// For each pair of sectors.
class SectorTable {
 public:
  explicit SectorTable(const Side& side) : size_(std::ssize(side.sectors)), values_(size_ * size_) {}

  Index& operator()(Index to, Index from) { return values_[to * size_ + from]; }
  Index operator()(Index to, Index from) const { return values_[to * size_ + from]; }

 private:
  Index size_;
  std::vector<Index> values_;
};

/// Links to one sector, and to one part where the rows are cut.
struct LinkRun {
  int sector;
  int part;
  Index count;
};

/// `cuts` are the ends of the parts.
void find_runs(const Side& side, std::span<const Removal> links, std::span<const Index> cuts,
               std::vector<LinkRun>& runs);

/// The sum of a table by sectors of rows, over the jumps between two lists of links.
double sum_over_jumps(const Side& side, const SectorTable& table, std::span<const Removal> from,
                      std::span<const Removal> to);

/// The pairs of states that a single lists for a row, and the lanes that it moves for them.
struct RowMoves {
  Index pairs = 0;
  Index lanes = 0;
};

struct Structure {
  /// With an empty `make_table`, it has no links, as if nothing acted on the basis. Throws InputError.
  Structure(const Space& space, const Nucleus& nucleus, const Target& target = {}, Index ranks = 1,
            const TableMaker& make_table = private_table);

  /// "spe", "pp", "nn" or "pn".
  std::string_view name(int term) const;
  /// For each of so many ranks that share its links.
  Index bytes(Index sharing) const;

  Index lanes;  ///< Of the vectors that it is planned for.
  Basis basis;
  std::array<Intermediates, 2> like;
  std::array<Intermediates, 2> mixed;  ///< Empty unless both sides have particles.
  std::array<IntermediateSectors, 2> mixed_sectors;
  ByTerm<PairPlaces> places;

  /// The jumps within a side, between its sectors.
  std::array<SectorTable, 2> like_jumps;
  /// By two sectors of rows, summed over the columns that they have: the columns' jumps for the force within
  /// that side, their one-body jumps, and those with the ones that Pauli forbids, as a single does them.
  SectorTable column_jumps;
  SectorTable mixed_jumps;
  SectorTable dense_mixed_jumps;
  /// The last with each sector's members rounded up to whole vectors.
  SectorTable issued_mixed_jumps;
  std::vector<RowMoves> row_moves;  ///< By sector of rows.
  RowGroups row_groups;
};

}  // namespace roofbeam::ci
