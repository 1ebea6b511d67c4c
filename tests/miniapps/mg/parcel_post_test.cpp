// The post on its own, with ranks that run ahead of each other.

#include "miniapps/mg/exchange/parcel_post.hpp"

#include <gtest/gtest.h>

#include <random>
#include <thread>

namespace roofbeam::mg {
namespace {

/// Every rank draws the same sizes. In some rounds, parcels go only to higher ranks.
PostRound drawn_round(const Communicator& world, unsigned seed) {
  std::mt19937 engine(seed);
  PostRound round;
  for (int from = 0; from < world.size(); ++from) {
    for (int to = 0; to < world.size(); ++to) {
      const Index bytes = std::array{0, 24, 3000, 70'001}[engine() % 4];
      if (bytes == 0 || from == to || (seed % 2 == 0 && from > to)) continue;
      if (from == world.rank()) round.sends.push_back({to, bytes});
      if (to == world.rank()) round.receives.push_back({from, bytes});
    }
  }
  return round;
}

std::byte mark_of(Index from, Index to, int turn) {
  return static_cast<std::byte>(31 * from + 7 * to + turn);
}

TEST(ParcelPost, ASlowReaderFindsItsParcelsUntouched) {
  for (const int most_on_a_node : {1, 2, 5, INT32_MAX}) {
    Communicator world(MPI_COMM_WORLD);
    world.choose_exchange(ExchangeKind::shared, most_on_a_node);
    ParcelPost post(world, host_memory());
    std::vector<PostRound> rounds;
    for (unsigned seed = 0; seed < 6; ++seed) post.expect(rounds.emplace_back(drawn_round(world, seed)));
    post.open();
    for (int turn = 0; turn < 24; ++turn) {
      PostRound& round = rounds[turn / 4];
      Exchange& messages = post.begin(round);
      for (const auto [to, bytes, values] : round.sends)
        std::fill_n(values, bytes, mark_of(world.rank(), to, turn));
      messages.run();
      if (world.rank() % 2 == 1) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      for (const auto [from, bytes, values] : round.receives)
        EXPECT_EQ(std::count(values, values + bytes, mark_of(from, world.rank(), turn)), bytes);
    }
  }
}

}  // namespace
}  // namespace roofbeam::mg
