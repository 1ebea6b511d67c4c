#include "miniapps/fmm/exchange/peers.hpp"

#include "miniapps/fmm/exchange/team_reduction.hpp"

namespace roofbeam::fmm {

RealPeers::RealPeers(const Communicator& world, std::span<Migration> migrations)
    : world_(world), migrations_(migrations) {
  for (Migration& migration : migrations) migration.forget();
}

Reductions RealPeers::reductions_in(Range team) {
  const TeamReduction reduction(world_, team);
  return {[reduction](std::span<Index> values) { reduction.sum(values); },
          [reduction](std::span<double> values) { reduction.max(values); }};
}

void RealPeers::move(const Stage& stage, Set set, const Allotment& allotment, Records& records) {
  migrations_[set].move(stage, allotment, records);
}

ListsByRank<BoxReport> RealPeers::ask(const ListsByRank<BoxQuestion>& questions, const Tree& tree) {
  ListsByRank<BoxReport> answers;
  for (const auto& [peer, asked] : exchange_sparsely(world_, questions)) answers[peer] = answer(tree, asked);
  return exchange_sparsely(world_, answers);
}

}  // namespace roofbeam::fmm
