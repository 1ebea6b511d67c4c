#include "miniapps/fmm/plan/plan.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "miniapps/fmm/accuracy/raises.hpp"
#include "miniapps/fmm/plan/tasks.hpp"

namespace roofbeam::fmm {
namespace {

Plan plan_with_caches(Index first_kib, Index second_kib) {
  const std::array caches{Cache{1, first_kib << 10}, Cache{2, second_kib << 10}};
  return {{}, 1'000'000, true, Target(1, InstructionSet::baseline, caches)};
}

TEST(FmmPlan, SizesItsPiecesByTheCachesButNotItsTree) {
  const auto pieces_of = [](const Plan& plan) {
    return std::array{plan.points_in_a_piece(), plan.boxes_in_a_chunk(), plan.sources_in_a_direct_block()};
  };
  const Plan usual = plan_with_caches(48, 1024);
  const Plan small = plan_with_caches(4, 32);
  const Plan large = plan_with_caches(512, 65'536);
  EXPECT_EQ(pieces_of(usual), (std::array<Index, 3>{16'384, 192, 512}));
  EXPECT_EQ(pieces_of(small), (std::array<Index, 3>{4096, 48, 128}));
  EXPECT_EQ(pieces_of(large), (std::array<Index, 3>{65'536, most_chunk_boxes, 512}));
  for (const Plan& plan : {small, large}) {
    EXPECT_EQ(plan.method, usual.method);
    EXPECT_EQ(plan.leaf_size, usual.leaf_size);
  }
}

TEST(FmmTasks, CoverEachItemOnceAndEndTogether) {
  for (const Index items : {0, 1, 7, 100, 12'345, 111'111}) {
    for (const int threads : {1, 2, 7, 64, 192}) {
      SCOPED_TRACE(testing::Message() << items << " items on " << threads);
      const Tasks tasks(items, 1e5 * real(items), threads, 192, 8);
      std::vector<double> lengths;
      Index end = 0;
      for (Index task = 0; task < tasks.count(); ++task) {
        ASSERT_EQ(tasks[task].begin, std::exchange(end, tasks[task].end));
        ASSERT_TRUE(!tasks[task].empty() && tasks[task].size() <= 192);
        lengths.push_back(real(tasks[task].size()));
      }
      EXPECT_EQ(end, items);
      EXPECT_TRUE(tasks[tasks.count()].empty());
      if (items == 0) continue;
      ThreadPhases phases(tasks.team());
      phases.add_queue(lengths);
      const double busiest = real(items) / tasks.team() / phases.thread_use();
      EXPECT_LE(busiest, real(items) / tasks.team() + 8);
      EXPECT_NEAR(tasks.largest_share() * real(items), busiest, 8);
    }
  }
}

TEST(FmmTasks, WakeOnlyThreadsThatPay) {
  const Plan plan({}, 10'000'000, true);
  EXPECT_EQ(leaf_tasks(plan.method, 8, 300, 192).team(), 1);
  EXPECT_EQ(shift_tasks(plan.method, 4, 8, 192).team(), 1);
  EXPECT_EQ(m2l_tasks(plan, 12'000, 192).team(), 192);
  EXPECT_GT(PairTasks(Plan::for_points({.tolerance = 1e-12}, 9000, 9000, true, {}), 8, 9000, 9000, 192)
                .of_slices.team(),
            100);
}

TEST(FmmPlan, GainsWithEachRaiseUntilThereIsNone) {
  EXPECT_TRUE(rc::check([](bool periodic, bool few) {
    Plan plan({.tolerance = std::pow(10.0, -*rc::gen::inRange(1, 13)),
               .period = periodic ? std::optional(1.0) : std::nullopt,
               .m2l = *rc::gen::element(M2l::compressed, M2l::fft, M2l::taylor)},
              few ? 100 : 100'000, true);
    while (plan.can_be_raised()) {
      const Plan next = plan.raised(*rc::gen::element(3.0, 9.0, 100.0, 1e6));
      RC_ASSERT(next.method.order >= plan.method.order && next.arithmetic >= plan.arithmetic);
      RC_ASSERT(next.method.order > plan.method.order || next.arithmetic > plan.arithmetic);
      plan = next;
    }
    RC_ASSERT(plan.method.order == plan.method.highest_order());
  }));
}

/// The steps at which the order comes down, only to go up again.
std::vector<int> descents_with(double easy_error) {
  Raises raises;
  std::vector<int> descents;
  for (int step = 1; step <= 50; ++step) {
    if (!raises.is_raised()) raises.note_raise();
    raises.note_raised_error(1e-7);
    raises.note_check(true, easy_error);
    if (raises.come_down()) descents.push_back(step);
  }
  return descents;
}

TEST(FmmPlan, ComesDownEverMoreSeldomWhereThatFails) {
  EXPECT_EQ(descents_with(1e-8), (std::vector{1, 3, 7, 15, 31}));
  EXPECT_EQ(descents_with(1e-7), (std::vector{16, 48}));
}

}  // namespace
}  // namespace roofbeam::fmm
