// A recognised pattern must give back the messages that it was recognised from.

#include "api/measure/recognition.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "common/base/rounds.hpp"

namespace roofbeam {
namespace {

using models::Traffic;

/// For each round, the peers of a rank with their bytes. A negative peer is MPI_PROC_NULL.
using Schedule = std::vector<std::vector<std::pair<Index, Index>>>;
using BytesOfPairs = std::map<std::pair<Index, Index>, double>;
constexpr Index steps = 6;

std::vector<Sent> sent_by(Index ranks, const std::function<Schedule(Index rank)>& schedule_of) {
  std::vector<Sent> of_ranks(ranks);
  for (Index rank = 0; rank < ranks; ++rank) {
    SentInAll& all = of_ranks[rank].all;
    all.calls = steps;
    std::map<Index, SentToPeer> peers;
    for (const auto& round : schedule_of(rank)) {
      all.rounds += steps;
      all.widest_round = std::max(all.widest_round, std::ssize(round));
      std::map<Index, Index> in_round;
      for (const auto& [peer, bytes] : round) {
        all.to_nobody += peer < 0 ? steps : 0;
        if (peer < 0 || peer == rank) continue;
        SentToPeer& sum = peers[peer];
        sum = {peer, sum.messages + steps, sum.rounds + (in_round[peer]++ == 0 ? steps : 0),
               sum.bytes + steps * bytes};
      }
    }
    all.peers = std::ssize(peers);
    for (const auto& [peer, sum] : peers) {
      all.peer_rounds += sum.rounds;
      all.bytes += sum.bytes;
      all.distance += std::abs(peer - rank);
      if (all.peers <= Sent::most_listed_peers) of_ranks[rank].peers.push_back(sum);
    }
  }
  return of_ranks;
}

/// Returns the rounds of one step.
double expect_same_messages(const models::Pattern& pattern, const std::vector<Sent>& of_ranks) {
  BytesOfPairs replayed;
  double rounds = 0;
  models::for_each_round(pattern, {std::ssize(of_ranks), 512}, [&](const models::Round& round) {
    rounds += round.times / steps;
    for (const models::Message& message : round.messages)
      replayed[{message.from, message.to}] += round.times * message.bytes;
  });
  for (Index rank = 0; rank < std::ssize(of_ranks); ++rank) {
    for (const SentToPeer& sent : of_ranks[rank].peers) {
      EXPECT_NEAR((replayed[{rank, sent.peer}]), real(sent.bytes), 1e-6) << rank << " to " << sent.peer;
      replayed.erase({rank, sent.peer});
    }
  }
  EXPECT_TRUE(replayed.empty());
  return rounds;
}

struct BlockGrid {
  std::array<Index, 3> sides;
  bool is_periodic;

  Index ranks() const { return sides[0] * sides[1] * sides[2]; }
  /// The neighbour in a direction, and the bytes for it from a block of 10 x 14 x 22.
  std::pair<Index, Index> toward(Index rank, const std::array<Index, 3>& step) const {
    constexpr std::array<Index, 3> block{10, 14, 22};
    Index peer = 0;
    Index bytes = 8;
    Index stride = 1;
    for (int a = 0; a < 3; stride *= sides[a++]) {
      const Index place = rank / stride % sides[a] + step[a];
      if (!is_periodic && (place < 0 || place == sides[a])) return {-1, 0};
      peer += (place + sides[a]) % sides[a] * stride;
      bytes *= step[a] == 0 ? block[a] : 1;
    }
    return {peer, bytes};
  }
};

RC_GTEST_PROP(Recognition, FacesInAnyPhases, ()) {
  const auto side = rc::gen::inRange<Index>(1, 6);
  const BlockGrid grid{{*side, *side, *side}, *rc::gen::arbitrary<bool>()};
  const Index at_once = *rc::gen::element<Index>(1, 2, 6);
  RC_PRE(grid.ranks() > 1);
  const auto sent = sent_by(grid.ranks(), [&](Index rank) {
    Schedule schedule(6 / at_once);
    for (Index face = 0; face < 6; ++face) {
      std::array<Index, 3> step{};
      step[face / 2] = face % 2 * 2 - 1;
      schedule[face / at_once].push_back(grid.toward(rank, step));
    }
    return schedule;
  });
  const auto patterns = recognise_patterns(sent);
  RC_ASSERT(patterns.size() == 1U);
  RC_ASSERT(patterns[0].traffic == Traffic::halo);
  RC_ASSERT(patterns[0].times == real(steps));
  const Index faces = 2 * (3 - std::ranges::count(grid.sides, 1));
  RC_ASSERT(expect_same_messages(patterns[0], sent) == real(ceil_div(faces, at_once)));
}

TEST(Recognition, EdgesAndCorners) {
  for (const BlockGrid& grid :
       {BlockGrid{{3, 4, 5}, true}, {{2, 3, 7}, false}, {{2, 2, 2}, false}, {{5, 3, 1}, false}}) {
    const auto sent = sent_by(grid.ranks(), [&](Index rank) {
      Schedule schedule(1);
      for (Index way = 0; way < 27; ++way)
        schedule[0].push_back(grid.toward(rank, {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1}));
      return schedule;
    });
    EXPECT_EQ(expect_same_messages(recognise_patterns(sent).at(0), sent), 1);
  }
}

TEST(Recognition, ShiftAlongOneAxisOfAGrid) {
  for (const bool is_periodic : {false, true}) {
    const BlockGrid grid{{3, 5, 2}, is_periodic};
    const auto sent = sent_by(30, [&](Index rank) { return Schedule{{grid.toward(rank, {0, 1, 0})}}; });
    EXPECT_EQ(expect_same_messages(recognise_patterns(sent).at(0), sent), 1);
  }
}

TEST(Recognition, AllToAllsInStridedGroups) {
  const auto sent = sent_by(42, [](Index rank) {
    Schedule schedule;
    for (Index by = 1; by < 7; ++by) schedule.push_back({{rank / 21 * 21 + (rank + 3 * by) % 21, 100}});
    return schedule;
  });
  EXPECT_EQ(expect_same_messages(recognise_patterns(sent).at(0), sent), 6);
}

TEST(Recognition, Butterfly) {
  const auto sent = sent_by(32, [](Index rank) {
    Schedule schedule;
    for (Index bit = 1; bit < 32; bit *= 2) schedule.push_back({{rank ^ bit, 64}});
    return schedule;
  });
  EXPECT_EQ(expect_same_messages(recognise_patterns(sent).at(0), sent), 5);
}

TEST(Recognition, IrregularTrafficKeepsItsRoundsAndBytes) {
  const auto sent = sent_by(61, [](Index rank) {
    return Schedule{{{(rank * rank + 1) % 61, 100}, {(7 * rank + 3) % 61, 200}, {(rank + 30) % 61, 300}}};
  });
  const models::Pattern pattern = recognise_patterns(sent).at(0);
  EXPECT_EQ(pattern.traffic, Traffic::all_to_all);
  EXPECT_EQ(pattern.times, steps);
  EXPECT_EQ(pattern.bytes, 600);
  EXPECT_GE(pattern.at_once, 3);
}

}  // namespace
}  // namespace roofbeam
