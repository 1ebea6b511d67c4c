#include "common/parallel/sparse_exchange.hpp"

#include <bit>

#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

/// None for most pairs, and for some more than fits into a first message.
std::vector<int> list_between(int from, int to, int round) {
  const int size = std::array{0, 3, 0, 0, 700}[(3 * from + to * to + round) % 5];
  std::vector<int> list(size, 100 * from + to);
  return list;
}

TEST(SparseExchange, BringsEachListAndEachItemToItsRank) {
  for (const int on_a_node : {1, 2, 100}) {
    Communicator world(MPI_COMM_WORLD);
    world.choose_exchange(on_a_node == 1 ? ExchangeKind::messages : ExchangeKind::shared, on_a_node);
    for (int round = 0; round < 5; ++round) {
      ListsByRank<int> outgoing;
      ListsByRank<int> expected;
      std::vector<Addressed<int>> items;
      std::vector<int> expected_items;
      for (int peer = 0; peer < world.size(); ++peer) {
        outgoing[peer] = list_between(world.rank(), peer, round);
        for (const int item : outgoing[peer]) items.push_back({peer, item});
        const std::vector<int> coming = list_between(peer, world.rank(), round);
        if (!coming.empty()) expected[peer] = coming;
        expected_items.insert(expected_items.end(), coming.begin(), coming.end());
      }
      EXPECT_EQ(exchange_sparsely(world, outgoing), expected);
      std::vector<int> delivered = deliver(world, items, {0, world.size()});
      std::ranges::sort(delivered);
      EXPECT_EQ(delivered, expected_items);
    }
  }
}

TEST(SparseExchange, FindsSendersWithinATeamInOneMessageForEachDoubling) {
  Profiler profiler(1);
  Communicator world(MPI_COMM_WORLD);
  world.count_into(&profiler);
  const Range team = world.is_root() ? Range{0, 1} : Range{1, world.size()};
  std::map<int, Index> expected;
  for (Index peer = team.begin; world.rank() == team.begin && peer < team.end; ++peer)
    expected[to_int(peer)] = 10 + peer;
  {
    const Region region(profiler, "test");
    EXPECT_EQ(find_senders(world, {{to_int(team.begin), 10 + world.rank()}}, team), expected);
  }
  EXPECT_EQ(profiler.take().at(0).work.messages, std::bit_width(static_cast<unsigned>(team.size() - 1)));
  EXPECT_TRUE(
      refuses<std::invalid_argument>([&] { find_senders(world, {{to_int(team.end), 1}}, team); }, "no rank"));
}

}  // namespace
}  // namespace roofbeam
