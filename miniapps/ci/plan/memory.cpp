#include "miniapps/ci/plan/memory.hpp"

#include <algorithm>

#include "common/base/work.hpp"
#include "miniapps/ci/plan/gpu_panels.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "miniapps/ci/plan/panels.hpp"
#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

/// On a rank that works alone, what arrives to be summed takes the place of the input.
Index bytes_of_fragments(const Basis& basis, const Teams& teams) {
  if (teams.ranks() == 1) return 0;
  Index most = 0;
  teams.for_each_slice(&MatrixBlock::output, [&](const TeamPlace& place, const SliceTraffic& arriving) {
    const Index input = place.part_of(basis.states_of(place.input)).size();
    most = std::max(most,
                    place.part_of(basis.states_of(place.output)).size() +
                        (place.crew.size() > 1 ? input + arriving.values : std::max(input, arriving.values)));
  });
  return double_bytes * most;
}

Index observables_of(const Space& space) { return has_quanta(space) ? 3 : 2; }

Index own_bytes_of_an_operator(const Structure& structure, const Target& target) {
  return own_bytes_of_table(OperatorTables::bytes(structure), target.sharing_ranks());
}

/// The links of the input and of the output, the rows' starts, and a rotation's sums.
Index bytes_of_gpu_tables(const Structure& structure, const Teams& teams, const Target& target) {
  Index links = 0;
  for (int term = rows_term; term < terms; ++term) links += TermPanels(structure, term).link_bytes();
  return (teams.fragments().size() > 1 ? 2 : 1) * links +
         3 * double_bytes * structure.basis.side(rows).size() + target.gpu.cache_bytes / 4;
}

}  // namespace

Index VectorBudget::vectors_for(Index states) const {
  return std::clamp(affordable, states + least_spare_vectors, usual_vectors(states));
}

Index bytes_of_tables(const Problem& problem, const Structure& structure, Index sharing) {
  constexpr Index element_bytes = 64;
  return problem.counted_elements.value_or(std::ssize(problem.interaction.two_body)) * element_bytes +
         structure.bytes(sharing);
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

Index bytes_of_product(const Structure& structure, const Teams& teams, Algorithm algorithm,
                       const Target& target) {
  return own_bytes_of_an_operator(structure, target) +
         (target.is_gpu() ? bytes_of_gpu_tables(structure, teams, target)
                          : bytes_of_panels(structure, teams, target.threads)) +
         bytes_of_fragments(structure.basis, teams) +
         (algorithm == Algorithm::blocked ? 0 : bytes_of_jumps(structure, teams));
}

Index bytes_of_observables(const Space& space, const Structure& structure, const Target& target) {
  return observables_of(space) * own_bytes_of_an_operator(structure, target);
}

Index bytes_more_on_last_node(const Problem& problem, const Structure& structure, const Teams& teams,
                              bool has_observables) {
  const Index on_last = teams.ranks() % teams.sharing();
  if (on_last == 0) return 0;
  const Index operators = 1 + (has_observables ? observables_of(problem.space) : 0);
  const auto tables = [&](Index sharing) {
    return structure.bytes(sharing) +
           operators * own_bytes_of_table(OperatorTables::bytes(structure), sharing);
  };
  return tables(on_last) - tables(teams.sharing());
}

}  // namespace roofbeam::ci
