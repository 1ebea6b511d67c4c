// The library's calls in every order, and with bad arguments.

#include <gtest/gtest.h>

#include <cmath>

#include "miniapps/mg/solver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::mg {
namespace {

class MgCalls : public testing::Test {
 protected:
  static constexpr poisson::Axis side{12, 1, poisson::Boundary::dirichlet};
  static constexpr poisson::Problem cube{{side, side, side}};

  Solver make(const Choices& choices) {
    return {Plan(cube, choices, world_.size()), world_, profiler_,
            kernels(supported_instruction_sets().back())};
  }

  /// From 1 to 3, times `inside` in a shell around the centre.
  static Solver::Fill field(const Solver& solver, unsigned seed, double inside = 1) {
    return [=, box = solver.box()](std::span<double> values) {
      const std::vector<double> noise =
          plain::part_of(plain::random_field(volume(cube.shape()), seed), cube.shape(), box);
      std::size_t i = 0;
      for_each_cell(box, [&](const Shape& cell) {
        const Index depth = std::max({std::abs(cell[0] - 6), std::abs(cell[1] - 6), std::abs(cell[2] - 6)});
        values[i] = (2 + noise[i]) * (depth == 2 ? inside : 1);
        ++i;
      });
    };
  }

  static std::vector<double> solution_of(Solver& solver) {
    EXPECT_EQ(solver.solve({}).ending, Ending::converged);
    const std::span<const double> u = solver.take_solution();
    return {u.begin(), u.end()};
  }

  /// On the last rank alone.
  Solver::Fill spoilt_by(double value) const {
    return [value, is_last = world_.rank() + 1 == world_.size()](std::span<double> values) {
      std::ranges::fill(values, 1);
      if (is_last) values.back() = value;
    };
  }

  Communicator world_{MPI_COMM_WORLD};
  Profiler profiler_{1};
};

TEST_F(MgCalls, ASecondCoefficientGivesWhatAFreshSolverDoes) {
  for (const Choices& choices : {Choices{.variable = true}, Choices{.variable = true, .method = Method::v},
                                 Choices{.variable = true, .coarsening = Coarsening::boxes}}) {
    Solver fresh = make(choices);
    fresh.set_coefficient(field(fresh, 2));
    fresh.set_right_hand_side(field(fresh, 3));
    Solver used = make(choices);
    used.set_right_hand_side(field(used, 3));
    used.set_coefficient(field(used, 1, 1e-9));
    used.solve({.most_cycles = 40});
    used.set_coefficient(field(used, 2));
    EXPECT_TRUE(refuses([&] { used.take_solution(); }, "call solve"));
    EXPECT_EQ(solution_of(used), solution_of(fresh));
  }
}

TEST_F(MgCalls, AZeroRightHandSideAfterAnotherGivesZero) {
  Solver solver = make({.variable = true, .method = Method::v});
  solver.set_right_hand_side([](std::span<double> /*zeros*/) {});
  solver.set_coefficient(field(solver, 1));
  for (const double u : solution_of(solver)) EXPECT_EQ(u, 0);
}

TEST_F(MgCalls, CallsOutOfOrderThrow) {
  Solver constant = make({});
  EXPECT_TRUE(refuses([&] { constant.set_coefficient(field(constant, 1)); }, "no coefficient"));
  EXPECT_TRUE(refuses([&] { constant.solve({}); }, "set_right_hand_side"));
  constant.set_right_hand_side(field(constant, 1));
  EXPECT_TRUE(refuses([&] { constant.take_solution(); }, "call solve"));
  EXPECT_TRUE(refuses([&] { constant.check(); }, "call solve"));
  const std::vector<double> first = solution_of(constant);
  EXPECT_TRUE(refuses([&] { constant.solve({}); }, "set_right_hand_side"));
  EXPECT_TRUE(refuses([&] { constant.check(); }, "set_right_hand_side"));
  constant.set_right_hand_side(field(constant, 1));
  EXPECT_EQ(solution_of(constant), first);

  Solver variable = make({.variable = true});
  variable.set_right_hand_side(field(variable, 1));
  EXPECT_TRUE(refuses([&] { variable.solve({}); }, "set_coefficient"));
}

TEST_F(MgCalls, BadValuesOnOneRankThrowOnAll) {
  Solver solver = make({.variable = true});
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(spoilt_by(0)); }, "k must be positive"));
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(spoilt_by(NAN)); }, "k must be finite"));
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(spoilt_by(1e13)); }, "ratio"));
  EXPECT_TRUE(refuses([&] { solver.set_right_hand_side(spoilt_by(HUGE_VAL)); }, "inf at [11, 11, 11]"));
  EXPECT_TRUE(refuses([&] { solver.set_right_hand_side({}); }, "no function"));
  const std::vector<double> misfit(volume(solver.box()) + (world_.is_root() ? 1 : 0), 1);
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(misfit); }, "rank 0 is not the size"));
  EXPECT_TRUE(refuses([&] { solver.solve({.tolerance = NAN}); }, "tolerance"));
  EXPECT_TRUE(refuses([&] { solver.solve({.most_cycles = 0}); }, "one cycle"));
}

TEST_F(MgCalls, AFailedSolveHasNoSolution) {
  Solver solver = make({.variable = true, .coarsening = Coarsening::boxes});
  solver.set_coefficient(field(solver, 1, 1e-11));
  solver.set_right_hand_side([&](std::span<double> f) {
    if (world_.is_root()) f.front() = 1;
  });
  const Progress progress = solver.solve({.tolerance = 1e-3, .most_cycles = 5});
  EXPECT_EQ(progress.ending, Ending::unsure);
  EXPECT_TRUE(refuses<RunError>([&] { solver.take_solution(); }, "u may be wrong"));
}

TEST_F(MgCalls, BadPlansThrow) {
  EXPECT_TRUE(refuses([] { Plan({{side, side, {0}}}, {}, 1); }, "cells"));
  EXPECT_TRUE(refuses([] { Plan({{side, {4, NAN}, side}}, {}, 1); }, "length"));
  EXPECT_TRUE(refuses([] { Plan(cube, {}, 0); }, "one rank"));
  EXPECT_TRUE(refuses([] { Plan(cube, {.grid = Shape{-1, -1, 1}}, 1); }, "one rank"));
  EXPECT_TRUE(refuses([] { Plan(cube, {.sweeps = {-1, 2}}, 1); }, "sweep"));
  EXPECT_TRUE(refuses([] { Plan(cube, {.omega = 0}, 1); }, "omega"));
  EXPECT_TRUE(
      refuses([&] { Solver(Plan(cube, {}, world_.size() + 1), world_, profiler_, {}); }, "the plan is for"));
}

}  // namespace
}  // namespace roofbeam::mg
