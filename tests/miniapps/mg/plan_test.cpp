#include <rapidcheck.h>

#include <map>
#include <random>

#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/model/forecast.hpp"
#include "miniapps/mg/model/grid_sums.hpp"
#include "miniapps/mg/plan/blocking.hpp"
#include "miniapps/mg/plan/routes.hpp"
#include "miniapps/mg/plan/tiling.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::mg {
namespace {

using poisson::Boundary;

poisson::Problem cube(Index cells, Boundary boundary = Boundary::dirichlet) {
  return {{{{cells, 1, boundary}, {cells, 1, boundary}, {cells, 1, boundary}}}};
}

std::vector<Index> ranks_on_levels(const Plan& plan) {
  std::vector<Index> ranks;
  for (const LevelPlan& level : plan.levels()) ranks.push_back(volume(level.active_ranks()));
  return ranks;
}

TEST(MgPlan, CoarseLevelsGatherUnlessNaive) {
  EXPECT_EQ(ranks_on_levels(Plan(cube(256), {.grid = Shape{8, 8, 8}}, 512)),
            (std::vector<Index>{512, 512, 512, 8, 1, 1, 1}));
  EXPECT_EQ(
      ranks_on_levels(Plan(cube(256), {.coarse_ranks = CoarseRanks::naive, .grid = Shape{8, 8, 8}}, 512)),
      (std::vector<Index>{512, 512, 512, 512, 512, 512, 1}));
  EXPECT_TRUE(refuses([] { Plan(cube(8), {.grid = Shape{2, 2, 1}}, 3); }, "needs 4 ranks"));
}

TEST(MgPlan, RanksStayIdleOnlyWhereNoGridOfAllIsNearlyAsGood) {
  for (const Index ranks : {2, 3, 7, 12, 64, 1024}) EXPECT_EQ(Plan(cube(1024), {}, ranks).idle_ranks(), 0);
  const Plan prime(cube(1024), {}, 1009);
  EXPECT_GT(prime.idle_ranks(), 0);
  EXPECT_LT(prime.idle_ranks(), 50);
  EXPECT_EQ(volume(prime.levels().front().owned(prime.position_of(1008))), 0);
  EXPECT_EQ(Plan(cube(1024), {.grid = prime.grid()}, 1009).idle_ranks(), prime.idle_ranks());
  EXPECT_EQ(Plan(cube(1024), {.grid = Shape{1009, 1, 1}}, 1009).idle_ranks(), 0);
  EXPECT_EQ(Plan(cube(4), {.grid = Shape{7, 1, 1}}, 7).idle_ranks(), 3);
}

TEST(MgPlan, NoCountOfRanksNeedsMuchMoreMemoryThanASmallerOne) {
  std::mt19937 engine(1);
  const auto up_to = [&](double most) {
    return std::llround(std::pow(most, std::uniform_real_distribution()(engine)));
  };
  for (int trial = 0; trial < 40; ++trial) {
    poisson::Problem problem;
    for (auto& axis : problem.axes) {
      const Index cells = engine() % 8 == 0 ? up_to(30) : 200 * up_to(30) + up_to(200);
      axis = {cells, trial % 4 < 2 ? real(cells) : 1, static_cast<Boundary>(engine() % 3)};
    }
    const Index first = up_to(real(volume(problem.shape())) / 1e5 + 1);
    double least = HUGE_VAL;
    for (Index ranks = first; ranks < first + 12; ++ranks) {
      const Plan plan(problem, {.variable = trial % 2 == 1}, ranks);
      const double bytes = real(array_bytes(plan) + program_bytes);
      EXPECT_LE(bytes, 1.3 * least) << "trial " << trial << " on " << ranks << " ranks";
      least = std::min(least, bytes);
    }
  }
}

TEST(MgPlan, APrimeDoesNotCutOnlyTheAxisThatCoarsensFirst) {
  const auto bytes = [](Index ranks) {
    return real(array_bytes(Plan({{{{300}, {2000}, {190}}}}, {}, ranks)));
  };
  EXPECT_LT(bytes(67), 1.2 * bytes(64));
}

TEST(MgPlan, StretchedCellsCoarsenAlongTheirShortSidesFirst) {
  const Plan plan({{{{32, 12}, {32, 1}, {32, 7}}}}, {}, 1);
  EXPECT_EQ(plan.levels().at(1).shape(), (Shape{32, 16, 32}));
  EXPECT_EQ(plan.levels().at(4).shape(), (Shape{32, 2, 16}));
}

TEST(MgPlan, SinglePrecisionIsForWellConditionedDefaultCycles) {
  EXPECT_TRUE(Plan(cube(1024), {}, 1).is_mixed());
  EXPECT_FALSE(Plan({{{{20'000, 1, Boundary::dirichlet}, {1}, {1}}}}, {}, 1).is_mixed());
  EXPECT_FALSE(Plan({{{{64}, {64}, {64, 1e-3}}}}, {}, 1).is_mixed());
  EXPECT_TRUE(Plan({{{{500}, {500}, {1}}}}, {}, 1).is_mixed());
  EXPECT_FALSE(Plan({{{{500}, {500}, {1, 1, Boundary::dirichlet}}}}, {}, 1).is_mixed());
  for (const Choices& choices :
       {Choices{.variable = true}, Choices{.method = Method::fmg}, Choices{.smoother = Smoother::jacobi},
        Choices{.passes = Passes::separate}, Choices{.precision = CyclePrecision::all_double}}) {
    EXPECT_FALSE(Plan(cube(64), choices, 1).is_mixed());
  }
}

TEST(MgPlan, StripsAndTilesFollowTheCaches) {
  const auto blocking = [](Index kibibytes, bool variable = false) {
    const Index unit = kibibytes << 10;
    const Target target(2, InstructionSet::avx2,
                        std::array{Cache{1, 3 * unit / 64}, Cache{2, unit}, Cache{3, 32 * unit, 64, 2}});
    const Plan plan(cube(256), {.variable = variable, .precision = CyclePrecision::all_double}, 1, target);
    return Blocking(plan, plan.levels().front(), plan.levels().front().shape());
  };
  EXPECT_EQ(blocking(1024).strip_rows, 46);
  EXPECT_EQ(blocking(1024).block_rows, 4);
  EXPECT_EQ(blocking(16).strip_rows, 16);
  EXPECT_EQ(blocking(16).block_rows, 2);
  EXPECT_GT(blocking(16'384).strip_rows, 256);
  EXPECT_TRUE(blocking(1024).streams_out);
  EXPECT_FALSE(blocking(16'384).streams_out);
  EXPECT_LT(2 * blocking(4096, true).strip_rows, blocking(4096).strip_rows);
}

TEST(MgPlan, TilesCoverTheRowsAndKeepTheirSeamsApart) {
  std::mt19937 engine(20);
  const auto below = [&](Index count) { return static_cast<Index>(engine() % count); };
  for (int trial = 0; trial < 2000; ++trial) {
    const Shape cells{1 + below(below(2) == 0 ? 40 : 900), 1 + below(below(2) == 0 ? 40 : 900),
                      1 + below(900)};
    const int threads = static_cast<int>(1 + below(200));
    const Tiling tiling(cells, below(11), threads);
    ASSERT_LE(tiling.team(), threads);
    for (int axis = 0; axis < 2; ++axis) {
      const Range own{7, 7 + cells[axis]};
      const Range all{own.begin - below(tiling.lag() + 2), own.end + below(tiling.lag() + 2)};
      const Index parts = axis == 0 ? tiling.slabs() : tiling.columns();
      Index end = all.begin;
      for (Index number = 0; number < parts; ++number) {
        const Range part = tiling.part_along(axis, number, own, all);
        const bool is_between_seams = tiling.has_seams() && number > 0 && number + 1 < parts;
        ASSERT_EQ(part.begin, std::exchange(end, part.end));
        ASSERT_GE(part.size(), is_between_seams ? 2 * tiling.lag() + 2 : 1);
      }
      ASSERT_EQ(end, all.end);
    }
  }
}

TEST(MgPlan, LegsStayFusedOnAFullNodeAndSmallLevelsWakeFewThreads) {
  for (int threads = 1; threads <= 192; ++threads) {
    const Tiling tiling({512, 512, 512}, 6, threads);
    EXPECT_FALSE(tiling.goes_step_by_step()) << threads;
    EXPECT_LT(real(tiling.longest_share() * threads), 1.15 * 512 * 512) << threads;
  }
  EXPECT_EQ(Tiling({32, 32, 32}, 6, 192).team(), 4);
  EXPECT_EQ(Tiling({16, 16, 16}, 6, 192).team(), 1);
  EXPECT_EQ(Tiling({16, 16, 100'000}, 6, 64).team(), 64);
}

TEST(MgPlan, MemoryStaysFlatUnderWeakScaling) {
  const auto bytes = [](Index side) {
    return static_cast<double>(array_bytes(Plan(cube(128 * side), {}, side * side * side)));
  };
  EXPECT_LT(bytes(100), 1.1 * bytes(4));
  EXPECT_LT(
      array_bytes(Plan({{{{2000, 1, Boundary::dirichlet}, {2000, 1, Boundary::dirichlet}, {1}}}}, {}, 1)),
      2000 * 2000 * 80);
}

TEST(MgModel, SeparatePassesSendTheSixFacesOfThePapersModel) {
  const Plan plan(cube(256, Boundary::periodic), {.passes = Passes::separate, .grid = Shape{4, 4, 4}}, 64);
  const Load halo = for_routes(halo_routes(plan.levels().at(1)), true);
  EXPECT_EQ(halo.busiest.messages, 6);
  EXPECT_EQ(halo.busiest.message_bytes, 6 * 32 * 32 * 8);
  EXPECT_EQ(halo.total, 64 * halo.busiest);
}

TEST(Routes, BringEveryWantedCellOnceAndAsTheModelSays) {
  EXPECT_TRUE(rc::check([] {
    const auto upto = [](Index most) { return *rc::gen::inRange<Index>(1, most + 1); };
    poisson::Problem problem;
    for (auto& axis : problem.axes) axis = {upto(100), 1, static_cast<Boundary>(upto(3) - 1)};
    const Shape grid{upto(5), upto(4), upto(4)};
    const Plan plan(problem, {.coarse_ranks = static_cast<CoarseRanks>(upto(2) - 1), .grid = grid},
                    volume(grid));
    const Index index = upto(std::ssize(plan.levels()) - 1) - 1;
    const LevelPlan& fine = plan.levels()[index];
    const LevelPlan& coarse = plan.levels()[index + 1];
    for (const HaloRoute& route :
         {halo_routes(fine).front(), down_routes(fine, coarse).front(), up_routes(fine, coarse).front()}) {
      std::map<std::pair<Shape, Shape>, Index> sent;
      std::map<std::pair<Shape, Shape>, Index> received;
      Work work;
      for (Index rank = 0; rank < volume(grid); ++rank) {
        const Shape me = plan.position_of(rank);
        for (const CellParcel& parcel : parcels_from(route, me)) {
          sent[{me, parcel.peer}] = parcel.values();
          if (parcel.peer != me) work += {.messages = 1, .message_bytes = 8 * parcel.values()};
        }
        Index missing =
            route[0].wanted[me[0]].size() * route[1].wanted[me[1]].size() * route[2].wanted[me[2]].size();
        for (const CellParcel& parcel : parcels_to(route, me))
          missing -= received[{parcel.peer, me}] = parcel.values();
        RC_ASSERT(missing == 0);
      }
      RC_ASSERT(sent == received);
      const Work modelled = for_routes({route}, true).total;
      RC_ASSERT(modelled.messages == work.messages && modelled.message_bytes == work.message_bytes);
    }
  }));
}

TEST(Convergence, TellsWhyToStop) {
  const Goal goal{1e-6, 6};
  EXPECT_EQ(reason_to_stop({0.1, 0.01}, goal, true), std::nullopt);
  EXPECT_EQ(reason_to_stop({0.1, 1e-7}, goal, true), Ending::converged);
  EXPECT_EQ(reason_to_stop({0.1, 0.1, 0.099, 0.1}, goal, true), Ending::stalled);
  EXPECT_EQ(reason_to_stop({0.1, 0.1, 0.099, 0.1}, goal, false), std::nullopt);
  EXPECT_EQ(reason_to_stop({0.1, 0.2, 0.4, 0.8}, goal, true), Ending::diverged);
  EXPECT_EQ(reason_to_stop({std::nan("")}, goal, false), Ending::diverged);
  EXPECT_EQ(reason_to_stop({0.5, 0.25, 0.12, 0.06, 0.03, 0.015}, goal, true), Ending::out_of_cycles);
}

TEST(Convergence, PredictsCyclesFromTheFactor) {
  const Progress progress{.residuals = {0.2, 0.02, 0.008}};
  EXPECT_NEAR(progress.factor().value_or(0), 0.2, 1e-12);
  EXPECT_EQ(progress.cycles_for(1e-8), 12);
}

}  // namespace
}  // namespace roofbeam::mg
