#pragma once

// An intermediate is what is left of a determinant when one or two particles are taken out. Its links lead to
// the determinants that leave it. Any two links of one intermediate make a jump, so the links hold all jumps
// in a small part of their room.

#include "miniapps/ci/plan/basis.hpp"
#include "miniapps/ci/plan/tables.hpp"

namespace roofbeam::ci {

struct Removal {
  std::int32_t determinant = 0;
  /// The state that is taken out or, for two, the lower times the number of states plus the higher.
  std::int32_t taken = 0;
  float sign = 1;
};

/// Each one's links are in the order of their determinants.
struct Intermediates {
  std::span<const Removal> links;
  std::vector<Index> starts{0};
  std::shared_ptr<const void> table;  ///< Holds the links.

  Index size() const { return std::ssize(starts) - 1; }
  std::span<const Removal> operator[](Index i) const {
    return links.subspan(starts[i], starts[i + 1] - starts[i]);
  }
  /// The first that leads to no determinant before this one, if they are in the order of their first.
  Index first_from(Index determinant) const;
  /// For each of so many ranks that share them.
  Index bytes(Index sharing) const;
};

/// Those that lead to these determinants.
std::span<const Removal> links_within(std::span<const Removal> links, Range determinants);

/// How many particles the force within a side acts on. A lone one meets only one-body terms.
inline int like_bodies(const Side& side) { return std::min(2, side.particles); }
/// The ways to take them out of one determinant.
inline Index like_links(const Side& side) {
  return side.particles < 2 ? side.particles : side.particles * (side.particles - 1) / 2;
}

/// For the force within a side: `like_bodies` particles out. Each keeps to one family, and they are in the
/// order of their first determinants.
Intermediates like_intermediates(const Side& side, const TableMaker& make_table);

/// For the force between the sides: one particle out. They are by weight, then by M and parity.
Intermediates mixed_intermediates(const Side& side, const TableMaker& make_table);
Numbers numbers_left(const Side& side, const Removal& one_taken);

/// Mixed intermediates with equal numbers, which the same matrix acts on.
struct IntermediateSectors {
  std::vector<Range> members;
  std::vector<Numbers> numbers;
  /// For each sector, every state that leads on from some member, with the first determinant of the sector
  /// that it leads to.
  Intermediates slots;
};

IntermediateSectors group_by_numbers(const Side& side, const Intermediates& mixed);

}  // namespace roofbeam::ci
