#include "miniapps/combi/plan/plan.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>
#include <random>
#include <set>

#include "miniapps/combi/model/regions.hpp"
#include "miniapps/combi/plan/new_coefficients.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_combination.hpp"

namespace roofbeam::combi {
namespace {

TEST(CombinationScheme, HasNoSpuriousSubspaces) {
  const Scheme scheme({3, 3, 3}, {7, 7, 7}, false);
  Index points = 0;
  for (int subspace = 0; subspace < std::ssize(scheme.levels()); ++subspace)
    points += scheme.subspace_points(subspace);
  EXPECT_EQ(points, 62'849);
  EXPECT_EQ(std::ranges::count_if(scheme.coefficients(), [](int each) { return each != 0; }), 31);
  EXPECT_EQ(scheme.find({7, 5, 1}), no_subspace);
  EXPECT_EQ(scheme.find({7, 5, 3}), no_subspace);
}

TEST(CombinationScheme, CountsEachSubspaceOnce) {
  EXPECT_TRUE(rc::check([] {
    const Level lmin = *rc::gen::container<Level>(*rc::gen::inRange(1, 6), rc::gen::inRange(0, 4));
    Level lmax = lmin;
    for (int& level : lmax) level += *rc::gen::inRange(0, 5);
    const Scheme scheme(lmin, lmax, false);
    std::vector<int> sums(scheme.levels().size());
    for (int grid = 0; grid < std::ssize(sums); ++grid) {
      for (const int subspace : scheme.below(grid)) sums[subspace] += scheme.coefficients()[grid];
    }
    RC_ASSERT(std::ranges::count(sums, 1) == std::ssize(sums));
  }));
}

TEST(CombinationAxis, GivesEachPointOneOwnerWhoHoldsItsParents) {
  EXPECT_TRUE(rc::check([](bool periodic) {
    const int coarsest = *rc::gen::inRange(0, 4);
    const AxisLevels axis{coarsest, coarsest + *rc::gen::inRange(0, 5), periodic};
    const Index parts = *rc::gen::inRange(1, 40);
    for (int level = axis.coarsest; level <= axis.finest; ++level) {
      const Range all = axis.within(axis.whole(), level);
      for (Index number = all.begin; number < all.end; ++number) {
        const Index index = axis.index(level, number);
        const Range own = axis.part(parts, axis.owner(parts, index));
        RC_ASSERT(own.begin <= index && index < own.end);
        for (int above = axis.coarsest; above < level; ++above) {
          // The hats of that level which are not zero there.
          const Range needed = axis.within(
              {std::max<Index>(0, index - axis.reach(above) + 1),
               std::min(own == axis.whole() ? own.end : axis.cells() + 1, index + axis.reach(above))},
              above);
          RC_ASSERT(axis.held(own, above).begin <= needed.begin && needed.end <= axis.held(own, above).end);
        }
      }
    }
  }));
}

TEST(CombinationGroups, HaveACommonDecompositionThatIsNoGroupsOwn) {
  const Scheme scheme({3, 3}, {6, 6}, false);
  const Plan plan(scheme, parse_groups("8x2, 2X4", scheme, 24), Variant::gather_surpluses, false);
  EXPECT_EQ(plan.common(), (Decomposition{2, 2}));
  EXPECT_EQ(plan.team_parts(0), (Decomposition{4, 1}));
  EXPECT_EQ(Plan(scheme, parse_groups("4x1+1x2", scheme, 6), Variant::joint, false).common(),
            (Decomposition{1, 1}));
  EXPECT_TRUE(refuses([&] { parse_groups("4,2", scheme, 7); }, "adds up to 6"));
  EXPECT_TRUE(refuses([&] { parse_groups("2x2x2", scheme, 8); }, "has 3 axes"));
}

TEST(CombinationGroups, UseEveryRankWhenChosenOrSplit) {
  const Scheme scheme({3, 1, 5, 5, 5}, {3, 1, 7, 7, 7}, false);
  const auto ranks_of = [](const std::vector<Group>& groups) {
    return std::accumulate(groups.begin(), groups.end(), Index{0},
                           [](Index sum, const Group& group) { return sum + size_of(group.parts); });
  };
  for (const Index ranks : {2, 3, 7, 12, 250, 509, 512, 1'000'003}) {
    const std::vector<Group> groups = choose_groups(scheme, ranks, 10, 2);
    EXPECT_EQ(ranks_of(groups), ranks);
    EXPECT_GE(groups.size(), 2);
    const Decomposition& whole = groups.front().parts;
    const std::vector<Group> smaller = split_group(whole, size_of(whole) - 1);
    EXPECT_EQ(ranks_of(smaller), size_of(whole) - 1);
    for (const Group& group : smaller)
      EXPECT_TRUE(std::ranges::equal(whole, group.parts, [](Index a, Index b) { return a % b == 0; }));
  }
}

TEST(CombinationGroups, AreEqualWhereARemainderWouldMakeLargeTeams) {
  const Scheme scheme({6, 6, 6, 6}, {12, 12, 12, 12}, false);
  for (const Index ranks : {500'000, 1'000'000}) {
    const std::vector<Group> groups = choose_groups(scheme, ranks, 195, 1);
    EXPECT_EQ(groups.front().parts, groups.back().parts) << ranks;
  }
}

Plan plan_on(const Scheme& scheme, Index ranks, const Choices& choices = {}, const Target& target = {}) {
  const auto cost = [&](int grid) { return real(scheme.grid_points(grid)); };
  return {scheme, arrange_groups(scheme, cost, choices, ranks), choices.variant, false, target};
}

TEST(CombinationGroups, NeedLittleMoreMemoryOnAnyCountThanOnASmallerOne) {
  std::mt19937 random(20);
  std::set<Index> counts{127, 128, 1009, 1024, 999'983};
  for (Index ranks = 1; ranks < 1'000'000; ranks += 1 + static_cast<Index>(random() % (1 + ranks / 2)))
    counts.insert(ranks);
  for (const Scheme& scheme :
       {Scheme(Level(5, 5), Level(5, 10), false), Scheme({3, 1, 5, 5, 5}, {3, 1, 7, 7, 7}, false),
        Scheme(Level(3, 2), Level(3, 15), true), Scheme({12, 12}, {20, 20}, false)}) {
    double least = HUGE_VAL;
    for (const Index ranks : counts) {
      const Plan plan = plan_on(scheme, ranks);
      Index idle = 0;
      for (const Group& group : plan.groups()) idle += group.idle_ranks;
      EXPECT_EQ(plan.first_rank(std::ssize(plan.groups())) + idle, ranks);
      const double bytes = real(array_bytes(plan) + program_bytes);
      EXPECT_LE(bytes, 1.3 * least) << ranks << " ranks in " << scheme.dimensions() << " dimensions";
      least = std::min(least, bytes);
    }
  }
}

TEST(CombinationGroups, OfAGivenSizeMayLeaveRanksIdleAndOfAGivenShapeNot) {
  const Scheme scheme(Level(5, 5), Level(5, 10), false);
  const Group group = plan_on(scheme, 127, {.groups = "127"}).groups().front();
  EXPECT_GT(group.idle_ranks, 0);
  EXPECT_EQ(size_of(group.parts) + group.idle_ranks, 127);
  EXPECT_EQ(plan_on(scheme, 127, {.groups = "1x1x1x1x127"}).groups().front().idle_ranks, 0);
  EXPECT_EQ(plan_on(scheme, 128, {.groups = "128"}).groups().front().idle_ranks, 0);
}

TEST(CombinationGroups, LeaveNoRankIdleThatIsToldToFail) {
  const Scheme scheme(Level(5, 5), Level(5, 10), false);
  const auto working_without = [&](Index rank) {
    const Choices choices{.groups = "127", .recovery = Recovery::recompute, .failures = {{rank, 1}}};
    return std::ssize(working_ranks(plan_on(scheme, 127, choices).groups()));
  };
  EXPECT_LT(working_without(0), 127);
  EXPECT_EQ(working_without(126), 127);
}

TEST(CombinationSchedule, HasWorkForManyThreadsAndWakesFewForLittle) {
  for (const Scheme& scheme :
       {Scheme({3, 1, 5, 5, 5}, {3, 1, 7, 7, 7}, false), Scheme(Level(3, 4), Level(3, 10), false)}) {
    for (const models::RegionModel& region : model_regions(plan_on(scheme, 1, {}, Target(128))))
      EXPECT_GT(128 * region.thread_use, 100) << region.path;
  }
  for (const models::RegionModel& region :
       model_regions(plan_on(Scheme({2, 2}, {6, 6}, false), 1, {}, Target(128))))
    EXPECT_EQ(region.meetings, 0) << region.path;
}

TEST(CombinationGroups, GetGridsInProportionToTheirSize) {
  std::vector<Group> groups{{{4}}, {{2}}, {{1}}};
  std::vector<int> grids(70);
  std::iota(grids.begin(), grids.end(), 0);
  assign_grids(grids, Assignment::cost, [](int) { return 1.0; }, groups);
  for (const Group& group : groups) EXPECT_EQ(std::ssize(group.grids), 10 * group.parts[0]);
}

/// The sum of 4^-|l| over the subspaces that the coefficients count once. It is negative if they are no
/// answer.
double worth_of(const Scheme& scheme, const std::vector<int>& coefficients,
                const std::vector<bool>& available) {
  std::vector<int> counted(coefficients.size());
  for (int grid = 0; grid < std::ssize(coefficients); ++grid) {
    if (coefficients[grid] != 0 && !available[grid]) return -1;
    for (const int subspace : scheme.below(grid)) counted[subspace] += coefficients[grid];
  }
  double worth = 0;
  for (std::size_t i = 0; i < counted.size(); ++i) {
    if (counted[i] != 1 && (counted[i] != 0 || i == 0)) return -1;
    worth +=
        counted[i] * std::pow(4.0, -std::accumulate(scheme.levels()[i].begin(), scheme.levels()[i].end(), 0));
  }
  return worth;
}

TEST(NewCoefficients, ReachTheOptimaOfAnExhaustiveSearch) {
  struct Case {
    Level lmin, lmax;
    std::vector<Level> lost;
    double with_all, with_nonzero;
  };
  const Level low{3, 1, 4, 4, 4};
  const Level high{3, 1, 6, 6, 6};
  for (const Case& each : std::vector<Case>{
           {{1, 1}, {4, 4}, {{2, 3}}, 111.0 / 1024, 53.0 / 512},
           {{1, 1}, {4, 4}, {{4, 1}}, 111.0 / 1024, 111.0 / 1024},
           {{1, 1}, {4, 4}, {{2, 2}}, 111.0 / 1024, 53.0 / 512},
           {{1, 1}, {4, 4}, {{1, 3}}, 111.0 / 1024, 111.0 / 1024},
           {{1, 1}, {4, 4}, {{2, 3}, {3, 2}}, 55.0 / 512, 25.0 / 256},
           {{2, 2}, {6, 6}, {{4, 4}}, 113.0 / 16384, 213.0 / 32768},
           {{2, 2}, {6, 6}, {{3, 5}, {6, 2}}, 451.0 / 65536, 223.0 / 32768},
           {{2, 2}, {6, 6}, {{3, 4}, {3, 5}}, 113.0 / 16384, 447.0 / 65536},
           {{1, 1, 1}, {4, 4, 4}, {{2, 2, 2}}, 145.0 / 4096, 139.0 / 4096},
           {{1, 1, 1}, {4, 4, 4}, {{4, 1, 1}}, 145.0 / 4096, 145.0 / 4096},
           {{1, 1, 1}, {4, 4, 4}, {{1, 2, 3}, {3, 1, 2}}, 9.0 / 256, 9.0 / 256},
           {{1, 1, 1}, {4, 4, 4}, {{2, 2, 1}}, 9.0 / 256, 9.0 / 256},
           {low, high, {{3, 1, 6, 4, 4}}, 33 * 0x1p-36, 0},
           {low, high, {{3, 1, 5, 5, 4}}, 33 * 0x1p-36, 0},
           {low, high, {{3, 1, 5, 4, 4}}, 0x1p-31, 0},
           {low, high, {low}, 33 * 0x1p-36, 0},
       }) {
    const Scheme scheme(each.lmin, each.lmax, false);
    for (const bool all : {true, false}) {
      if (!all && each.with_nonzero == 0) continue;
      std::vector<bool> available;
      for (const int coefficient : scheme.coefficients()) available.push_back(all || coefficient != 0);
      for (const Level& lost : each.lost) available[scheme.find(lost)] = false;
      const NewCoefficients found = find_new_coefficients(scheme, available);
      EXPECT_TRUE(found.is_best);
      EXPECT_EQ(worth_of(scheme, found.coefficients, available), all ? each.with_all : each.with_nonzero);
    }
  }
}

TEST(NewCoefficients, GiveTheKnownInterpolant) {
  const Scheme scheme({2, 2}, {6, 6}, false);
  std::vector<bool> available(scheme.levels().size(), true);
  available[scheme.find({3, 5})] = available[scheme.find({6, 2})] = false;
  const auto rational = [](int, std::span<const double> x) { return 1 / (1 + x[0] + x[1] / 2); };
  EXPECT_NEAR(plain_interpolant(scheme, find_new_coefficients(scheme, available).coefficients, rational,
                                std::array{0.3, 0.7}),
              0.6061144037460833, 1e-14);
}

TEST(NewCoefficients, AreAnAnswerWhenHalfOfALargeSchemeIsLost) {
  const Scheme scheme(Level(5, 2), Level(5, 7), false);
  std::vector<bool> available(scheme.levels().size());
  for (std::size_t grid = 1; grid < available.size(); grid += 2) available[grid] = true;
  EXPECT_GT(worth_of(scheme, find_new_coefficients(scheme, available).coefficients, available), 2 * 0x1p-20);
}

}  // namespace
}  // namespace roofbeam::combi
