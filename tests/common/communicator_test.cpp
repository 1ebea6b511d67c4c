#include "common/parallel/communicator.hpp"

#include "common/parallel/exchange.hpp"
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

TEST(Communicator, RefusesRanksAndListsThatDoNotFitIt) {
  using Slip = std::invalid_argument;
  EXPECT_TRUE(refuses([] { const Communicator none(MPI_COMM_NULL); }, "MPI_COMM_NULL"));
  const Communicator world(MPI_COMM_WORLD);
  std::vector<double> data(1);
  Exchange exchange(world);
  for (const int rank : {-2, -1, world.size()}) {
    EXPECT_TRUE(refuses<Slip>([&] { exchange.send(std::span(data), rank); }, "no rank"));
    EXPECT_TRUE(refuses<Slip>([&] { exchange.receive(std::span(data), rank); }, "no rank"));
    EXPECT_TRUE(refuses<Slip>([&] { world.broadcast("", rank); }, "no rank"));
  }
  EXPECT_TRUE(refuses<Slip>([&] { world.split(-1); }, "negative"));
  EXPECT_TRUE(refuses<Slip>([&] { world.all_to_all(data.data(), {}, data.data(), {}); }, "0 parts"));
}

TEST(Communicator, TellsEveryRankWhetherOneDiffers) {
  const Communicator world(MPI_COMM_WORLD);
  EXPECT_TRUE(world.all_give_the_same(std::array<Index, 2>{-7, 3}));
  for (const Index other : {2, 4}) {
    const std::array<Index, 2> numbers{-7, world.rank() == world.size() / 2 ? other : 3};
    EXPECT_EQ(world.all_give_the_same(numbers), world.size() == 1);
  }
}

TEST(Communicator, GathersTextsOfAnyLength) {
  const Communicator world(MPI_COMM_WORLD);
  const auto all = world.all_gather(std::string(world.rank(), 'x'));
  for (int rank = 0; rank < world.size(); ++rank) EXPECT_EQ(all.at(rank), std::string(rank, 'x'));
}

}  // namespace
}  // namespace roofbeam
