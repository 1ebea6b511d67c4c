#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "miniapps/mg/model/regions.hpp"
#include "miniapps/mg/solver.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::mg {
namespace {

using poisson::Boundary;
using poisson::Problem;

class MultigridOnGpu : public OnGpu {
 protected:
  /// With cubic cells.
  static Problem problem_of(const Shape& shape, const std::array<Boundary, 3>& kinds) {
    Problem problem;
    for (int axis = 0; axis < 3; ++axis) problem.axes[axis] = {shape[axis], real(shape[axis]), kinds[axis]};
    return problem;
  }

  /// A wrong kernel may still converge, so its cycles must also gain just what the CPU's do.
  void expect_plain_solution(const Problem& problem, const Choices& choices, bool guesses = false) {
    const Shape shape = problem.shape();
    SCOPED_TRACE(fmt::format("{} cells, {}", shape,
                             method_names[static_cast<int>(choices.method.value_or(Method::v))]));
    const Plan plan(problem, choices, world.size(), target);
    Solver solver(plan, world, profiler, backend_for(target));
    const std::vector<double> f = plain::random_field(volume(shape));
    const std::vector<double> exact = plain::solve(problem, poisson::Operator::fd2, f);
    const std::vector<double> my_f = plain::part_of(f, shape, solver.box());
    std::vector<double> guess = plain::part_of(exact, shape, solver.box());
    for (double& value : guess) value *= 1.001;
    const Goal goal{.tolerance = 1e-10, .most_cycles = 200};
    const auto guess_in = [&](std::span<const double> u) {
      return guesses ? std::optional(u) : std::nullopt;
    };

    const GpuValues rhs(my_f);
    const GpuValues u(guess, 1);
    profiler.take();
    {
      const Region job(profiler, models::job_region);
      solver.solve(rhs.span(), u.span(), guess_in(u.span()), goal);
    }
    const Progress& progress = solver.progress();
    expect_counts(model_regions(plan, progress.cycles(), progress.effort));
    EXPECT_LT(plain::relative_error(u.fetch(), exact, shape, solver.box()), 1e-7);

    Solver on_cpu(Plan(problem, choices, world.size()), world, profiler, backend_for({}));
    on_cpu.solve(my_f, guess, guess_in(guess), goal);
    const std::vector<double>& theirs = on_cpu.progress().residuals;
    for (std::size_t i = 0; i < std::min({theirs.size(), progress.residuals.size(), std::size_t{2}}); ++i)
      EXPECT_NEAR(progress.residuals[i], theirs[i], 0.005 * theirs[i] + 1e-6) << "cycle " << i;
  }

  void expect_legs(const Problem& problem, LegPasses legs) {
    EXPECT_EQ(Plan(problem, {}, world.size(), target).levels().front().legs, legs);
    expect_plain_solution(problem, {});
    expect_plain_solution(problem, {.method = Method::fmg, .precision = CyclePrecision::all_double});
  }
};

TEST_F(MultigridOnGpu, MatchesThePlainSolverOnAnySizeBoundaryAndCycle) {
  std::mt19937 engine(world.size());
  const auto below = [&](int count) { return static_cast<int>(engine() % count); };
  for (int trial = 0; trial < 12; ++trial) {
    Problem problem;
    for (auto& axis : problem.axes)
      axis = {1 + below(below(4) == 0 ? 4 : 18), 1 + 0.5 * below(3), static_cast<Boundary>(below(3))};
    expect_plain_solution(problem,
                          {.method = static_cast<Method>(trial % 3),
                           .smoother = static_cast<Smoother>(trial < 9 ? 0 : 1 + trial % 2),
                           .sweeps = {2 + below(2), 2},
                           .passes = static_cast<Passes>(below(4) == 0),
                           .precision = static_cast<CyclePrecision>(below(2))},
                          below(3) == 0);
  }
}

TEST_F(MultigridOnGpu, MarchesWholeLegsWhereALevelHalvesExactly) {
  using enum Boundary;
  target.gpu.multiprocessors = 2;
  const Index planes = Index{8} * world.size();
  expect_legs(problem_of({planes + 24, 40, 12}, {dirichlet, neumann, periodic}), LegPasses::whole);
  expect_legs(problem_of({planes, 16, 72}, {periodic, periodic, dirichlet}), LegPasses::whole);
  expect_legs(problem_of({planes, 48, 48}, {neumann, dirichlet, neumann}), LegPasses::whole);
}

TEST_F(MultigridOnGpu, MarchesTheSweepsOnOddSizes) {
  using enum Boundary;
  target.gpu.multiprocessors = 2;
  expect_legs(problem_of({Index{7} * world.size() + 4, 27, 59}, {dirichlet, periodic, neumann}),
              LegPasses::sweeps);
  expect_legs(problem_of({23, Index{9} * world.size() + 4, 33}, {periodic, neumann, dirichlet}),
              LegPasses::sweeps);
}

TEST_F(MultigridOnGpu, BoundsTheErrorOfAnIllConditionedProblem) {
  const Problem needle{{poisson::Axis{5, 1e-5, Boundary::neumann}, {1}, {40, 1, Boundary::dirichlet}}};
  ASSERT_TRUE(Plan(needle, {}, world.size(), target).may_hide_errors());
  expect_plain_solution(needle, {});
}

TEST_F(MultigridOnGpu, RefusesACoefficientByName) {
  EXPECT_TRUE(
      refuses([&] { Plan(problem_of({4, 4, 4}, {}), {.variable = true}, 1, target); }, "a coefficient"));
}

}  // namespace
}  // namespace roofbeam::mg
