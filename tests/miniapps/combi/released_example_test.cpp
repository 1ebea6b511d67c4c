// The example of the manual of version 0.1, word for word. Programs that follow it must go on working.

// clang-format off
// NOLINTBEGIN
#include <cmath>

#include "miniapps/combi/solver.hpp"

using namespace roofbeam;

class Heat : public combi::Task {
  void first_run(combi::Grid& grid) const override {
    grid.fill([](std::span<const double> x) { return std::sin(3.14159 * x[0]) * std::sin(3.14159 * x[1]); });
  }

  void next_run(combi::Grid& grid, Range steps) const override {
    for (Index sweep = 0; sweep < 2 * steps.size(); ++sweep) {
      const int axis = static_cast<int>(sweep % 2);
      const double rate = 1e-5 * std::pow(4, grid.level()[axis]);
      const combi::Lines lines = grid.lines(axis);
      for (Index line = 0; line < lines.outers * lines.inners; ++line) {
        double* u = lines.values + line / lines.inners * lines.length * lines.inners + line % lines.inners;
        double before = lines.before[line];
        for (Index i = lines.own.begin; i < lines.own.end; ++i) {
          const double here = u[i * lines.inners];
          const double after = i + 1 < lines.own.end ? u[(i + 1) * lines.inners] : lines.after[line];
          u[i * lines.inners] += rate * (std::exchange(before, here) - 2 * here + after);
        }
      }
    }
  }
};

double heat_at_the_centre(MPI_Comm comm) {
  const Communicator world(comm);
  Profiler profiler(omp_get_max_threads());
  const Heat task;
  combi::Solver solver(combi::Scheme({3, 3}, {7, 7}, /*periodic=*/true), task, {.groups = "2x2,2x1"}, world,
                       profiler, combi::kernels(supported_instruction_sets().back()));
  solver.solve(/*steps=*/1000, /*every=*/1);
  return solver.evaluate(std::array{0.5, 0.5}).front();
}
// NOLINTEND
// clang-format on

#include <gtest/gtest.h>

TEST(ReleasedCombinationExample, GivesWhatItGaveThen) {
  EXPECT_NEAR(heat_at_the_centre(MPI_COMM_WORLD), 0.8210318832451856, 1e-12);
}
