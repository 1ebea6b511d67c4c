// One solver in mixed precision, used again and again. A caller gets no second check of a solve that has
// converged, so nothing that an earlier f or guess left in the floats may pass for convergence.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "miniapps/mg/cpu/operations.hpp"
#include "miniapps/mg/solver.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::mg {
namespace {

std::vector<double> multiplied(double factor, std::vector<double> values) {
  for (double& value : values) value *= factor;
  return values;
}

int threads_that_flush_subnormals(int threads) {
  int count = 0;
#pragma omp parallel num_threads(threads) reduction(+ : count)
  {
    const volatile double least_normal = std::numeric_limits<double>::min();
    count += least_normal / 4 > 0 ? 0 : 1;
  }
  return count;
}

TEST(MgGuesses, NoScaleOfFOrOfAGuessSpoilsMixedPrecision) {
  using enum poisson::Boundary;
  const Communicator world(MPI_COMM_WORLD);
  const int threads = world.size() == 1 ? 2 : 1;
  for (const poisson::Problem& problem :
       {poisson::Problem{{{{23, 1, periodic}, {27, 1, periodic}, {33, 1, periodic}}}},
        poisson::Problem{{{{18, 1, dirichlet}, {31, 2, neumann}, {30, 1, periodic}}}}}) {
    const Shape shape = problem.shape();
    const std::vector<double> f = plain::random_field(volume(shape));
    const std::vector<double> exact = plain::solve(problem, poisson::Operator::fd2, f);
    const Plan plan(problem, {}, world.size());
    ASSERT_TRUE(plan.is_mixed());
    Profiler profiler(threads);
    Solver solver(plan, world, profiler, cpu::backend(cpu::kernels(InstructionSet::baseline)));
    const auto my_part = [&](double factor, const std::vector<double>& whole) {
      return multiplied(factor, plain::part_of(whole, shape, solver.box()));
    };
    for (const double scale : {1e17, 1e-19, 1e-200}) {
      for (const double guessed : {1e100, 0.5, 1e-60, 1 + 1e-9}) {
        SCOPED_TRACE(fmt::format("{} cells, f times {}, and u times {} as the guess", shape, scale, guessed));
        std::vector<double> u = my_part(scale * guessed, exact);
        solver.solve(my_part(scale, f), u, u, {1e-12});
        EXPECT_LT(plain::relative_error(multiplied(1 / scale, u), exact, shape, solver.box()), 1e-10);
        EXPECT_LE(solver.check().residual, 1.1e-12);
        EXPECT_LE(solver.progress().cycles(), guessed > 1 && guessed < 2 ? 4 : 14);
      }
    }
  }
  EXPECT_EQ(threads_that_flush_subnormals(threads), 0);
}

}  // namespace
}  // namespace roofbeam::mg
