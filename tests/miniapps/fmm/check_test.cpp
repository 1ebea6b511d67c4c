// The check of a sum against direct sums, and the raising of its order.

#include "miniapps/fmm/model/survey.hpp"
#include "tests/miniapps/fmm/solver_fixture.hpp"

namespace roofbeam::fmm {
namespace {

TEST_F(FmmSolver, HasACheckThatMeasuresTheErrorOfItsSample) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 400});
  Rows results = plain_sum(rows, my_part(rows));
  for (std::size_t i = 0; i < results.size(); ++i) results[i] *= i % 4 == 0 ? 1.01 : 0.98;
  const auto errors =
      DirectCheck(world, best, Settings({}, 400, true), strided(my_part(rows)), strided(my_part(rows)))
          .errors(results);
  EXPECT_NEAR(errors.potential, 0.01, 1e-12);
  EXPECT_NEAR(errors.gradient, 0.02, 1e-12);
}

TEST_F(FmmSolver, HasAnEwaldSumThatIsExactToRounding) {
  const Rows rows = with_positive_charges(built_in_particles(Distribution::plummer, 0.3, {0, 37}));
  const Settings settings({.tolerance = least_tolerance, .period = 0.7}, 37, true);
  const DirectCheck check(world, best, settings, strided(my_part(rows)), strided(my_part(rows)));
  EXPECT_LT(check.errors(plain_ewald(rows, my_part(rows), 0.7)).larger(), 1e-14);
}

TEST_F(FmmSolver, HasACheckThatFindsTheFewTargetsWhichCarryTheNorm) {
  const Rows sources = built_in_particles(Distribution::cube, 1, {0, 20});
  Rows targets = built_in_particles(Distribution::sphere, 1000, {0, 20'000});
  const Index near = Index{4} * 12'345;
  std::fill_n(&targets[near], 3, 2);
  const Rows exact = plain_sum(sources, my_part(targets));
  Rows results = exact;
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] *= &my_part(targets)[i / 4 * 4] == &targets[near] ? 1.01 : 1;
  const DirectCheck check(world, best, Settings({}, 20, false), strided(my_part(sources)),
                          strided(my_part(targets)),
                          {.size = 64, .guides = {ConstResults::in_rows(results)}});
  EXPECT_NEAR(check.errors(results).gradient, 0.01, 0.001);
}

TEST_F(FmmSolver, HasACheckThatSumsNoTargetTwice) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 700});
  const Strided points = strided(my_part(rows));
  const Rows results(my_part(rows).begin(), my_part(rows).end());
  for (const auto period : {std::optional<double>(), std::optional(1.0)}) {
    const Settings settings({.period = period}, 700, true);
    const DirectCheck small(world, best, settings, points, points, {.size = 50});
    const DirectCheck large(world, best, settings, points, points, {.size = 200, .earlier = &small});
    const DirectCheck fresh(world, best, settings, points, points, {.size = 200});
    EXPECT_EQ(large.newly_summed(), fresh.sample_size() - small.sample_size());
    EXPECT_NEAR(large.errors(results).potential, fresh.errors(results).potential, 1e-12);
    EXPECT_NEAR(large.errors(results).gradient, fresh.errors(results).gradient, 1e-12);
  }
}

/// Rock salt with a spacing of 1, whose ions are shaken by up to this much.
Rows salt(Index cells, double shake) {
  Rows rows = built_in_particles(Distribution::cube, shake, {0, cells * cells * cells});
  for (Index i = 0; i < cells * cells * cells; ++i) {
    const std::array site{i / cells / cells, i / cells % cells, i % cells};
    for (int axis = 0; axis < 3; ++axis) rows[4 * i + axis] += real(site[axis]);
    rows[4 * i + 3] = (site[0] + site[1] + site[2]) % 2 == 0 ? 1 : -1;
  }
  return rows;
}

Rows with_random_charges(Rows rows, std::uint64_t seed) {
  for (std::size_t i = 3; i < rows.size(); i += 4) rows[i] = uniform_at(seed << 32 | i) - 0.5;
  return rows;
}

TEST_F(FmmSolver, StartsHigherOnlyForChargesWhoseFieldCancels) {
  constexpr Index cells = 38;
  const Rows crystal = salt(cells, 0.15);
  const Rows masses = with_positive_charges(built_in_particles(Distribution::cube, cells, {0, 55'000}));
  Rows neutral = masses;
  for (std::size_t i = 3; i < neutral.size(); i += 4) neutral[i] = i % 8 == 3 ? 1 : -1;
  Rows dipoles = neutral;
  for (std::size_t i = 0; i < dipoles.size(); ++i) {
    if (i % 8 < 3) dipoles[i] = dipoles[i + 4] + 0.02;
  }
  for (const auto period : {std::optional<double>(), std::optional(real(cells))}) {
    for (const auto& [rows, cancels] : {std::pair<const Rows*, bool>{&crystal, true},
                                        {&masses, period.has_value()},
                                        {&neutral, false},
                                        {&dipoles, false}}) {
      Solver solver = solver_for({.tolerance = 1e-3, .period = period});
      const int first = solver.settings().method.order;
      solve(solver, *rows, *rows);
      EXPECT_EQ(solver.settings().method.order > first, cancels);
      EXPECT_EQ(solver.raises(), 0);
    }
  }
}

TEST_F(FmmSolver, ChecksAgainOnlyForChargesUnlikeThoseThatPassed) {
  const Rows crystal = salt(16, 0.05);
  Solver solver = solver_for({.tolerance = 1e-3, .leaf_size = 30});
  // The solver keeps points of its own, which a raise needs.
  solver.build(strided(my_part(Rows(crystal))));
  for (std::uint64_t seed = 0; seed < 8; ++seed)
    evaluate(solver, with_random_charges(crystal, seed), crystal);
  EXPECT_LE(solver.checks(), 3);
  EXPECT_EQ(solver.raises(), 0);

  const Rows exact = plain_sum(crystal, my_part(crystal));
  EXPECT_LT(error_of(evaluate(solver, crystal, crystal), exact), 1e-3);
  EXPECT_GT(solver.raises(), 0);
  const Index checks = solver.checks();
  EXPECT_LT(error_of(evaluate(solver, crystal, crystal), exact), 1e-3);
  EXPECT_EQ(solver.checks(), checks);

  Rows dominated = with_random_charges(crystal, 1);
  dominated[4 * 777 + 3] = 1e4;
  evaluate(solver, dominated, crystal);
  EXPECT_GT(solver.checks(), checks);
}

TEST_F(FmmSolver, ChecksAgainWhereAFewBoxesActOnDistantTargets) {
  const Rows cloud = built_in_particles(Distribution::cube, 1, {0, 8000});
  Rows targets = built_in_particles(Distribution::cube, 0.04, {0, 120});
  for (std::size_t i = 0; i < targets.size(); i += 4) targets[i] += 4;
  Solver solver = solver_for({.tolerance = 1e-2, .order = 12}, false);
  solve(solver, cloud, targets);
  const Index checks = solver.checks();
  evaluate(solver, cloud, targets);
  EXPECT_EQ(solver.checks(), checks);
  for (std::uint64_t seed = 1; seed <= 8; ++seed) evaluate(solver, with_random_charges(cloud, seed), targets);
  EXPECT_EQ(solver.checks(), checks + 8);
}

TEST_F(FmmSolver, ChecksSmoothChargesAfterRandomOnes) {
  Rows rows = built_in_particles(Distribution::cube, 1, {0, 40'000});
  Solver solver = solver_for({.tolerance = 0.1, .order = 7, .leaf_size = 150});
  solve(solver, rows, rows);
  const Index checks = solver.checks();
  evaluate(solver, with_random_charges(rows, 1), rows);
  EXPECT_EQ(solver.checks(), checks);
  for (std::size_t i = 0; i < rows.size(); i += 4) rows[i + 3] = (rows[i] - 0.5) * (rows[i + 1] - 0.5);
  evaluate(solver, rows, rows);
  EXPECT_GT(solver.checks(), checks);
}

TEST_F(FmmSolver, HasACheckThatTakesImagesForOneSite) {
  const Rows rows{0.1, 0.2, 0.3, 0.5, 0.1 + 0.7, 0.2, 0.3 - 2 * 0.7, 0.5, 0.4, 0.5, 0.1, -1};
  Solver solver = solver_for({.tolerance = 1e-4, .period = 0.7});
  const Rows results = solve(solver, rows, rows);
  const DirectCheck check(world, best, solver.settings(), strided(my_part(rows)), strided(my_part(rows)));
  EXPECT_LT(check.errors(results).larger(), 1e-4);
}

TEST_F(FmmSolver, HasACheckThatRefusesSlips) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 50});
  const Strided points = strided(my_part(rows));
  const Settings settings({}, 50, true);
  const Strided without_charges{points.first, points.count, world.is_root() ? 3 : 4};
  EXPECT_TRUE(
      refuses([&] { return DirectCheck(world, best, settings, without_charges, points); }, "z and q"));
  const DirectCheck check(world, best, settings, points, points);
  EXPECT_TRUE(refuses([&] { check.errors(my_part(rows).subspan(world.is_root() ? 4 : 0)); }, "four each"));
}

TEST_F(FmmSolver, LetsTheResultsOverwriteThePointsAndCharges) {
  const Rows crystal = salt(12, 0.02);
  Rows mine(my_part(crystal).begin(), my_part(crystal).end());
  Solver solver = solver_for({.tolerance = 1e-3, .leaf_size = 30});
  solver.build(strided(mine));
  solver.evaluate(strided(mine, 3), mine);
  EXPECT_GT(solver.raises(), 0);
  EXPECT_LT(error_of(mine, plain_sum(crystal, my_part(crystal))), 1e-3);
}

TEST_F(FmmSolver, ThrowsWhereItMayNotRaiseTheOrder) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 2000});
  Solver solver = solver_for({.order = 4, .leaf_size = 30});
  EXPECT_TRUE(refuses<RunError>([&] { solve(solver, rows, rows); }, "at order 4, above the tolerance 1e-06"));
}

}  // namespace
}  // namespace roofbeam::fmm
