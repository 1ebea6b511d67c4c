#pragma once

// An operator's values in the M scheme, from which the product rebuilds each element of its matrix.

#include "miniapps/ci/plan/structure.hpp"
#include "miniapps/ci/plan/tables.hpp"

namespace roofbeam::ci {

struct OperatorTables {
  /// Throws InputError unless the structure and the interaction are both of this space.
  OperatorTables(const Structure& structure, const Space& space, const Interaction& interaction,
                 const TableMaker& make_table = private_table);

  static Index bytes(const Structure& structure);

  /// The single-particle energies of each determinant, by side.
  std::array<std::span<const double>, 2> energies;
  /// As `Structure::places` says. One-body terms that change the orbit are folded into the like ones.
  ByTerm<std::span<const double>> elements;
  std::shared_ptr<const void> table;  ///< Holds them all.
};

}  // namespace roofbeam::ci
