// The tuned solver against the plain one, with every instruction set, grid and kind of transpose.

#include "miniapps/fft/solver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "common/measure/summary.hpp"
#include "common/poisson/built_in.hpp"
#include "miniapps/fft/forecast.hpp"
#include "miniapps/fft/verify.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::fft {
namespace emulated512 {
Kernels kernels();
}
namespace {

using poisson::Boundary;
using poisson::Operator;
using poisson::Problem;

class FftSolver : public testing::Test {
 protected:
  std::vector<Grid> grids() const {
    std::vector<Grid> all;
    for (Index rows = 1; rows <= world_.size(); ++rows) {
      if (world_.size() % rows == 0) all.push_back({rows, world_.size() / rows});
    }
    return all;
  }

  /// Solves twice, and checks the counted work against the model.
  std::vector<double> solve(const Plan& plan, const Kernels& kernels, const std::vector<double>& f) const {
    Profiler profiler(plan.threads());
    Communicator counted(MPI_COMM_WORLD);
    counted.count_into(&profiler);
    Solver solver(plan, counted, profiler, kernels);
    const Array u(solver.solution_size());
    solver.solve(f, u.span());
    profiler.take();
    {
      const Region job(profiler, models::job_region);
      solver.solve(f, u.span());
    }
    const auto regions = summarise(world_, {profiler.take()});
    Work total;
    for (const models::RegionModel& model : model_regions(plan)) {
      const auto region = std::ranges::find(regions, model.path, &RegionSummary::path);
      EXPECT_TRUE(region != regions.end() && region->work == model.total && region->calls == model.calls)
          << model.path;
      total += model.total;
    }
    EXPECT_EQ(regions.front().work, total);
    return {u.data(), u.data() + f.size()};
  }

  void check(const Problem& problem, const Choices& choices, int threads) const {
    const Shape shape = problem.shape();
    const std::vector<double> f = plain::random_field(volume(shape));
    const std::vector<double> expected = plain::solve(problem, choices.op, f);
    const Plan plan(problem, choices, world_.size(), threads);
    const Box box = plan.z_pencil(world_.rank());
    for (const auto& [name, set] : kernel_sets(kernels, emulated512::kernels())) {
      SCOPED_TRACE(
          fmt::format("{} cells, grid {},{}, {}", shape, plan.grid().rows, plan.grid().columns, name));
      EXPECT_LT(plain::relative_error(solve(plan, set, plain::part_of(f, shape, box)), expected, shape, box),
                1e-12);
    }
  }

  Communicator world_{MPI_COMM_WORLD};
};

TEST_F(FftSolver, MatchesThePlainSolverOnRandomProblems) {
  std::mt19937 engine(world_.size());
  const auto below = [&](std::size_t count) { return static_cast<int>(engine() % count); };
  for (int trial = 0; trial < 60; ++trial) {
    Problem problem;
    for (auto& axis : problem.axes)
      axis = {1 + below(below(4) == 0 ? 5 : 36), 0.5 + below(4), static_cast<Boundary>(below(3))};
    Choices choices{static_cast<Operator>(below(2)), below(4) == 0 ? Transforms::fftw : Transforms::radix,
                    static_cast<TransposeKind>(below(2)), grids()[below(grids().size())]};
    if (choices.transpose == TransposeKind::pipelined) choices.chunks = 1 + below(5);
    check(problem, choices, 1 + below(3));
  }
}

TEST_F(FftSolver, TransformsEveryRadixInEveryPositionAlongEveryAxis) {
  int turn = 0;
  for (const Index cells :
       {4, 8, 30, 47, 64, 77, 97, 121, 128, 169, 195, 256, 263, 323, 343, 376, 520, 799, 1024}) {
    for (int axis = 0; axis < 3; ++axis, ++turn) {
      Problem problem{{{{3, 0.01}, {3, 0.01}, {8, 0.02}}}};
      problem.axes[axis] = {cells, 0.02, static_cast<Boundary>((turn + turn / 3) % 3)};
      check(problem, {.grid = grids()[turn % grids().size()]}, 1);
    }
  }
}

TEST_F(FftSolver, StreamsLargeFieldsCorrectly) {
  // Beyond the plain solver's reach, so against the exact solution. Only the first has aligned lines.
  for (const Problem& problem :
       {Problem{{{{Index{72} * world_.size()}, {40}, {264, 1, Boundary::dirichlet}}}},
        Problem{{{{Index{75} * world_.size(), 1, Boundary::neumann}, {99}, {105}}}}}) {
    const Plan plan(problem, {.grid = grids()[problem.axes[2].cells % 2 == 0 ? grids().size() - 1 : 0]},
                    world_.size(), 1);
    const poisson::BuiltInProblem exact(poisson::Example::modes, problem, Operator::spectral,
                                        plan.z_pencil(world_.rank()));
    std::vector<double> f(volume(plan.z_pencil(world_.rank())));
    exact.fill(f);
    for (const auto& [name, set] : kernel_sets(kernels, emulated512::kernels())) {
      EXPECT_LT(exact.error(world_, solve(plan, set, f)), 1e-13) << name;
    }
  }
}

TEST_F(FftSolver, VerificationCatchesOneWrongCell) {
  const Problem problem{{{{14}, {9, 2, Boundary::dirichlet}, {11, 1, Boundary::neumann}}}};
  const Box box = Plan(problem, {}, world_.size(), 1).z_pencil(world_.rank());
  const std::vector<double> whole_f = plain::random_field(volume(problem.shape()));
  const auto error_of = [&](const std::vector<double>& u) {
    return sampled_mode_error(world_, problem, Operator::spectral, box,
                              plain::part_of(whole_f, problem.shape(), box),
                              plain::part_of(u, problem.shape(), box));
  };
  std::vector<double> u = plain::solve(problem, Operator::spectral, whole_f);
  EXPECT_LT(error_of(u), 1e-14);
  EXPECT_GT(error_of(plain::solve(problem, Operator::fd2, whole_f)), 1e-4);
  u[700] += 1e-8;
  EXPECT_GT(error_of(u), 1e-10);
  u[700] = std::nan("");
  EXPECT_TRUE(std::isinf(error_of(u)));
}

}  // namespace
}  // namespace roofbeam::fft
