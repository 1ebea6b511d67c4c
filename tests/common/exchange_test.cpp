#include "common/parallel/exchange.hpp"

#include "tests/support/checks.hpp"
#include "tests/support/guarded_memory.hpp"

namespace roofbeam {
namespace {

int rank_before(const Communicator& ring) { return (ring.rank() + ring.size() - 1) % ring.size(); }
int rank_after(const Communicator& ring) { return (ring.rank() + 1) % ring.size(); }

TEST(Exchange, CountsWhatLeavesTheRankEachTimeItRuns) {
  Profiler profiler(1);
  Communicator world(MPI_COMM_WORLD);
  world.count_into(&profiler);
  const Communicator ring = world.split(0);
  std::vector<double> mine(5);
  std::vector<double> theirs(5);
  Exchange exchange(ring);
  exchange.receive(std::span(theirs), rank_before(ring));
  exchange.send(std::span(mine), rank_after(ring));
  exchange.send(std::span<const double>(), rank_before(ring));
  for (const int round : {100, 200}) {
    std::ranges::fill(mine, round + ring.rank());
    exchange.run(profiler);
    EXPECT_EQ(theirs, std::vector<double>(5, round + rank_before(ring)));
    EXPECT_EQ(profiler.take().at(0).work,
              (ring.size() > 1 ? Work{.messages = 1, .message_bytes = 40} : Work{}));
  }
  exchange.clear();
  exchange.run(profiler);
  EXPECT_TRUE(profiler.take().empty());
}

TEST(Exchange, SplitsAMessageBeyondTheLimit) {
  Profiler profiler(1);
  Communicator world(MPI_COMM_WORLD);
  if (world.size() != 2) GTEST_SKIP() << "it needs a gigabyte on each rank, so runs on two only";
  world.count_into(&profiler);
  const Array values(longest_message_bytes / double_bytes + 3);
  Exchange exchange(world);
  if (world.is_root()) {
    values.span().front() = values.span().back() = 7;
    exchange.send(values.span(), 1);
  } else {
    exchange.receive(values.span(), 0);
  }
  exchange.run(profiler);
  EXPECT_EQ(values.span().front() + values.span().back(), 14);
  EXPECT_EQ(profiler.take().at(0).work.messages, world.is_root() ? 2 : 0);
}

TEST(Exchange, KeepsTheOrderOfMessagesInMemoryThatMpiCannotReach) {
  const Communicator ring(MPI_COMM_WORLD);
  const GuardedMemory memory;
  const Array sent(3, memory);
  const Array received(3, memory);
  const auto values_of = [](int rank) { return std::array{rank + 0.25, rank + 0.5, rank + 0.75}; };
  memory.copy(values_of(ring.rank()).data(), sent.data(), 3 * double_bytes);
  Exchange exchange(ring, memory);
  exchange.send(sent.span().first(1), rank_after(ring));
  exchange.send(sent.span().last(2), rank_after(ring));
  exchange.receive(received.span().first(1), rank_before(ring));
  exchange.receive(received.span().last(2), rank_before(ring));
  exchange.start();
  exchange.progress();
  exchange.finish();
  std::array<double, 3> found{};
  memory.copy(received.data(), found.data(), 3 * double_bytes);
  EXPECT_EQ(found, values_of(rank_before(ring)));
}

}  // namespace
}  // namespace roofbeam
