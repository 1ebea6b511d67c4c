#include "common/base/node_traffic.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>

namespace roofbeam::models {
namespace {

/// A region whose messages are listed one by one, beside those of them that stay in a node.
struct Listed {
  Layout layout;
  RegionModel model;
  Work expected;

  void send(Index from, Index to, Index bytes) {
    if (from == to) return;
    const Work message{.messages = 1, .message_bytes = bytes};
    model.total += message;
    expected +=
        from / layout.ranks_per_node == to / layout.ranks_per_node ? Work{.shared_bytes = bytes} : message;
  }

  Work shared() {
    model.mark_as_exchanged();
    share_within_nodes(model, layout);
    return model.total;
  }
};

/// Blocks of 4 by 8 by 16 cells, with a halo of one.
Listed halo_on(const std::array<Index, 3>& sides, bool periodic, Index ranks_per_node) {
  constexpr std::array<Index, 3> cells{4, 8, 16};
  const std::array<Index, 3> strides{1, sides[0], sides[0] * sides[1]};
  Listed listed{{strides[2] * sides[2], 1, ranks_per_node}};
  Pattern& pattern = listed.model.patterns.emplace_back(Pattern{Traffic::halo, 1, 1});
  for (int a = 0; a < 3; ++a) pattern.axes.push_back({sides[a], strides[a], 1 / real(cells[a]), periodic});
  for (Index rank = 0; rank < listed.layout.ranks; ++rank) {
    for (Index direction = 0; direction < 27; ++direction) {
      Index peer = 0;
      Index bytes = 8;
      for (Index a = 0, digits = direction; a < 3; ++a, digits /= 3) {
        const Index beside = rank / strides[a] % sides[a] + digits % 3 - 1;
        peer += (beside + sides[a]) % sides[a] * strides[a];
        if (digits % 3 == 1) bytes *= cells[a];
        if (!periodic && (beside < 0 || beside == sides[a])) bytes = 0;
      }
      if (bytes > 0) listed.send(rank, peer, bytes);
    }
  }
  return listed;
}

TEST(NodeTraffic, IsExactForAnAllToAll) {
  EXPECT_TRUE(rc::check([] {
    const Index members = *rc::gen::inRange(2, 40);
    const Index stride = *rc::gen::inRange(1, 8);
    const Index ranks = members * stride * *rc::gen::inRange(1, 4);
    Listed listed{{ranks, 1, *rc::gen::inRange<Index>(1, ranks + 1)}};
    listed.model.patterns = {{Traffic::all_to_all, 1, 1, groups_of(members, stride, ranks), 3}};
    for (Index rank = 0; rank < ranks; ++rank) {
      const Index first = rank - rank / stride % members * stride;
      for (Index member = 0; member < members; ++member) listed.send(rank, first + member * stride, 1000);
    }
    RC_ASSERT(listed.shared() == listed.expected);
  }));
}

TEST(NodeTraffic, IsExactForAHalo) {
  EXPECT_TRUE(rc::check([] {
    const std::array sides{*rc::gen::inRange<Index>(2, 8), *rc::gen::inRange<Index>(2, 8),
                           *rc::gen::inRange<Index>(2, 8)};
    Listed listed = halo_on(sides, *rc::gen::arbitrary<bool>(), *rc::gen::inRange(1, 50));
    RC_ASSERT(listed.shared() == listed.expected);
  }));
}

TEST(NodeTraffic, ASampleStandsForALargeHalo) {
  for (const Index ranks_per_node : {7, 128, 192}) {
    Listed listed = halo_on({32, 47, 30}, false, ranks_per_node);
    EXPECT_NEAR(real(listed.shared().shared_bytes) / real(listed.expected.shared_bytes), 1, 0.02);
  }
}

TEST(NodeTraffic, FindsTheFewPairsThatShareANodeAmongAMillionRanks) {
  const Index ranks = 999'983;  // 7,812 nodes of 128, and one of 47.
  const Index pairs = ranks * (ranks - 1);
  Listed listed{{ranks, 1, 128},
                {.total = {.messages = pairs, .message_bytes = pairs},
                 .patterns = {{Traffic::all_to_all, 1, 1, groups_of(ranks, 1, ranks)}}}};
  EXPECT_EQ(listed.shared().shared_bytes, 7812 * 128 * 127 + 47 * 46);
}

TEST(NodeTraffic, LeavesCollectivesToMpi) {
  const Work both{.messages = 3, .message_bytes = 208};
  const Work exchanged{.messages = 2, .message_bytes = 200};
  RegionModel model{.total = 4 * both,
                    .busiest = both,
                    .patterns = {{Traffic::allreduce, 1, 8, groups_of(4, 1, 4)},
                                 {Traffic::shift, 2, 100, {{4, 1, 1, true}}}},
                    .exchanged = 4 * exchanged,
                    .exchanged_by_busiest = exchanged,
                    .passage = Passage::in_place};
  share_within_nodes(model, {4, 1, 2});
  EXPECT_EQ(model.total, (Work{.messages = 8, .message_bytes = 432, .shared_bytes = 400}));
  EXPECT_EQ(model.patterns[0].passage, Passage::mpi);
  EXPECT_EQ(model.patterns[1].passage, Passage::in_place);
}

}  // namespace
}  // namespace roofbeam::models
