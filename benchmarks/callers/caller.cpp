// caller SOLVER SIZE OPTIONS REPEATS: prints the seconds of each call, on random input. The callers in the
// other three languages do the same.

#include <cstdio>
#include <random>
#include <roofbeam/roofbeam.hpp>

using namespace roofbeam;

namespace {

int my_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

std::vector<double> random_values(Index count) {
  static std::mt19937 random(my_rank());
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(-0.5, 0.5)(random);
  return values;
}

/// A call returns the seconds that are to be left out.
void time_calls(int repeats, const std::function<double()>& call) {
  std::vector<double> samples(repeats);
  for (double& seconds : samples) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const double left_out = call();
    seconds = MPI_Wtime() - start - left_out;
  }
  for (const double seconds : samples) {
    if (my_rank() == 0) std::printf("%.9f\n", seconds);
  }
}

void time_poisson(PoissonSolver&& solver, int repeats) {
  const std::vector<double> f = random_values(solver.cells());
  std::vector<double> u(f.size());
  time_calls(repeats, [&] { return solver.solve(f, u), 0.0; });
}

void time_solver(std::string_view name, Index size, const Options& options, int repeats) {
  if (name == "fft") time_poisson(PoissonFft(MPI_COMM_WORLD, {size, size, size}, options), repeats);
  if (name == "mg") time_poisson(PoissonMultigrid(MPI_COMM_WORLD, {size, size, size}, options), repeats);
  if (name == "fmm") {
    Fmm solver(MPI_COMM_WORLD, options);
    const std::vector<double> points = random_values(3 * size);
    const std::vector<double> charges = random_values(size);
    std::vector<double> potential(size);
    std::vector<double> gradient(3 * size);
    time_calls(repeats, [&] {
      solver.set_points(points);
      solver.solve(charges, potential, gradient);
      return solver.check_seconds();
    });
  }
  if (name == "combi") {
    const auto first_run = [](ComponentGrid& grid) { grid.fill([](auto x) { return 1 / (1 + x[0]); }); };
    Combination solver(MPI_COMM_WORLD, options, {first_run});
    time_calls(repeats, [&] { return solver.solve(), 0.0; });
  }
  if (name == "ci") {
    ShellModel solver(MPI_COMM_WORLD, options);
    const std::vector<double> x = random_values(solver.own_states().size());
    std::vector<double> y(x.size());
    time_calls(repeats, [&] { return solver.apply(x, y), 0.0; });
  }
}

}  // namespace

int main(int argc, char** argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  time_solver(argv[1], std::stol(argv[2]), argv[3], std::stoi(argv[4]));
  MPI_Finalize();
}
