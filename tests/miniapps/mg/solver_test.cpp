// The tuned solver against plain ones, with every instruction set, grid and setting.

#include "miniapps/mg/solver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "common/measure/summary.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/mg/cpu/operations.hpp"
#include "miniapps/mg/model/forecast.hpp"
#include "tests/miniapps/mg/exchange_kinds.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_multigrid.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::mg {
namespace cpu::emulated512 {
KernelSets kernels();
}
namespace {

using poisson::Boundary;
using poisson::Problem;

struct Case {
  Problem problem;
  Choices choices;
  int threads = 1;
  std::vector<double> f = plain::random_field(volume(problem.shape()));
  std::vector<double> k;
  Target target;

  std::string description() const {
    const auto& [x, y, z] = problem.axes;
    return fmt::format(
        "{} cells, sides {} {} {}, walls {:d}{:d}{:d}, grid {}, {} threads, sweeps {}, smoother {}, method "
        "{}",
        problem.shape(), x.length, y.length, z.length, static_cast<int>(x.boundary),
        static_cast<int>(y.boundary), static_cast<int>(z.boundary), choices.grid.value_or(Shape{}), threads,
        choices.sweeps, name_of(choices.smoother, smoother_names),
        name_of(choices.method.value_or(Method::v), method_names));
  }
};

struct Outcome {
  Progress progress;
  Box box;
  std::vector<double> u;
};

class MgSolver : public testing::Test {
 protected:
  int below(std::size_t count) { return static_cast<int>(engine_() % count); }

  Shape any_grid() {
    Shape grid{1, 1, 1};
    for (Index rest = world_.size(), prime = 2; rest > 1; ++prime) {
      for (; rest % prime == 0; rest /= prime) grid[below(3)] *= prime;
    }
    return grid;
  }

  Case any_case() {
    Problem problem;
    for (auto& axis : problem.axes) {
      axis = {1 + below(below(5) == 0 ? 4 : 44), below(3) == 0 ? 0.3 + below(9) : 1,
              static_cast<Boundary>(below(3))};
    }
    return {problem, {.coarse_ranks = static_cast<CoarseRanks>(below(2)), .grid = any_grid()}, 1 + below(3)};
  }

  void expect_modelled_counts(const Plan& plan, const Progress& progress, Profiler& profiler) const {
    const auto regions = summarise(world_, {profiler.take()});
    Work total;
    for (const models::RegionModel& model : model_regions(plan, progress.cycles(), progress.effort)) {
      const auto region = std::ranges::find(regions, model.path, &RegionSummary::path);
      EXPECT_TRUE(region != regions.end() && is_as_modelled(region->work, model.total)) << model.path;
      total += model.total;
    }
    EXPECT_TRUE(is_as_modelled(regions.front().work, total));
  }

  /// Solves twice, and checks every region's counted work against the model.
  Outcome solve(const Case& test, const cpu::KernelSets& kernels, const Goal& goal) const {
    const Shape shape = test.problem.shape();
    Profiler profiler(test.threads);
    Communicator counted(MPI_COMM_WORLD);
    choose_next_exchange(counted);
    counted.count_into(&profiler);
    Target target = test.target;
    target.threads = test.threads;
    const Plan plan(test.problem, test.choices, world_.size(), target);
    Solver solver(plan, counted, profiler, cpu::backend(kernels));
    const auto part_of = [&](const std::vector<double>& whole) {
      return [&](std::span<double> part) {
        std::ranges::copy(plain::part_of(whole, shape, solver.box()), part.begin());
      };
    };
    if (test.choices.variable) solver.set_coefficient(part_of(test.k));
    solver.set_right_hand_side(part_of(test.f));
    const Progress first = solver.solve(goal);
    profiler.take();
    Outcome outcome{.box = solver.box(), .u = std::vector<double>(volume(solver.box()))};
    {
      const Region job(profiler, models::job_region);
      outcome.progress = solver.solve(goal);
    }
    EXPECT_EQ(outcome.progress.residuals, first.residuals);
    expect_modelled_counts(plan, outcome.progress, profiler);
    if (first.cycles() > 0) {
      EXPECT_NEAR(solver.check().residual, first.residuals.back(),
                  1e-6 * first.residuals.back() + solver.check().rounding);
    }
    std::ranges::copy(solver.take_iterate(), outcome.u.begin());
    return outcome;
  }

  Communicator world_{MPI_COMM_WORLD};
  std::mt19937 engine_{static_cast<unsigned>(world_.size())};
  std::vector<std::pair<std::string, cpu::KernelSets>> sets_ =
      kernel_sets(cpu::kernels, cpu::emulated512::kernels());
};

// A converged answer would hide a wrong weight or a stale ghost, which only slow the solver. Two cycles do
// not.
TEST_F(MgSolver, TwoCyclesMatchThoseOfThePlainMultigrid) {
  for (int trial = 0; trial < 24; ++trial) {
    Case test = any_case();
    test.choices.method = static_cast<Method>(below(2));
    test.choices.passes = below(3) == 0 ? Passes::separate : Passes::fused;
    test.choices.smoother = below(5) == 0 ? Smoother::jacobi : Smoother::sor;
    test.choices.sweeps = {1 + below(3), below(4)};
    test.choices.precision = CyclePrecision::all_double;
    SCOPED_TRACE(test.description());
    const Plan plan(test.problem, test.choices, world_.size());
    const std::vector<double> expected = plain::Multigrid(plan).two_cycles(test.f);
    for (const auto& [name, set] : sets_) {
      const Outcome outcome = solve(test, set, {1e-300, 2});
      EXPECT_LT(plain::relative_error(outcome.u, expected, test.problem.shape(), outcome.box), 1e-8) << name;
    }
  }
}

TEST_F(MgSolver, TwoCyclesInSinglePrecisionMatchThemToo) {
  for (int trial = 0; trial < 10; ++trial) {
    Case test = any_case();
    if (trial % 2 == 0) test.choices.sweeps = {1 + below(3), below(4)};
    SCOPED_TRACE(test.description());
    const Plan plan(test.problem, test.choices, world_.size());
    const std::vector<double> expected = plain::Multigrid(plan).two_cycles(test.f);
    // The weakest coupling is rounded to a part in some four million of the strongest.
    const auto [shortest, longest] = std::ranges::minmax(test.problem.axes, {}, &poisson::Axis::spacing);
    const double allowed = 1e-5 + 5e-7 * std::pow(longest.spacing() / shortest.spacing(), 2);
    for (const auto& [name, set] : sets_) {
      const Outcome outcome = solve(test, set, {1e-300, 2});
      EXPECT_EQ(outcome.progress.effort.updates, plan.is_mixed() ? 1 : 0);
      EXPECT_LT(plain::relative_error(outcome.u, expected, test.problem.shape(), outcome.box), allowed)
          << name;
    }
  }
}

TEST_F(MgSolver, OddRingsAreFusedDownToTheShortestThatTheirGhostsAllow) {
  for (const int sweeps : {2, 3, 4}) {
    const Index shortest = 4 * sweeps + 3;
    const Case test{{{{{shortest}, {shortest + 2}, {shortest}}}},
                    {.method = Method::fmg, .sweeps = {sweeps, sweeps}, .grid = any_grid()}};
    const Plan plan(test.problem, test.choices, world_.size());
    EXPECT_TRUE(plan.levels().front().ghosts_drift());
    const Outcome outcome = solve(test, sets_.back().second, {1e-300, 2});
    EXPECT_LT(plain::relative_error(outcome.u, plain::Multigrid(plan).two_cycles(test.f),
                                    test.problem.shape(), outcome.box),
              1e-10);
  }
}

TEST_F(MgSolver, MixedPrecisionEndsAsDoubleDoesAtEveryTolerance) {
  for (const double tolerance : {0.1, 1e-3, 1e-7, 1e-12, 1e-14, 1e-19}) {
    Case test = any_case();
    SCOPED_TRACE(test.description());
    const Progress mixed = solve(test, sets_.back().second, {tolerance}).progress;
    test.choices.precision = CyclePrecision::all_double;
    const Progress in_double = solve(test, sets_.back().second, {tolerance}).progress;
    EXPECT_LE(mixed.residual(), std::max(tolerance, 2 * in_double.residual()));
    EXPECT_LE(mixed.cycles(), in_double.cycles() + (in_double.ending == Ending::converged ? 1 : 6));
  }
}

TEST_F(MgSolver, SubnormalsAreFlushedOnlyWithinAPass) {
  Case test{
      {{{{200, 10, Boundary::dirichlet}, {20, 1, Boundary::dirichlet}, {20}}}}, {.grid = any_grid()}, 2};
  for (std::size_t i = 0; i < test.f.size(); ++i) test.f[i] *= std::exp(-static_cast<double>(i) / 100);
  const Outcome outcome = solve(test, sets_.back().second, {});
  EXPECT_GT(outcome.progress.effort.updates, 0);
  EXPECT_LT(plain::relative_error(outcome.u, plain::solve(test.problem, poisson::Operator::fd2, test.f),
                                  test.problem.shape(), outcome.box),
            1e-8);
  const volatile double least_normal = std::numeric_limits<double>::min();
  EXPECT_GT(least_normal / 4, 0);
}

TEST_F(MgSolver, ARingThatCoarsensToOneCellIsCorrectedAllRound) {
  const Case test{{{{{2, 0.05}, {40, 1, Boundary::dirichlet}, {40}}}},
                  {.method = Method::fmg, .grid = any_grid()}};
  const Outcome outcome = solve(test, sets_.back().second, {1e-300, 2});
  const std::vector<double> expected =
      plain::Multigrid(Plan(test.problem, test.choices, world_.size())).two_cycles(test.f);
  EXPECT_LT(plain::relative_error(outcome.u, expected, test.problem.shape(), outcome.box), 1e-10);
}

TEST_F(MgSolver, ThreadsInSlabsAndStripsChangeNothing) {
  // Enough planes for a slab on each thread, and rows long enough for several strips.
  Case test{{{{{2 * 22 * 3 + 1, 1.3}, {70, 0.7, Boundary::neumann}, {300, 3, Boundary::dirichlet}}}},
            {.precision = CyclePrecision::all_double, .grid = Shape{1, 1, world_.size()}}};
  test.problem.axes[0].boundary = Boundary::dirichlet;
  test.choices.passes = Passes::separate;
  const Outcome separate = solve(test, sets_.back().second, {1e-300, 2});
  test.choices.passes = Passes::fused;
  test.threads = 3;
  const Outcome fused = solve(test, sets_.back().second, {1e-300, 2});
  double difference = 0;
  for (std::size_t i = 0; i < fused.u.size(); ++i)
    difference = std::max(difference, std::abs(fused.u[i] - separate.u[i]));
  EXPECT_LT(difference, 1e-15);
  EXPECT_LT(fused.progress.residuals.back(), 0.01);
}

TEST_F(MgSolver, ManyThreadsInTilesOrStepByStepChangeNothing) {
  if (world_.size() > 2) GTEST_SKIP() << "more ranks would only add threads that wait for a core";
  for (int trial = 0; trial < 12; ++trial) {
    const bool is_thin = trial % 4 == 3;
    Problem problem;
    for (int axis = 0; axis < 3; ++axis) {
      Index cells = 1200;
      if (!is_thin || axis < 2) cells = is_thin ? 9 + below(8) : 50 + below(30);
      problem.axes[axis] = {cells, real(cells), static_cast<Boundary>(below(3))};
    }
    Case test{problem, {.method = static_cast<Method>(trial % 3), .grid = any_grid()}};
    if (trial >= 6) test.choices.sweeps = {1 + below(3), 1 + below(3)};
    if (trial % 6 == 2) {
      test.choices.variable = true;
      test.choices.coarsening = Coarsening::boxes;
      test.k = plain::random_field(volume(problem.shape()), 2);
      for (double& k : test.k) k = std::exp(k);
    }
    const Outcome alone = solve(test, sets_.back().second, {1e-300, 2});
    test.threads = std::array{7, 12, 16, 23}[below(4)];
    SCOPED_TRACE(test.description());
    const Outcome shared = solve(test, sets_.back().second, {1e-300, 2});
    const double largest = std::abs(std::ranges::max(alone.u, {}, [](double u) { return std::abs(u); }));
    // Only the sums of conjugate gradients and of a mean round differently.
    const double allowed = problem.is_singular() || test.choices.method == Method::cg ? 1e-9 * largest : 0;
    for (std::size_t i = 0; i < alone.u.size(); ++i) ASSERT_NEAR(shared.u[i], alone.u[i], allowed);
    EXPECT_NEAR(shared.progress.residual(), alone.progress.residual(), 1e-9);
  }
}

TEST_F(MgSolver, EverySettingConvergesToTheDirectSolution) {
  for (int trial = 0; trial < 24; ++trial) {
    Case test = any_case();
    const bool defaults = trial % 2 == 0;
    if (!defaults) {
      test.choices.method = static_cast<Method>(below(3));
      test.choices.smoother = static_cast<Smoother>(below(3));
      test.choices.passes = static_cast<Passes>(below(2));
    }
    SCOPED_TRACE(test.description());
    const Outcome outcome = solve(test, sets_[below(sets_.size())].second, {.tolerance = 1e-9});
    EXPECT_EQ(outcome.progress.ending, Ending::converged);
    EXPECT_LE(outcome.progress.cycles(), defaults ? 14 : 60);
    EXPECT_LT(plain::relative_error(outcome.u, plain::solve(test.problem, poisson::Operator::fd2, test.f),
                                    test.problem.shape(), outcome.box),
              1e-6);
  }
}

TEST_F(MgSolver, RoughCoefficientsGiveBackTheFieldThatMadeTheRightHandSide) {
  for (int trial = 0; trial < 10; ++trial) {
    Case test = any_case();
    test.choices.variable = true;
    test.choices.coarsening = Coarsening::boxes;
    test.choices.passes = static_cast<Passes>(trial % 2);
    test.choices.smoother = trial % 5 == 4 ? Smoother::chebyshev : Smoother::sor;
    test.k = plain::random_field(volume(test.problem.shape()), 2);
    for (double& k : test.k) k = std::exp(2 * k);
    std::vector<double> expected = plain::random_field(volume(test.problem.shape()), 3);
    if (test.problem.is_singular()) plain::subtract_mean(expected);
    test.f = plain::apply(test.problem, test.k, expected);
    SCOPED_TRACE(test.description());
    for (const auto& [name, set] : sets_) {
      const Outcome outcome = solve(test, set, {.tolerance = 1e-12});
      EXPECT_EQ(outcome.progress.ending, Ending::converged) << name;
      EXPECT_LT(plain::relative_error(outcome.u, expected, test.problem.shape(), outcome.box), 1e-7) << name;
    }
  }
}

/// Caches so small that every field is cut into strips and written past them, or so large that none is.
Target with_caches(Index bytes, int threads) {
  return {threads, InstructionSet::baseline, std::array{Cache{1, bytes / 16}, Cache{2, bytes}}};
}

TEST_F(MgSolver, TheCachesChangeNoValue) {
  Case test{{{{{40, 1, Boundary::dirichlet}, {50}, {70}}}},
            {.precision = CyclePrecision::all_double, .grid = any_grid()},
            2};
  const Outcome usual = solve(test, sets_.back().second, {1e-300, 2});
  for (const Index bytes : {Index{1} << 10, Index{1} << 30}) {
    test.target = with_caches(bytes, test.threads);
    const Outcome other = solve(test, sets_.back().second, {1e-300, 2});
    for (std::size_t i = 0; i < usual.u.size(); ++i) ASSERT_NEAR(other.u[i], usual.u[i], 1e-16);
  }
}

TEST_F(MgSolver, WholeSolvesCopyInAndOutAsModelled) {
  for (int trial = 0; trial < 18; ++trial) {
    Case test = any_case();
    test.choices.method = trial % 2 == 0 ? Method::fmg : static_cast<Method>(below(3));
    SCOPED_TRACE(test.description());
    const Shape shape = test.problem.shape();
    std::vector<double> exact = plain::random_field(volume(shape), 3);
    if (test.problem.is_singular()) plain::subtract_mean(exact);
    test.f = plain::apply(test.problem, {}, exact);
    const Goal goal{trial % 4 == 0 ? 0.1 : 1e-9};
    const Plan plan(test.problem, test.choices, world_.size(),
                    with_caches(Index{1} << (10 + 20 * below(2)), test.threads));
    for (const auto& [name, set] : sets_) {
      Profiler profiler(test.threads);
      Communicator counted(MPI_COMM_WORLD);
      choose_next_exchange(counted);
      counted.count_into(&profiler);
      Solver solver(plan, counted, profiler, cpu::backend(set));
      const std::vector<double> f = plain::part_of(test.f, shape, solver.box());
      // u lies at any place in a cache line, between values that must stay.
      std::vector<double> room(f.size() + 9, 7);
      const std::span<double> u = std::span(room).subspan(1 + below(7), f.size());
      for (const bool guesses : {false, true}) {
        profiler.take();
        {
          const Region job(profiler, models::job_region);
          solver.solve(f, u, guesses ? std::optional<Solver::Values>(u) : std::nullopt, goal);
        }
        expect_modelled_counts(plan, solver.progress(), profiler);
      }
      EXPECT_EQ(std::ranges::count(room, 7), 9) << name;
      const std::vector<double> found(u.begin(), u.end());
      EXPECT_EQ(solver.range_of_u(), poisson::range_of(world_, found)) << name;
      if (goal.tolerance < 0.1) {
        EXPECT_LT(plain::relative_error(found, exact, shape, solver.box()), 1e-4) << name;
        continue;
      }
      solver.solve(f, u, {}, goal);
      solver.set_right_hand_side([&](std::span<double> to) { std::ranges::copy(f, to.begin()); });
      solver.solve(goal);
      EXPECT_TRUE(std::ranges::equal(solver.take_solution(), u)) << name;
    }
  }
}

// `solve` holds the counts of the corrections against the model, and a second solve against the first.
TEST_F(MgSolver, CorrectionsAreCountedAndLeaveTheRightHandSideAlone) {
  for (const Method method : {Method::v, Method::fmg, Method::cg}) {
    Case test{{{{{20}, {18, 1, Boundary::neumann}, {16, 3e-5, Boundary::neumann}}}},
              {.method = method, .grid = any_grid()},
              2};
    SCOPED_TRACE(test.description());
    const Outcome outcome = solve(test, sets_.back().second, {});
    EXPECT_GT(outcome.progress.effort.corrections, 0);
    EXPECT_LT(plain::relative_error(outcome.u, plain::solve(test.problem, poisson::Operator::fd2, test.f),
                                    test.problem.shape(), outcome.box),
              1e-9);
  }
}

}  // namespace
}  // namespace roofbeam::mg
