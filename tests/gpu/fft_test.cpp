#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "common/poisson/built_in.hpp"
#include "miniapps/fft/model/regions.hpp"
#include "miniapps/fft/solver.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::fft {
namespace {

using poisson::Boundary;
using poisson::Operator;
using poisson::Problem;

class FftOnGpu : public OnGpu {
 protected:
  static Problem problem_of(const Shape& shape, const std::array<Boundary, 3>& kinds) {
    return {{poisson::Axis{shape[0], 1, kinds[0]}, {shape[1], 2, kinds[1]}, {shape[2], 0.7, kinds[2]}}};
  }

  /// Twice, into different arrays.
  std::vector<double> solve(const Plan& plan, const std::vector<double>& f, Index shift) {
    Solver solver(plan, world, profiler, backend_for(target));
    const GpuValues rhs(f, 1 - shift);
    const GpuValues first(f);
    const GpuValues u(f, shift);
    const double mean =
        world.reduced(std::reduce(f.begin(), f.end()), Reduction::sum) / real(volume(plan.problem().shape()));
    const double largest = world.reduced(f.empty() ? 0 : std::abs(std::ranges::max(f)), Reduction::max);
    EXPECT_NEAR(solver.solve(rhs.span(), first.span()), plan.problem().is_singular() ? mean : 0,
                1e-13 * (1 + largest));
    profiler.take();
    {
      const Region job(profiler, models::job_region);
      solver.solve_unchecked(rhs.span(), u.span());
    }
    if (shift == 0 || !plan.fused()) expect_counts(model_regions(plan));
    EXPECT_EQ(rhs.fetch(), f);
    return u.fetch();
  }

  void expect_plain_solution(const Problem& problem, const Choices& choices, Index shift = 0) {
    const Shape shape = problem.shape();
    const Plan plan(problem, choices, world.size(), target);
    SCOPED_TRACE(fmt::format("{} cells, grid {},{}", shape, plan.grid().rows, plan.grid().columns));
    const std::vector<double> f = plain::random_field(volume(shape));
    const Box box = plan.z_pencil(world.rank());
    EXPECT_LT(plain::relative_error(solve(plan, plain::part_of(f, shape, box), shift),
                                    plain::solve(problem, choices.op, f), shape, box),
              1e-12);
  }

  void expect_exact_solution(const Problem& problem) {
    const Plan plan(problem, {}, world.size(), target);
    const Box box = plan.z_pencil(world.rank());
    const poisson::BuiltInProblem exact(poisson::Example::modes, problem, plan.op(), box);
    std::vector<double> f(volume(box));
    exact.fill(f);
    EXPECT_LT(exact.error(world, solve(plan, f, 0)), 1e-13) << fmt::format("{}", problem.shape());
  }
};

TEST_F(FftOnGpu, MatchesThePlainSolverOnAnySizeAndBoundary) {
  std::mt19937 engine(world.size());
  const auto below = [&](int count) { return static_cast<int>(engine() % count); };
  for (int trial = 0; trial < 40; ++trial) {
    Problem problem;
    for (auto& axis : problem.axes)
      axis = {1 + below(below(4) == 0 ? 5 : 30), 0.5 + below(4), static_cast<Boundary>(below(3))};
    const Index rows = below(2) == 0 ? 1 : world.size();
    expect_plain_solution(problem,
                          {.op = static_cast<Operator>(below(2)),
                           .grid = PencilGrid{rows, world.size() / rows},
                           .chunks = 1 + below(3)},
                          below(2));
  }
}

TEST_F(FftOnGpu, TakesThreePassesWherePlanesFitInTheCache) {
  target.gpu.cache_bytes = 48 << 10;
  for (int turn = 0; const Shape& shape : {Shape{9, 28, 36}, Shape{22, 16, 20}, Shape{13, 42, 18}}) {
    for (const Index shift : {0, 1}) {
      const auto kind = [&](int axis) { return static_cast<Boundary>((turn + axis * shift) % 3); };
      const Problem problem = problem_of(shape, {kind(0), kind(1), kind(2)});
      EXPECT_EQ(Plan(problem, {}, world.size(), target).fused(), world.size() == 1);
      expect_plain_solution(problem, {}, shift);
    }
    ++turn;
  }
}

TEST_F(FftOnGpu, SolvesTheLengthsThatHaveKernelsOfTheirOwn) {
  if (world.size() > 1) GTEST_SKIP() << "only one rank takes whole planes";
  for (int turn = 0; const Index side : {256, 384, 512, 432}) {
    const auto kind = static_cast<Boundary>(turn++ % 3);
    expect_exact_solution(problem_of({side, 2, 10}, {kind, Boundary::neumann, Boundary::periodic}));
    target.gpu.cache_bytes = 5 * side * side * double_bytes;
    const Problem planes = problem_of({6, side, side}, {Boundary::dirichlet, kind, kind});
    EXPECT_TRUE(Plan(planes, {}, 1, target).fused());
    expect_exact_solution(planes);
  }
}

TEST_F(FftOnGpu, LeavesLongLinesAndLargePrimesToTheLibrary) {
  const Problem line = problem_of({1, 3, 4096}, {Boundary::periodic, Boundary::neumann, Boundary::dirichlet});
  EXPECT_FALSE(Plan(line, {}, world.size(), target).radices(2));
  expect_exact_solution(line);
  if (world.size() > 1) return;
  // So long that its lines take several batches.
  expect_exact_solution(
      problem_of({350'003, 1, 7}, {Boundary::neumann, Boundary::periodic, Boundary::periodic}));
}

TEST_F(FftOnGpu, RefusesByNameWhatRunsOnlyOnTheCpu) {
  const Problem problem = problem_of({4, 4, 4}, {});
  EXPECT_TRUE(
      refuses([&] { Plan(problem, {.transforms = Transforms::fftw}, 1, target); }, "--transforms fftw"));
  EXPECT_TRUE(refuses([&] { Plan(problem, {.transpose = TransposeKind::alltoall}, 1, target); },
                      "--transpose alltoall"));
}

}  // namespace
}  // namespace roofbeam::fft
