#include "miniapps/fmm/solver.hpp"

#include <gtest/gtest.h>

#include <map>

#include "miniapps/fmm/direct_check.hpp"
#include "tests/support/awkward_points.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam::fmm {
namespace {

using Rows = std::vector<double>;

Strided strided(std::span<const double> rows, Index column = 0) {
  return {rows.empty() ? nullptr : &rows[column], std::ssize(rows) / 4, 4};
}

class FmmSolver : public testing::Test {
 protected:
  Solver solver_for(const Choices& choices, bool mutual = true) {
    return {Settings(choices, 1'000'000, mutual), world, profiler, best};
  }

  std::span<const double> my_part(const Rows& rows) const {
    const Range mine = share(std::ssize(rows) / 4, world.size(), world.rank());
    return std::span(rows).subspan(4 * mine.begin, 4 * mine.size());
  }

  Rows evaluate(Solver& solver, const Rows& sources, const Rows& targets) const {
    Rows results(my_part(targets).size());
    solver.evaluate(strided(my_part(sources), 3), results);
    return results;
  }

  Rows solve(Solver& solver, const Rows& sources, const Rows& targets) const {
    if (solver.settings().mutual) {
      solver.build(strided(my_part(sources)));
    } else {
      solver.build(strided(my_part(sources)), strided(my_part(targets)));
    }
    return evaluate(solver, sources, targets);
  }

  double error_of(const Rows& results, const Rows& exact) const {
    auto sums = squared_norms(results, exact);
    world.all_reduce(sums, Reduction::sum);
    return relative_error(sums);
  }

  double error_of(Solver& solver, const Rows& sources, const Rows& targets) const {
    return error_of(solve(solver, sources, targets), plain_sum(sources, my_part(targets)));
  }

  Communicator world{MPI_COMM_WORLD};
  Profiler profiler{omp_get_max_threads()};
  Kernels best = kernels(supported_instruction_sets().back());
};

Rows with_positive_charges(Rows rows) {
  for (std::size_t i = 3; i < rows.size(); i += 4) rows[i] += 0.5;
  return rows;
}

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
      EXPECT_GT(world.reduced(solver.counts().m2l, Reduction::sum), 1000);
    }
  }
}

TEST_F(FmmSolver, MeetsTheToleranceByThePapersTwoMethods) {
  const Rows rows = built_in_particles(Distribution::cube, 1, {0, 3000});
  const Rows exact = plain_sum(rows, my_part(rows));
  for (const auto& [m2l, tolerance] : {std::pair{models::M2l::fft, 1e-3},
                                       {models::M2l::fft, 1e-7},
                                       {models::M2l::taylor, 1e-3},
                                       {models::M2l::taylor, 1e-4}}) {
    Solver solver = solver_for({.tolerance = tolerance, .m2l = m2l, .leaf_size = 60});
    EXPECT_LT(error_of(solve(solver, rows, rows), exact), tolerance);
  }
}

TEST_F(FmmSolver, SumsAwkwardSetsThroughEveryList) {
  double through_adaptive_lists = 0;
  for (const bool mutual : {true, false}) {
    // A low order has a low limit for summing a box directly. The bound allows for points on the boxes'
    // corners.
    Solver solver = solver_for({.tolerance = 1e-5, .order = 10, .leaf_size = 12}, mutual);
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      const Rows sources = awkward_points(seed, seed % 3 == 0 ? 2500 : 1 + 90 * static_cast<Index>(seed));
      const Rows targets = mutual ? sources : awkward_points(seed / 2 * 2, 900);
      const Rows exact = plain_sum(sources, my_part(targets));
      auto sums = squared_norms(solve(solver, sources, targets), exact);
      world.all_reduce(sums, Reduction::sum);
      EXPECT_LE(sums[0], 1e-7 * sums[2]) << seed;
      EXPECT_LE(sums[1], 1e-5 * sums[3]) << seed;
      through_adaptive_lists += solver.census().adaptive_boxes;
    }
  }
  EXPECT_GT(world.reduced(through_adaptive_lists, Reduction::sum), 0);
}

TEST_F(FmmSolver, ResolvesClosePairsInSinglePrecision) {
  Solver solver = solver_for({.leaf_size = 40});
  for (const double gap : {1e-3, 1e-5, 1e-9, 1e-14}) {
    Rows rows = built_in_particles(Distribution::cube, 1, {0, 2000});
    for (std::size_t i = 0; i < rows.size() / 2; ++i)
      rows[i] = i % 4 == 3 ? rows[i] : rows[i + rows.size() / 2] + gap * rows[i];
    EXPECT_LT(error_of(solver, rows, rows), 1e-6) << gap;
  }
}

TEST_F(FmmSolver, KeepsTheGradientOfTargetsInATinyBox) {
  const Rows sources = with_positive_charges(built_in_particles(Distribution::sphere, 1, {0, 1000}));
  const Rows targets = built_in_particles(Distribution::cube, 1e-40, {0, 500});
  Solver solver = solver_for({.tolerance = 1e-8, .leaf_size = 30}, false);
  // The potential is the same at all of them, and any of it that leaked would be 1e20 times the gradient.
  EXPECT_LT(error_of(solver, sources, targets), 1e-5);
}

TEST_F(FmmSolver, AgreesWithEwaldsSumInAPeriodicCube) {
  for (const auto& [count, period, tolerance] :
       {std::tuple{5, 1.0, 1e-7}, {300, 0.37, 1e-8}, {3000, 3.0, 1e-6}}) {
    const Rows rows = with_positive_charges(built_in_particles(Distribution::plummer, 0.2, {0, count}));
    Solver solver = solver_for({.tolerance = tolerance / 10, .period = period, .leaf_size = 30});
    const Rows results = solve(solver, rows, rows);
    const DirectCheck check(world, best, solver.settings(), strided(my_part(rows)), strided(my_part(rows)));
    EXPECT_LT(check.errors(results).larger(), tolerance) << count;
  }
}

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

TEST_F(FmmSolver, RefusesWhatIsNotANumberOnEveryRank) {
  Solver solver = solver_for({.tolerance = 0.1});
  Rows rows = built_in_particles(Distribution::cube, 1, {0, 50});
  rows[7] = NAN;
  EXPECT_TRUE(refuses([&] { solve(solver, rows, rows); }, "a charge"));
  rows[5] = HUGE_VAL;
  EXPECT_TRUE(refuses([&] { solve(solver, rows, rows); }, "a coordinate"));
}

}  // namespace
}  // namespace roofbeam::fmm
