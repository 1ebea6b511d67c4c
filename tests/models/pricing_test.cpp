#include "models/pricing.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

namespace roofbeam::models {
namespace {

/// Round numbers: 1 Gflop/s for each core, a shared megabyte at 100 GB/s, and memory at 10 GB/s. Messages
/// go at 10 GB/s within a node, and a node's link has 4 GB/s.
Machine machine() {
  return {.cores_per_node = 4,
          .peak_flops = {{1, 4}, {1e9, 4e9}},
          .levels = {{"L3", 1'000'000, 4, {{1}, {100e9}}}, {"memory", std::nullopt, 4, {{1}, {10e9}}}},
          .within_node = Link{1e-6, {{8}, {10e9}}, 1e-7},
          .between_nodes = Link{5e-6, {{8}, {1e9}}}};
}

Demands demands_of(const Pattern& pattern, const Network& network, Index ranks, Index ranks_per_node = 1) {
  Machine networked = machine();
  networked.network = network;
  return price({.patterns = {pattern}}, networked, {ranks, 1, ranks_per_node});
}

double bandwidth_seconds(const Demands& demands) {
  return demands[transfer_term] + demands[contention_term] + demands[bisection_term];
}

TEST(Pricing, TakesTheSlowerOfArithmeticAndMemory) {
  RegionModel model{.busiest = {.flops = 2'000'000'000, .bytes = 10'000'000'000}, .working_set_bytes = 10};
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 1, 1})), 2);
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 2, 1})), 1);
  model.lane_use = 0.5;
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 2, 1})), 2);
}

TEST(Pricing, AKernelInSinglePrecisionStatesItsLossesUnlessItWaitsForLoads) {
  const auto states_them = [](const RegionModel& model) {
    return parse_region_model("kernel", describe(model)).states_its_losses();
  };
  EXPECT_TRUE(states_them({.lane_use = 2, .steps = 1}));
  EXPECT_FALSE(states_them({.lane_use = 2, .steps = 1, .waits_for_loads = true}));
  EXPECT_FALSE(states_them({.lane_use = 2}));
  EXPECT_FALSE(states_them({.steps = 1}));
}

TEST(Pricing, BandwidthFallsWithTheWorkingSetAndIsShared) {
  const auto memory_seconds = [](Index working_set, Index ranks) {
    return price({.busiest = {.bytes = 10'000'000'000}, .working_set_bytes = working_set}, machine(),
                 {ranks, 1, ranks})[memory_term];
  };
  EXPECT_NEAR(memory_seconds(1000, 1), 0.1, 1e-3);
  EXPECT_NEAR(memory_seconds(1'000'000'000, 1), 1, 1e-3);
  EXPECT_LT(memory_seconds(500'000, 1), memory_seconds(1'000'000, 1));
  EXPECT_DOUBLE_EQ(memory_seconds(500'000, 2), 2 * memory_seconds(1'000'000, 1));
}

TEST(Pricing, AKernelWaitsAsALoneCoreDoesUntilTheMemoryIsFull) {
  const auto on_four_cores = [](Index flops) {
    const RegionModel model{.busiest = {flops, 10'000'000'000}, .working_set_bytes = 1'000'000'000'000};
    return seconds(price(model, machine(), {4, 1, 4}), {.overlaps = false});
  };
  EXPECT_NEAR(on_four_cores(8'000'000'000), 8 + 1, 1e-6);
  EXPECT_NEAR(on_four_cores(2'000'000'000), 4, 1e-6);
}

TEST(Pricing, ThreadsGainNoMoreThanTheirSchedule) {
  RegionModel model{.busiest = {.flops = 4'000'000'000}, .thread_use = 0.625};
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 4, 1})), 4 / 2.5);
  model.thread_use = 0.01;  // One thread works, whatever a formula says.
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 4, 1})), 4);
}

TEST(Pricing, ACopyLosesOnlyTheThreadsThatTheBusNeeds) {
  Machine filled_by_two = machine();
  filled_by_two.levels = {{"memory", std::nullopt, 4, {{1, 2, 4}, {5e9, 10e9, 10e9}}}};
  const auto with_use = [&](double use) {
    return seconds(
        price({.busiest = {.bytes = 10'000'000'000}, .thread_use = use}, filled_by_two, {1, 4, 1}));
  };
  EXPECT_DOUBLE_EQ(with_use(0.5), 1);
  EXPECT_DOUBLE_EQ(with_use(0.25), 2);
}

TEST(Pricing, RegionsThatAreFittedAsOneKeepTheirOwnLosses) {
  const Demands serial =
      price({.busiest = {.flops = 1'000'000'000}, .thread_use = 0.25}, machine(), {1, 4, 1});
  const Demands even = price({.busiest = {.flops = 12'000'000'000}, .meetings = 1}, machine(), {1, 4, 1});
  EXPECT_NEAR(seconds(combined(serial, even)), 1 + 3, 1e-5);
}

TEST(Pricing, MeetingsTakeTheProbedTimeOrAUsualOne) {
  Machine probed = machine();
  const auto on = [&](Index threads) {
    return seconds(price({.meetings = 1'000'000}, probed, {1, threads, 1}));
  };
  EXPECT_DOUBLE_EQ(on(16), 1);
  probed.meeting_seconds = {{2, 4}, {1e-7, 3e-7}};
  EXPECT_DOUBLE_EQ(on(1), 0);
  EXPECT_DOUBLE_EQ(on(3), 0.2);
  EXPECT_DOUBLE_EQ(on(16), 0.6);
}

TEST(Pricing, OnlyARankThatSpansDomainsHasRemoteTraffic) {
  Machine sockets = machine();
  sockets.cores_per_node = 96;
  sockets.numa = {4, 0.25};
  EXPECT_EQ(share_in_other_domains(sockets, {96, 1, 96}), 0);
  EXPECT_EQ(share_in_other_domains(sockets, {4, 24, 4}), 0);
  EXPECT_EQ(share_in_other_domains(sockets, {4, 16, 4}), 0);
  EXPECT_DOUBLE_EQ(share_in_other_domains(sockets, {6, 16, 6}), 0.5);
  EXPECT_DOUBLE_EQ(share_in_other_domains(sockets, {1, 96, 1}), 0.75);
  // Half of those three quarters take four times as long.
  RegionModel model{.busiest = {.bytes = 10'000'000'000}, .working_set_bytes = 1'000'000'000'000};
  EXPECT_NEAR(seconds(price(model, sockets, {1, 96, 1})), 0.625 + 4 * 0.375, 1e-6);
  model.working_set_bytes = 1000;
  EXPECT_NEAR(price(model, sockets, {1, 96, 1})[remote_term], 0, 1e-6);
  EXPECT_TRUE(gaps_in_probe(sockets, {1, 96, 1}).empty());
  sockets.numa.remote_bandwidth_ratio.reset();
  EXPECT_NE(gaps_in_probe(sockets, {1, 96, 1}).at(0).find("remote memory was never probed"),
            std::string::npos);
}

TEST(Pricing, SharedMemoryHasItsOwnRatesAndNoCopyInPlace) {
  Machine node = machine();
  node.levels = {{"memory", std::nullopt, 4, {{1}, {1e12}}}};
  const auto by = [&](Passage passage, Index ranks_per_node = 2) {
    const Pattern swap{Traffic::all_to_all, 1, 1e6, groups_of(2, 1, 2), 1, passage};
    return seconds(price({.patterns = {parse_pattern(describe(swap))}}, node, {2, 1, ranks_per_node}));
  };
  EXPECT_DOUBLE_EQ(by(Passage::pipes), by(Passage::mpi));  // As in a machine file of the first release.
  node.shared_memory = Link{2e-7, {{8}, {20e9}}};
  EXPECT_NEAR(by(Passage::mpi), 1e-6 + 100e-6, 1e-12);
  EXPECT_NEAR(by(Passage::pipes), 2e-7 + 50e-6, 1e-12);
  EXPECT_NEAR(by(Passage::in_place), 2e-7, 1e-12);
  EXPECT_DOUBLE_EQ(by(Passage::in_place, 1), by(Passage::mpi, 1));
}

TEST(Pricing, ChargesMessagesToTheirKindOfLink) {
  const Pattern among_eight{Traffic::all_to_all, 1, 7e6, groups_of(8, 1, 8)};
  Machine with_fast_memory = machine();
  with_fast_memory.levels = {{"memory", std::nullopt, 4, {{1}, {1e12}}}};
  const auto on_nodes_of = [&](Index ranks) {
    return price({.patterns = {among_eight}}, with_fast_memory, {8, 1, ranks});
  };
  EXPECT_NEAR(seconds(on_nodes_of(8)), 1e-6 + 6e-7 + 700e-6, 1e-12);
  // Four of a rank's seven messages leave its node, and so do those of its three neighbours.
  EXPECT_NEAR(on_nodes_of(4)[latency_term], 5e-6 + 3 * 5e-7, 1e-12);
  EXPECT_NEAR(on_nodes_of(4)[transfer_term], 1e-3, 1e-12);
  EXPECT_NEAR(on_nodes_of(4)[contention_term], 3e-3, 1e-12);
}

TEST(Pricing, MessagesWithinANodeShareItsMemory) {
  // All read and write their gigabyte at 10 GB/s. A scatter's bytes pass once, however many ranks there are.
  for (const Index ranks : {2, 7, 128}) {
    const auto within_a_node = [&](Traffic traffic) {
      return demands_of({traffic, 1, 1e9, groups_of(ranks, 1, ranks)}, {}, ranks, ranks)[transfer_term];
    };
    EXPECT_NEAR(within_a_node(Traffic::all_to_all) / (0.2 * real(ranks)), 1, 0.01);
    EXPECT_NEAR(within_a_node(Traffic::scatter) / 0.2, 1, 0.01);
  }
}

TEST(Pricing, ADipInTheProbedRatesIsBridged) {
  const Link link{1e-6, {{8, 1e4, 1e5, 1e6}, {8e6, 1e8, 5e7, 1e8}}};
  EXPECT_DOUBLE_EQ(link.seconds_per_byte(1e5), 1e-8);
}

TEST(Pricing, NoMessageIsFree) {
  const Index nodes = 65'536;
  const Demands empty =
      demands_of({Traffic::all_to_all, 1, real(nodes), groups_of(nodes, 1, nodes)}, {}, nodes);
  EXPECT_NEAR(empty[latency_term] / (real(nodes) * 5e-7), 1, 0.01);
}

TEST(Pricing, OnlyALargeAllToAllOnARealNetworkIsCongested) {
  const auto share_of_line_rate = [](Traffic traffic, Index nodes, const Network& network) {
    const Demands demands = demands_of({traffic, 1, 1e9, groups_of(nodes, 1, nodes)}, network, nodes);
    return 0.25 / (bandwidth_seconds(demands) + demands[congestion_term]);
  };
  for (const Network& network : {Network{}, Network{NetworkShape::tree, 1e-7, 32, 32}}) {
    EXPECT_NEAR(share_of_line_rate(Traffic::all_to_all, 2, network), 1, 1e-9);
    EXPECT_GT(share_of_line_rate(Traffic::all_to_all, 32, network), 0.85);
    EXPECT_LT(share_of_line_rate(Traffic::all_to_all, 256, network), 0.5);
    EXPECT_LT(share_of_line_rate(Traffic::all_to_all, 4096, network),
              share_of_line_rate(Traffic::all_to_all, 256, network));
    EXPECT_NEAR(share_of_line_rate(Traffic::shift, 4096, network), 1, 1e-9);
  }
  Machine simulated = machine();
  simulated.is_simulated = true;
  const Pattern everyone{Traffic::all_to_all, 1, 1e9, groups_of(256, 1, 256)};
  EXPECT_EQ(price({.patterns = {everyone}}, simulated, {256, 1, 1})[congestion_term], 0);
}

TEST(Pricing, RoundsWaitOneLatencyEach) {
  const auto rounds = [](const Pattern& pattern, Index ranks) {
    Machine without_gaps = machine();
    without_gaps.between_nodes = Link{5e-6, {{8}, {1e9}}, 1e-15};
    return std::llround(price({.patterns = {pattern}}, without_gaps, {ranks, 1, 1})[latency_term] / 5e-6);
  };
  EXPECT_EQ(rounds({Traffic::all_to_all, 1, 1, groups_of(997, 1, 997), 1}, 997), 996);
  EXPECT_EQ(rounds({Traffic::all_to_all, 3, 1, groups_of(997, 1, 997), 16}, 997), 3 * 63);
  EXPECT_EQ(rounds({Traffic::allreduce, 1, 8, groups_of(64, 1, 64)}, 64), 6);
  EXPECT_EQ(rounds({Traffic::allreduce, 1, 1e6, groups_of(67, 1, 67)}, 67), 2 * 6 + 2);
  EXPECT_NEAR(demands_of({Traffic::allreduce, 1, 4e9, groups_of(64, 1, 64)}, {}, 64)[transfer_term],
              2 * 63.0 / 64, 1e-9);
}

TEST(Pricing, ATaperedTreeIsLimitedByItsUplinks) {
  const Pattern everyone{Traffic::all_to_all, 1, 4e9 * 127 / 128, groups_of(128, 1, 128)};
  EXPECT_NEAR(demands_of(everyone, {NetworkShape::tree, 1e-6, 32, 32}, 128)[bisection_term], 0, 1e-9);
  const Demands tapered = demands_of(everyone, {NetworkShape::tree, 1e-6, 32, 8}, 128);
  EXPECT_NEAR(bandwidth_seconds(tapered), 4 * 0.75, 1e-9);
  EXPECT_NEAR(tapered[hop_term], 2e-6 * 96 / 127, 1e-12);
}

TEST(Pricing, AllToAllOnATorusGrowsWithItsSide) {
  // Equation 12 of Ibeid, Olson and Gropp: a quarter of all data cross each way through 2 side² links.
  for (const Index side : {7, 15, 51, 101}) {
    const Index nodes = side * side * side;
    const Demands demands =
        demands_of({Traffic::all_to_all, 1, 4e9, groups_of(nodes, 1, nodes)}, {NetworkShape::torus}, nodes);
    EXPECT_NEAR(bandwidth_seconds(demands) / (real(side) / 8), 1, 0.25) << side;
  }
}

TEST(Pricing, AHaloThatMatchesATorusTakesAFaceOnEachLink) {
  for (const Index side : {5, 40}) {
    const double thin = 1e-9;
    const Pattern halo{Traffic::halo,
                       1,
                       6 * 4e9,
                       {{side, 1, thin, true}, {side, side, thin, true}, {side, side * side, thin, true}}};
    EXPECT_NEAR(bandwidth_seconds(demands_of(halo, {NetworkShape::torus}, side * side * side)), 1, 1e-6);
    EXPECT_NEAR(bandwidth_seconds(demands_of(halo, {}, side * side * side)), 6, 1e-6);
  }
}

TEST(Patterns, SendTheirBytesFromTheBusiestRankToRanksThatExist) {
  EXPECT_TRUE(rc::check([] {
    const Index members = *rc::gen::inRange(2, 12);
    const Index stride = *rc::gen::inRange(1, 6);
    const Index ranks = members * stride * *rc::gen::inRange(1, 4);
    const Pattern written{*rc::gen::element(Traffic::all_to_all, Traffic::scatter, Traffic::gather,
                                            Traffic::halo, Traffic::shift),
                          1, 1000, groups_of(members, stride, ranks), *rc::gen::inRange(1, 20)};
    std::vector<double> sent(ranks);
    for_each_round(parse_pattern(describe(written)), {ranks, 512}, [&](const Round& round) {
      for (const Message& message : round.messages) {
        RC_ASSERT(message.to < ranks && message.from != message.to &&
                  (message.to - message.from) % stride == 0);
        sent.at(message.from) += round.times * message.bytes;
      }
    });
    RC_ASSERT(std::abs(std::ranges::max(sent) - 1000) < 1e-6);
  }));
}

TEST(Patterns, RanksThatFollowEachOtherOnTheCurveShareAFace) {
  constexpr Index ranks = 512;
  const Pattern halo{Traffic::curve_halo, 1, 1, std::vector(3, RankAxis{8, 1, 1e-6})};
  Index faces = 0;
  for_each_round(halo, {ranks, ranks}, [&](const Round& round) {
    faces += std::ranges::count_if(round.messages, [](const Message& message) {
      return message.to == message.from + 1 && message.bytes > 0.1;
    });
  });
  EXPECT_EQ(faces, ranks - 1);
}

TEST(Pricing, SaysWhatWasNotProbed) {
  Machine one_node = machine();
  one_node.between_nodes.reset();
  EXPECT_TRUE(gaps_in_probe(one_node, {4, 1, 4}).empty());
  EXPECT_NE(gaps_in_probe(one_node, {8, 1, 4}).at(0).find("never probed"), std::string::npos);
}

}  // namespace
}  // namespace roofbeam::models
