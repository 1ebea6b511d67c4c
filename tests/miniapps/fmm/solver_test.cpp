#include "miniapps/fmm/solver.hpp"

#include <gtest/gtest.h>

#include <map>

#include "miniapps/fmm/model/survey.hpp"
#include "tests/miniapps/fmm/solver_fixture.hpp"

/// In released_example.cpp.
void two_fields(MPI_Comm comm, const double* xyz, const double* q1, const double* q2, roofbeam::Index mine,
                roofbeam::Index all);

namespace roofbeam::fmm {
namespace {

TEST_F(FmmSolver, MeetsEachToleranceOnEachSetWithChargesOfEitherKind) {
  struct Case {
    Rows rows, exact;
  };
  std::vector<std::array<Case, 2>> sets;
  for (const Distribution distribution : {Distribution::cube, Distribution::sphere, Distribution::plummer}) {
    const Rows mixed = built_in_particles(distribution, 1, {0, 5000});
    const Rows positive = with_positive_charges(mixed);
    sets.push_back({Case{mixed, plain_sum(mixed, my_part(mixed))},
                    Case{positive, plain_sum(positive, my_part(positive))}});
  }
  for (const double tolerance : {1e-3, 1e-6, 1e-9, 1e-12}) {
    // Leaves this small leave most of the sum to the expansions.
    Solver solver = solver_for({.tolerance = tolerance, .leaf_size = 60});
    for (const auto& [mixed, positive] : sets) {
      EXPECT_LT(error_of(solve(solver, mixed.rows, mixed.rows), mixed.exact), tolerance);
      // The same tree, with new charges.
      EXPECT_LT(error_of(evaluate(solver, positive.rows, positive.rows), positive.exact), tolerance);
      EXPECT_GT(world.reduced(solver.summation().counts().m2l, Reduction::sum), 1000);
    }
    EXPECT_EQ(solver.raises(), 0) << tolerance;
  }
}

TEST_F(FmmSolver, MeetsTheToleranceByThePapersTwoMethods) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 3000});
  const Rows exact = plain_sum(rows, my_part(rows));
  for (const auto& [m2l, tolerance] :
       {std::pair{M2l::fft, 1e-3}, {M2l::fft, 1e-7}, {M2l::taylor, 1e-3}, {M2l::taylor, 1e-4}}) {
    Solver solver = solver_for({.tolerance = tolerance, .m2l = m2l, .leaf_size = 60});
    EXPECT_LT(error_of(solve(solver, rows, rows), exact), tolerance);
  }
}

TEST_F(FmmSolver, SumsAwkwardSetsThroughEveryList) {
  double through_adaptive_lists = 0;
  for (const bool mutual : {true, false}) {
    // A low order has a low limit for summing a box directly. The bound allows for points on the boxes'
    // corners.
    Summation summation = summation_for({.tolerance = 1e-5, .order = 10, .leaf_size = 12}, mutual);
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      const Rows sources = awkward_points(seed, seed % 3 == 0 ? 2500 : 1 + 90 * static_cast<Index>(seed));
      const Rows targets = mutual ? sources : awkward_points(seed / 2 * 2, 900);
      const Rows exact = plain_sum(sources, my_part(targets));
      auto sums = squared_norms(sum(summation, sources, targets), exact);
      world.all_reduce(sums, Reduction::sum);
      EXPECT_LE(sums[0], 1e-7 * sums[2]) << seed;
      EXPECT_LE(sums[1], 1e-5 * sums[3]) << seed;
      through_adaptive_lists += take_census(summation.tree(), mutual).adaptive_boxes;
    }
  }
  EXPECT_GT(world.reduced(through_adaptive_lists, Reduction::sum), 0);
}

/// Teams only halve, so that a few ranks go through several stages.
Plan in_many_stages(const Choices& choices, bool mutual) {
  Plan plan(choices, 1'000'000, mutual);
  plan.halvings_in_a_stage = 1;
  plan.direct_limit = 0;  // Or the lists would differ where a small box is shared.
  return plan;
}

TEST_F(FmmSolver, GivesOneRanksSumsThroughAnyStagesAndExchanges) {
  const Communicator alone(MPI_COMM_SELF);
  const std::unique_ptr<Operations> of_one_rank = best();
  for (int kind = 0; kind < 4; ++kind) {
    const bool mutual = kind % 2 == 0;
    const Plan plan = in_many_stages({.period = kind < 2 ? std::nullopt : std::optional(1.0),
                                      .order = 3,
                                      .leaf_size = 4,
                                      .precision = Precision::double_precision},
                                     mutual);
    Communicator ranks(MPI_COMM_WORLD);
    ranks.choose_exchange(kind == 1 ? ExchangeKind::messages : ExchangeKind::shared, 1 + 2 * kind);
    Summation together(plan, ranks, profiler, *operations);
    Summation single(plan, alone, profiler, *of_one_rank);
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      const Rows sources = awkward_points(seed + std::uint64_t{7} * kind, std::array{3, 60, 3000}[seed % 3]);
      const Rows targets = mutual ? sources : awkward_points(seed, 500);
      const std::array all{strided(sources), strided(targets)};
      single.build(std::span(all).first(mutual ? 1 : 2));
      Rows expected(targets.size());
      single.evaluate(strided(sources, 3), Results::in_rows(expected));
      const std::span mine = my_part(expected);
      auto sums = squared_norms(sum(together, sources, targets), mine);
      world.all_reduce(sums, Reduction::sum);
      // At so low an order, any box in another list would show. One set has no field, as it is at one place.
      for (const int which : {0, 1}) EXPECT_LE(sums[which], 1e-14 * sums[2 + which]) << kind << ' ' << seed;
      EXPECT_EQ(world.reduced(together.counts().m2l, Reduction::sum), single.counts().m2l);
    }
  }
}

TEST_F(FmmSolver, KeepsItsSplittersWhileThePointsHardlyMove) {
  Solver solver(in_many_stages({.tolerance = 1e-2, .leaf_size = 10}, true), world, profiler, best);
  const auto stages_kept_for = [&](const Rows& rows) {
    EXPECT_LT(error_of(solver, rows, rows), 1e-2);
    return solver.summation().partitioner().stages_kept();
  };
  Rows rows = built_in_particles(Distribution::plummer, 1, {0, 4000});
  EXPECT_EQ(stages_kept_for(rows), 0);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] += 1e-4 * uniform_at(i);
  EXPECT_EQ(stages_kept_for(rows), std::ceil(std::log2(world.size())));
  EXPECT_EQ(stages_kept_for(built_in_particles(Distribution::cube, 1, {0, 2000})), 0);
}

TEST_F(FmmSolver, ResolvesClosePairsInSinglePrecision) {
  Solver solver = solver_for({.leaf_size = 40});
  for (const double gap : {1e-3, 1e-5, 1e-9, 1e-14}) {
    Rows rows = built_in_particles(Distribution::cube, 1, {0, 2000});
    for (std::size_t i = 0; i < rows.size() / 2; ++i)
      rows[i] = i % 4 == 3 ? rows[i] : rows[i + rows.size() / 2] + gap * rows[i];
    EXPECT_LT(error_of(solver, rows, rows), 1e-6) << gap;
  }
  EXPECT_TRUE(solver.settings().is_single());
}

TEST_F(FmmSolver, KeepsTheGradientOfTargetsInATinyBox) {
  const Rows sources = with_positive_charges(built_in_particles(Distribution::sphere, 1, {0, 1000}));
  const Rows targets = built_in_particles(Distribution::cube, 1e-40, {0, 500});
  Summation summation = summation_for({.tolerance = 1e-8, .leaf_size = 30}, false);
  // The potential is the same at all of them, and any of it that leaked would be 1e20 times the gradient.
  EXPECT_LT(error_of(sum(summation, sources, targets), plain_sum(sources, my_part(targets))), 1e-5);
}

TEST_F(FmmSolver, AgreesWithEwaldsSumInAPeriodicCube) {
  for (const auto& [count, period, tolerance] :
       {std::tuple{5, 1.0, 1e-7}, {300, 0.37, 1e-8}, {3000, 3.0, 1e-6}}) {
    const Rows rows = with_positive_charges(built_in_particles(Distribution::plummer, 0.2, {0, count}));
    Summation summation = summation_for({.tolerance = tolerance / 10, .period = period, .leaf_size = 30});
    const Rows results = sum(summation, rows, rows);
    const DirectCheck check(world, best, summation.plan(), strided(my_part(rows)), strided(my_part(rows)));
    EXPECT_LT(check.errors(results).larger(), tolerance) << count;
  }
}

TEST_F(FmmSolver, RefusesWhatIsNotANumberOnEveryRank) {
  Solver solver = solver_for({.tolerance = 0.1});
  Rows rows = built_in_particles(Distribution::cube, 1, {0, 50});
  rows[7] = NAN;
  EXPECT_TRUE(refuses([&] { solve(solver, rows, rows); }, "a charge"));
  rows[5] = HUGE_VAL;
  EXPECT_TRUE(refuses([&] { solve(solver, rows, rows); }, "a coordinate"));
}

TEST_F(FmmSolver, RunsTheReleasedExample) {
  const Index mine = 100;
  const Rows xyz =
      built_in_particles(Distribution::cube, 1, {world.rank() * mine, (world.rank() + 1) * mine});
  Rows second(mine, 1.0);
  const auto run = [&] {
    two_fields(MPI_COMM_WORLD, xyz.data(), xyz.data(), second.data(), mine, world.size() * mine);
  };
  EXPECT_NO_THROW(run());
  second.back() = NAN;
  EXPECT_TRUE(refuses(run, "a charge"));
}

TEST_F(FmmSolver, MeetsTheToleranceWithThePlansOfOtherCaches) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 4500});
  const Rows exact = plain_sum(rows, my_part(rows));
  for (const Index bytes : {Index{1} << 10, Index{1} << 26}) {
    const Target target(1, InstructionSet::baseline, std::array{Cache{1, bytes}, Cache{2, 4 * bytes}});
    Solver solver(Plan({.tolerance = 1e-3, .leaf_size = 20}, 4500, true, target), world, profiler, best);
    EXPECT_LT(error_of(solve(solver, rows, rows), exact), 1e-3);
  }
}

TEST_F(FmmSolver, SumsNoSourcesAndNoTargets) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 50});
  for (const auto period : {std::optional<double>(), std::optional(2.0)}) {
    Solver solver = solver_for({.tolerance = 0.1, .period = period}, false);
    EXPECT_EQ(solve(solver, {}, rows), Rows(my_part(rows).size()));
    EXPECT_EQ(solve(solver, rows, {}), Rows());
    EXPECT_EQ(solve(solver, {}, {}), Rows());
  }
}

TEST_F(FmmSolver, RefusesChoicesOutOfRange) {
  for (const auto& each : std::vector<std::pair<Choices, std::string>>{{{.tolerance = 0}, "tolerance"},
                                                                       {{.tolerance = NAN}, "tolerance"},
                                                                       {{.period = -1}, "period"},
                                                                       {{.period = HUGE_VAL}, "period"},
                                                                       {{.order = 0}, "order"},
                                                                       {{.leaf_size = 0}, "leaf size"}})
    EXPECT_TRUE(refuses([&] { return Settings(each.first, 100, true); }, each.second));
  if (world.size() == 1) return;
  const Settings own({.tolerance = 0.1}, world.is_root() ? 10 : 10'000, true);
  EXPECT_TRUE(refuses([&] { return Solver(own, world, profiler, best); }, "settings differ"));
}

TEST_F(FmmSolver, RefusesOneRanksSlipOnAllOfThem) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 50});
  const Strided points = strided(my_part(rows));
  const Strided charges = strided(my_part(rows), 3);
  const Index slip = world.rank() == world.size() - 1 ? 1 : 0;
  Rows results(my_part(rows).size());
  Solver solver = solver_for({.tolerance = 0.1});
  EXPECT_TRUE(refuses([&] { solver.evaluate(charges, results); }, "no tree"));
  EXPECT_TRUE(refuses([&] { solver.sum(charges, results); }, "no tree"));
  EXPECT_TRUE(refuses([&] { solver.check(); }, "evaluate first"));
  EXPECT_TRUE(refuses([&] { solver.build(points, points); }, "the sources are the targets"));
  EXPECT_TRUE(refuses([&] { solver.build({points.first, points.count, 4 - 3 * slip}); }, "stride of 1"));
  EXPECT_TRUE(refuses([&] { solver.build({slip == 1 ? nullptr : points.first, points.count, 4}); }, "null"));
  solver.build(points);
  EXPECT_TRUE(
      refuses([&] { solver.evaluate({charges.first, charges.count - slip, 4}, results); }, "charges for"));
  EXPECT_TRUE(refuses([&] { solver.evaluate(charges, std::span(results).subspan(slip)); }, "need four each"));
  solver.evaluate(charges, results);
  EXPECT_LT(error_of(results, plain_sum(rows, my_part(rows))), 0.1);

  EXPECT_TRUE(
      refuses([&] { solver.build({points.first, points.count - 100 * slip, 4}); }, "number of sources"));
  EXPECT_TRUE(refuses([&] { solver.evaluate(charges, results); }, "no tree"));
}

}  // namespace
}  // namespace roofbeam::fmm
