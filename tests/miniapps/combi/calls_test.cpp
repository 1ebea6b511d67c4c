// The library's calls out of order, and with bad arguments.

#include <gtest/gtest.h>

#include <cmath>

#include "miniapps/combi/app/tasks.hpp"
#include "miniapps/combi/solver.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::combi {
namespace {

class CombinationCalls : public testing::Test {
 protected:
  Solver make(bool periodic, const Choices& choices = {}) {
    return {Scheme({2, 2}, {4, 4}, periodic),
            task_,
            choices,
            world_,
            profiler_,
            kernels(supported_instruction_sets().back())};
  }

  Communicator world_{MPI_COMM_WORLD};
  Profiler profiler_{omp_get_max_threads()};
  InterpolationTask task_{Function::multilinear};
};

TEST_F(CombinationCalls, PointsOutsideAreWrappedOrRefused) {
  Solver periodic = make(true);
  periodic.solve(1, 1);
  for (const double value : periodic.evaluate(std::array{1.25, -0.5, -3.75, 7.5}))
    EXPECT_NEAR(value, 1.25 * 2, 1e-13);
  EXPECT_TRUE(refuses([&] { periodic.evaluate(std::array{HUGE_VAL, 0.5}); }, "outside the domain"));

  Solver bounded = make(false);
  bounded.solve(1, 1);
  for (const double x : {1.25, -0.1, double{NAN}})
    EXPECT_TRUE(refuses([&] { bounded.evaluate(std::array{0.5, x}); }, "outside the domain"));
  EXPECT_TRUE(refuses([&] { bounded.evaluate(std::array{0.5, 0.5, 0.5}); }, "whole number of points"));
  if (world_.size() == 1) return;
  EXPECT_TRUE(refuses([&] { bounded.evaluate(std::array{0.5, world_.is_root() ? 0.5 : 2}); }, "same points"));
}

TEST_F(CombinationCalls, CallsOutOfOrderThrow) {
  Solver solver = make(false);
  EXPECT_TRUE(refuses([&] { solver.next_run({0, 1}); }, "first_run"));
  EXPECT_TRUE(refuses([&] { solver.combine(); }, "first_run"));
  EXPECT_TRUE(refuses([&] { solver.evaluate(std::array{0.5, 0.5}); }, "first_run"));
  EXPECT_TRUE(refuses([&] { solver.solve(4, -1); }, "negative"));
  solver.first_run();
  EXPECT_TRUE(refuses([&] { solver.next_run({3, 1}); }, "upwards"));
}

TEST_F(CombinationCalls, WithRecoveryASolveMayHaveNoStepsOrFollowAnother) {
  Solver solver = make(false, {.recovery = Recovery::recompute});
  for (const Index steps : {0, 2, 1}) {
    solver.solve(steps, 1);
    EXPECT_NEAR(solver.evaluate(std::array{0.3, 0.7}).front(), 1.3 * 2.4, 1e-13);
  }
}

/// Each rank takes another grid for the dearest.
class DisputedCosts : public InterpolationTask {
 public:
  explicit DisputedCosts(int rank) : InterpolationTask(Function::multilinear), rank_(rank) {}
  double cost(const Level& level, Index /*points*/) const override { return level[0] == 2 + rank_ ? 1e6 : 1; }

 private:
  int rank_;
};

TEST_F(CombinationCalls, RanksThatDifferOnCostsShareOutTheGridsAlike) {
  if (world_.size() == 1) GTEST_SKIP();
  const DisputedCosts task(world_.rank());
  Solver solver(Scheme({2, 2}, {4, 4}, false), task, {.groups = "1," + std::to_string(world_.size() - 1)},
                world_, profiler_, backend_for(1));
  solver.solve(1, 1);
  EXPECT_NEAR(solver.evaluate(std::array{0.3, 0.7}).front(), 1.3 * 2.4, 1e-13);
}

TEST_F(CombinationCalls, BadSchemesPlansAndChoicesThrow) {
  EXPECT_TRUE(refuses([] { Scheme({-1, 2}, {3, 3}, false); }, "levels go from 0"));
  EXPECT_TRUE(refuses([] { Scheme({2}, {40}, false); }, "levels go from 0"));
  const auto plan_for = [](const std::vector<Group>& groups) {
    return Plan(Scheme({2, 2}, {3, 3}, false), groups, Variant::joint, false);
  };
  EXPECT_TRUE(refuses([&] { plan_for({}); }, "one group"));
  EXPECT_TRUE(refuses([&] { plan_for({{{1, 0}, {0}}}); }, "one part"));
  EXPECT_TRUE(refuses([&] { plan_for({{{1, 1}, {3}}}); }, "no grid 3"));
  EXPECT_TRUE(refuses([&] { plan_for({{{1, 1}, {0, 0}}}); }, "twice"));
  EXPECT_TRUE(refuses([&] { make(false, {.variant = Variant{}}); }, "variant"));
  EXPECT_TRUE(refuses([&] { make(false, {.failures = {{world_.size(), 1}}}); }, "the last rank"));
}

}  // namespace
}  // namespace roofbeam::combi
