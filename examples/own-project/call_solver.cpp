// Solves a Poisson problem from a program of your own, and prints where the time went.

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "common/measure/summary.hpp"
#include "miniapps/fft/solver.hpp"

using namespace roofbeam;

namespace {

/// Returns the largest error of u, for f = sin 2πx.
double solve_a_wave(const Communicator& world, Profiler& profiler) {
  constexpr Index cells = 48;
  constexpr double two_pi = 2 * std::numbers::pi;
  const poisson::Axis axis{.cells = cells, .length = 1, .boundary = poisson::Boundary::periodic};
  const fft::Plan plan({{axis, axis, axis}}, {}, world.size(), profiler.threads());
  fft::Solver solver(plan, world, profiler, fft::kernels(supported_instruction_sets().back()));

  const Box& box = solver.box();
  const Array f(volume(box));
  const Array u(solver.solution_size());
  for (Index i = 0; i < f.size(); ++i) {
    const Index x = box[0].begin + i / (box[1].size() * box[2].size());
    f.data()[i] = std::sin(two_pi * (real(x) + 0.5) / cells);
  }
  solver.solve(f.span(), u.span());

  double error = 0;
  for (Index i = 0; i < f.size(); ++i)
    error = std::max(error, std::abs(u.data()[i] - f.data()[i] / (two_pi * two_pi)));
  return world.reduced(error, Reduction::max);
}

}  // namespace

int main(int argc, char** argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  {
    Communicator world(MPI_COMM_WORLD);
    Profiler profiler(omp_get_max_threads());
    world.count_into(&profiler);
    const double error = solve_a_wave(world, profiler);
    for (const RegionSummary& region : summarise(world, {profiler.take()})) {
      if (world.is_root()) fmt::print("{:<24}{:.2e} s\n", region.path, region.over_ranks.max);
    }
    if (world.is_root()) fmt::print("error {:.1e}\n", error);
  }
  MPI_Finalize();
}
