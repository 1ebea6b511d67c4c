#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "common/parallel/exchange.hpp"
#include "common/parallel/node_memory.hpp"
#include "common/parallel/node_window.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/guarded_memory.hpp"

namespace roofbeam {
namespace {

/// The ranks are cut into nodes of this many.
class NodeSharing : public testing::TestWithParam<int> {
 protected:
  NodeSharing() {
    world.count_into(&profiler);
    world.choose_exchange(ExchangeKind::shared, GetParam());
  }
  bool is_mate(int rank) const { return rank / GetParam() == world.rank() / GetParam(); }

  Profiler profiler{1};
  Communicator world{MPI_COMM_WORLD};
};

INSTANTIATE_TEST_SUITE_P(Nodes, NodeSharing, testing::Values(1, 2, 3, 100));

/// From nothing to several times a pipe's ring, and seldom a whole number of words.
std::vector<std::uint8_t> made_up_message(int from, int to, int number) {
  std::mt19937 random(1000 * from + 30 * to + number);
  std::vector<std::uint8_t> bytes(random() % (1U << random() % 21));
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return bytes;
}

TEST_P(NodeSharing, PassesMessagesOfAnyLengthInOrderAndCountsTheirWay) {
  constexpr int lists = 3;
  constexpr int messages_in_a_list = 4;
  const int me = world.rank();
  std::deque<std::vector<std::uint8_t>> sent;
  std::deque<std::vector<std::uint8_t>> expected;
  std::deque<std::vector<std::uint8_t>> received;
  std::vector<Exchange> exchanges;
  Work foreseen;
  for (int number = 0; number < lists * messages_in_a_list; ++number) {
    if (number % messages_in_a_list == 0) exchanges.emplace_back(world);
    for (int peer = 0; peer < world.size(); ++peer) {
      exchanges.back().send(std::span(sent.emplace_back(made_up_message(me, peer, number))), peer);
      expected.push_back(made_up_message(peer, me, number));
      exchanges.back().receive(std::span(received.emplace_back(expected.back().size())), peer);
      const Index bytes = peer == me ? 0 : std::ssize(sent.back());
      foreseen += is_mate(peer) ? Work{.shared_bytes = bytes}
                                : Work{.messages = bytes > 0 ? 1 : 0, .message_bytes = bytes};
    }
  }
  {
    const Region region(profiler, "all");
    for (Exchange& exchange : exchanges) exchange.start();
    // Each rank waits for them in another order.
    for (int list = 0; list < lists; ++list) exchanges[(list + me) % lists].finish();
  }
  EXPECT_TRUE(received == expected);
  EXPECT_EQ(profiler.take().at(0).work, foreseen);
}

TEST_P(NodeSharing, ServesASplitCommunicatorAndMemoryThatMpiCannotReach) {
  const Communicator ring = world.split(world.rank() % 2, -world.rank());
  const int before = (ring.rank() + ring.size() - 1) % ring.size();
  const GuardedMemory memory;
  const Array sent(1, memory);
  const Array received(1, memory);
  double value = ring.rank();
  memory.copy(&value, sent.data(), double_bytes);
  Exchange exchange(ring, memory);
  exchange.send(sent.span(), (ring.rank() + 1) % ring.size());
  exchange.receive(received.span(), before);
  exchange.run();
  memory.copy(received.data(), &value, double_bytes);
  EXPECT_EQ(value, before);
}

TEST_P(NodeSharing, LetsANodesRanksWorkInEachOthersMemory) {
  const NodeMemory memory(world, (world.size() + world.rank()) * double_bytes);
  Exchange exchange(world);
  Index mates = 0;
  for (int peer = 0; peer < world.size(); ++peer) {
    EXPECT_EQ(memory.of(peer) != nullptr, is_mate(peer));
    if (!is_mate(peer)) continue;
    memory.of(peer)[world.rank()] += 100 * world.rank() + peer;
    exchange.hand_over(double_bytes, peer);
    exchange.take_over(peer);
    ++mates;
  }
  {
    const Region region(profiler, "all");
    exchange.run();
  }
  for (int peer = 0; peer < world.size(); ++peer)
    EXPECT_EQ(memory.mine()[peer], is_mate(peer) ? 100 * peer + world.rank() : 0);
  EXPECT_EQ(std::ssize(memory.sharers()), mates);
  EXPECT_EQ(profiler.take().at(0).work, Work{.shared_bytes = (mates - 1) * double_bytes});
}

TEST_P(NodeSharing, BuildsATableOnceOnANode) {
  constexpr Index entries = 10'007;
  Index built = 0;
  const NodeTable table(world, entries * Index{sizeof(int)},
                        [&](std::span<std::byte> bytes, int part, int parts) {
                          const Range mine = share(entries, parts, part);
                          int* values = reinterpret_cast<int*>(bytes.data());
                          std::iota(values + mine.begin, values + mine.end, to_int(mine.begin));
                          built = mine.size();
                        });
  EXPECT_EQ(std::accumulate(table.data<int>(), table.data<int>() + entries, Index{0}),
            entries * (entries - 1) / 2);
  EXPECT_EQ(world.reduced(built, Reduction::sum), entries * ceil_div(world.size(), GetParam()));
}

TEST(NodeMemory, IsPrivateWithPlainMessages) {
  const Communicator world(MPI_COMM_WORLD);
  const NodeMemory memory(world, 64);
  EXPECT_EQ(memory.sharers().size(), 1);
  EXPECT_EQ(memory.mine()[7], 0);
  if (world.size() > 1) {
    EXPECT_THROW(Exchange(world).take_over((world.rank() + 1) % world.size()), std::logic_error);
  }
}

TEST(NodeWindow, IsRefusedOnAllRanksWhereTheNodeHasNoRoom) {
  const Communicator world(MPI_COMM_WORLD);
  const auto all = static_cast<Index>(std::filesystem::space("/dev/shm").capacity);
  EXPECT_EQ(NodeWindow::allocate(world.handle(), world.rank() + 1 == world.size() ? all : 0), nullptr);
}

Index shared_mappings() {
  std::ifstream maps("/proc/self/maps");
  Index count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find(" rw-s ") != std::string::npos ? 1 : 0;
  return count;
}

TEST(NodeMemory, MayBeLeftInAnyOrderAndIsThenFreed) {
  const auto use_and_leave = [] {
    Communicator world(MPI_COMM_WORLD);
    world.choose_exchange(ExchangeKind::shared);
    std::optional<NodeMemory> memory(std::in_place, world, 1 << 16);
    if (world.is_root()) {
      memory->mine()[1000] = 7;
      memory.reset();
    }
    world.barrier();
    if (memory) {
      EXPECT_EQ(memory->of(0)[1000], 7);
    }
  };
  use_and_leave();
  const Index at_first = shared_mappings();
  for (int solver = 0; solver < 10; ++solver) use_and_leave();
  EXPECT_LE(shared_mappings(), at_first + 4);
}

// Rank 0's handles of the last two windows are in another order than rank 1's. MPI_Finalize must not hang.
TEST(NodeWindow, MayRemainOnDifferentRanksUntilMpiEnds) {
  const Communicator world(MPI_COMM_WORLD);
  if (world.size() < 3) GTEST_SKIP();
  const Communicator without_1 = world.split(world.rank() == 1 ? 1 : 0);
  const Communicator without_2 = world.split(world.rank() == 2 ? 1 : 0);
  const auto window_on = [](const Communicator& ranks) {
    return ranks.size() > 1 ? NodeWindow::allocate(ranks.handle(), 8) : nullptr;
  };
  std::vector<std::unique_ptr<NodeWindow>> passing(20);
  for (auto& window : passing) window = window_on(without_1);
  static const auto beyond_the_end = window_on(without_2);
  passing.clear();
  world.barrier();
  window_on(without_1);
  EXPECT_EQ(window_on(without_2) != nullptr, world.rank() != 2);
  EXPECT_EQ(beyond_the_end != nullptr, world.rank() != 2);
}

}  // namespace
}  // namespace roofbeam
