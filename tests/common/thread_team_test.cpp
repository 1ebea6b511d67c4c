#include "common/parallel/thread_team.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "common/base/errors.hpp"
#include "common/base/thread_bound.hpp"
#include "common/measure/profiler.hpp"
#include "common/parallel/loops.hpp"
#include "common/parallel/signal.hpp"
#include "common/system/placement.hpp"

namespace roofbeam {
namespace {

constexpr int all_threads = 23;

/// Each thread passes its number round a ring, one place between two barriers.
void expect_teams_of_every_size() {
  for (const int threads : {1, 23, 2, 5, 6, 22, 1, 7}) {
    std::vector<int> held(threads, -1);
    const int given = run_team(threads, all_threads, [&](TeamMember& member) {
      int token = member.index();
      for (int round = 0; round < 3; ++round) {
        held.at((member.index() + 1) % member.team_size()) = token;
        member.barrier();
        token = held[member.index()];
        member.barrier();
      }
    });
    EXPECT_EQ(given, threads);
    for (int thread = 0; thread < threads; ++thread) EXPECT_EQ(held[(thread + 3) % threads], thread);
  }
}

TEST(ThreadTeam, HasAnySizeAndItsOwnBarrier) {
  expect_teams_of_every_size();
  with_standing_team(all_threads, [] { expect_teams_of_every_size(); });
  with_standing_team(all_threads,
                     [] { with_standing_team(all_threads, [] { expect_teams_of_every_size(); }); });
}

TEST(ThreadTeam, GivesALoopInsideATeamOneThread) {
  const ThreadCount count(all_threads);
  std::vector<Index> covered(5);
  with_standing_team(all_threads, [&] {
    run_team(5, all_threads, [&](const TeamMember& member) {
      share_among_threads(100, 1,
                          [&](Range part, int /*thread*/) { covered[member.index()] += part.size(); });
    });
  });
  EXPECT_EQ(covered, std::vector<Index>(5, 100));
}

TEST(ThreadTeam, StandsDownWhenItsWorkThrows) {
  EXPECT_THROW(with_standing_team(all_threads, [] { throw RunError("no convergence"); }), RunError);
  expect_teams_of_every_size();
}

TEST(ThreadTeam, CountsEachMembersWorkInItsRegion) {
  Profiler profiler(all_threads);
  with_standing_team(all_threads, [&] {
    Region(profiler, "few").parallel(7, [](Worker& worker) {
      worker.count({.flops = worker.share({0, 100}).size()});
    });
  });
  EXPECT_EQ(profiler.take().at(0).work.flops, 100);
}

TEST(ThreadSignals, HandOutEachTicketOnceAndKeepAChainInOrder) {
  constexpr Index tasks = 300;
  Tickets tickets;
  Signal done;
  SpinLock lock;
  std::vector<Index> order;
  Index sum = 0;
  run_team(all_threads, all_threads, [&](const TeamMember& /*member*/) {
    for (Index task = tickets.take(); task < tasks; task = tickets.take()) {
      done.wait_for(task);
      order.push_back(task);
      done.raise();
      const std::scoped_lock held(lock);
      sum += task;
    }
  });
  std::vector<Index> expected(tasks);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
  EXPECT_EQ(sum, tasks * (tasks - 1) / 2);
}

TEST(ThreadPhases, EndWithTheirLastThread) {
  ThreadPhases amdahl(10);
  amdahl.add_serial(1);
  amdahl.add_equal(90, 10);
  EXPECT_DOUBLE_EQ(amdahl.thread_use(), 0.91);

  ThreadPhases uneven(4);
  uneven.add_equal(5, 5);
  EXPECT_DOUBLE_EQ(uneven.thread_use(), 5.0 / 8);

  ThreadPhases queue(2);
  queue.add_queue(std::array{1.0, 1.0, 1.0, 3.0});
  EXPECT_DOUBLE_EQ(queue.thread_use(), 0.75);
}

}  // namespace
}  // namespace roofbeam
