#include "common/parallel/communicator.hpp"

#include "common/parallel/exchange.hpp"

#include "common/measure/profiler.hpp"
#include "common/system/array.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

TEST(Communicator, EveryRankLearnsOfOneRanksBadInput) {
  const Communicator world(MPI_COMM_WORLD);
  const int first = world.size() / 2;
  const auto step = [&] {
    if (world.rank() >= first) throw InputError("from " + std::to_string(world.rank()));
  };
  EXPECT_TRUE(refuses([&] { world.agree(step); }, "from " + std::to_string(first)));
  EXPECT_TRUE(refuses<RunError>([&] { world.on_root([] { throw RunError("disk"); }); }, "disk"));
  EXPECT_TRUE(refuses([&] { world.on_root([] { throw std::bad_alloc(); }); }, "does not fit in memory"));
}

TEST(Communicator, CountsWhatLeavesTheRank) {
  Profiler profiler(1);
  Communicator world(MPI_COMM_WORLD);
  world.count_into(&profiler);
  const Communicator ring = world.split(0);
  const int before = (ring.rank() + ring.size() - 1) % ring.size();
  const std::vector<double> mine(5, ring.rank());
  std::vector<double> theirs(5);
  {
    const Region region(profiler, "shift");
    Requests requests;
    ring.receive(theirs, before, requests);
    ring.send(mine, (ring.rank() + 1) % ring.size(), requests);
    ring.send(std::span<const double>(), before, requests);
    requests.wait();
  }
  EXPECT_EQ(theirs, std::vector<double>(5, before));
  EXPECT_EQ(profiler.take().at(0).work,
            (ring.size() > 1 ? Work{.messages = 1, .message_bytes = 40} : Work{}));
}

TEST(Communicator, SplitsAMessageBeyondTheLimit) {
  Profiler profiler(1);
  Communicator world(MPI_COMM_WORLD);
  if (world.size() != 2) GTEST_SKIP() << "it needs a gigabyte on each rank, so runs on two only";
  world.count_into(&profiler);
  const Array values(longest_message_bytes / double_bytes + 3);
  if (world.is_root()) values.span().front() = values.span().back() = 7;
  {
    const Region region(profiler, "long");
    Requests requests;
    if (world.is_root()) {
      world.send(values.span(), 1, requests);
    } else {
      world.receive(values.span(), 0, requests);
    }
    requests.wait();
  }
  EXPECT_EQ(values.span().front() + values.span().back(), 14);
  EXPECT_EQ(profiler.take().at(0).work.messages, world.is_root() ? 2 : 0);
}

TEST(Communicator, RefusesRanksAndListsThatDoNotFitIt) {
  using Slip = std::invalid_argument;
  EXPECT_TRUE(refuses([] { const Communicator none(MPI_COMM_NULL); }, "MPI_COMM_NULL"));
  const Communicator world(MPI_COMM_WORLD);
  std::vector<double> data(1);
  Requests requests;
  for (const int rank : {-2, -1, world.size()}) {
    EXPECT_TRUE(refuses<Slip>([&] { world.send(data, rank, requests); }, "no rank"));
    EXPECT_TRUE(refuses<Slip>([&] { world.receive(data, rank, requests); }, "no rank"));
    EXPECT_TRUE(refuses<Slip>([&] { world.broadcast("", rank); }, "no rank"));
  }
  EXPECT_TRUE(refuses<Slip>([&] { world.split(-1); }, "negative"));
  EXPECT_TRUE(refuses<Slip>([&] { exchange_lists<int>(world, {}); }, "0 parts"));
  EXPECT_TRUE(refuses<Slip>([&] { world.all_to_all(data.data(), {}, data.data(), {}); }, "0 parts"));
}

TEST(Communicator, GathersTextsOfAnyLength) {
  const Communicator world(MPI_COMM_WORLD);
  const auto all = world.all_gather(std::string(world.rank(), 'x'));
  for (int rank = 0; rank < world.size(); ++rank) EXPECT_EQ(all.at(rank), std::string(rank, 'x'));
}

}  // namespace
}  // namespace roofbeam
