#include "miniapps/ci/plan/memory.hpp"

#include <algorithm>

#include "common/base/work.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "miniapps/ci/plan/panels.hpp"
#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

/// What arrives to be summed takes the place of the input.
Index bytes_of_fragments(const Teams& teams) {
  if (teams.ranks() == 1) return 0;
  const std::vector<SliceTraffic> traffic = teams.traffic(&MatrixBlock::output);
  Index most = 0;
  for (const MatrixBlock& block : teams.blocks()) {
    for (Index rank = block.team.begin; rank < block.team.end; ++rank)
      most = std::max(most, teams.states_in(block.output).size() +
                                std::max(teams.states_in(block.input).size(), traffic[rank].values));
  }
  return double_bytes * most;
}

}  // namespace

Index VectorBudget::vectors_for(Index states) const {
  return std::clamp(affordable, states + least_spare_vectors, usual_vectors(states));
}

Index bytes_of_tables(const Problem& problem, const Structure& structure) {
  constexpr Index element_bytes = 64;
  return std::ssize(problem.interaction.two_body) * element_bytes + structure.bytes();
}

Index bytes_of_jumps(const Structure& structure, const Teams& teams) {
  Index jumps = 0;
  for (const MatrixBlock& block : teams.blocks())
    jumps = std::max(jumps, block.row_jumps / block.team.size());
  for (const Intermediates* each : {&structure.like[columns], &structure.mixed[columns]}) {
    for (Index i = 0; i < each->size(); ++i) jumps += std::ssize((*each)[i]) * std::ssize((*each)[i]);
  }
  return jumps * jump_bytes;
}

Index bytes_of_product(const Structure& structure, const Teams& teams, Algorithm algorithm, int threads) {
  return OperatorTables::bytes(structure) + bytes_of_panels(structure, teams, threads) +
         bytes_of_fragments(teams) + (algorithm == Algorithm::blocked ? 0 : bytes_of_jumps(structure, teams));
}

Index bytes_of_observables(const Space& space, const Structure& structure) {
  return (has_quanta(space) ? 3 : 2) * OperatorTables::bytes(structure);
}

}  // namespace roofbeam::ci
