#pragma once

// What a rank holds besides its vectors, and so how many of those a search may take. What ranks share
// counts for each in equal parts.

#include "miniapps/ci/plan/teams.hpp"
#include "miniapps/ci/problem/problem.hpp"

namespace roofbeam::ci {

/// Beyond one for each state.
inline constexpr Index least_spare_vectors = 7;
/// More than this would cost more in orthogonalisation than it saves in products.
constexpr Index usual_vectors(Index states) { return 2 * states + 30; }

struct VectorBudget {
  Index affordable = 0;
  bool is_limit = false;  ///< Otherwise a search takes more if it cannot do with less.

  Index vectors_for(Index states) const;
};

Index bytes_of_tables(const Problem& problem, const Structure& structure, Index sharing);
/// The rows' jumps of the largest rank, and those of the columns, which every rank may need all of.
Index bytes_of_jumps(const Structure& structure, const Teams& teams);
/// The Hamiltonian, the room that its algorithm works in, and the largest rank's fragments.
Index bytes_of_product(const Structure& structure, const Teams& teams, Algorithm algorithm,
                       const Target& target);
/// The operators that a search holds besides the Hamiltonian.
Index bytes_of_observables(const Space& space, const Structure& structure, const Target& target);
/// The few ranks of a last node each have a larger share of its tables. This is what that adds to the largest
/// rank's memory.
Index bytes_more_on_last_node(const Problem& problem, const Structure& structure, const Teams& teams,
                              bool has_observables);

}  // namespace roofbeam::ci
