#include "miniapps/ci/plan/rank_use.hpp"

#include "common/base/work.hpp"
#include "miniapps/ci/plan/memory.hpp"

namespace roofbeam::ci {

RankUse choose_rank_use(const Problem& problem, const Choices& choices, Index ranks, const Target& target) {
  constexpr double most_growth = 1.25;
  const Index sharing = target.sharing_ranks();
  const Index on_last = ranks % sharing;
  const Index working = ranks - on_last;
  const Index asked_fragments = choices.fragments.value_or(1);
  if (on_last == 0 || asked_fragments * asked_fragments > working) return ranks;

  // From the basis alone, since an idle rank is never to make the links.
  const Basis basis(problem.space, problem.nucleus);
  const double vector_bytes = real(basis.dimension()) * double_bytes;
  const Index fragments = choices.fragments.value_or(usual_fragments(basis.dimension(), ranks, sharing));
  const Index vectors = choices.states > 0 ? choices.states + least_spare_vectors : 2;
  double of_a_node = 2 * vector_bytes / real(fragments);
  double of_a_rank = program_bytes + real(vectors) * vector_bytes / real(ranks);
  for (const int which : {rows, columns}) {
    const Side& side = basis.side(which);
    of_a_node += real(side.size() * (like_links(side) + side.particles)) * sizeof(Removal);
    of_a_rank += real(side.size() * (side.particles + 1)) * sizeof(StateNumber);
  }
  const auto bytes_among = [&](Index on_node) { return of_a_rank + of_a_node / real(on_node); };
  return {ranks, bytes_among(on_last) > most_growth * bytes_among(sharing) ? on_last : 0};
}

}  // namespace roofbeam::ci
