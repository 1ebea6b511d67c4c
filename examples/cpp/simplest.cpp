// The simplest use of each solver, on one process. An error is thrown as an exception.

#include <cstdio>
#include <roofbeam/roofbeam.hpp>
#include <vector>

namespace {

// -Δu = 1 on the unit square, with u = 0 at the walls.
constexpr roofbeam::Index side = 33;
constexpr roofbeam::Index cells = side * side;

void poisson_by_fft() {
  std::vector<double> u(cells);
  roofbeam::PoissonFft solver(MPI_COMM_SELF, {side, side}, "bc=dirichlet");
  solver.solve(std::vector(cells, 1.0), u);
  std::printf("u at the centre, by FFT: %.6f\n", u[cells / 2]);
}

void poisson_by_multigrid() {
  std::vector<double> u(cells);
  roofbeam::PoissonMultigrid solver(MPI_COMM_SELF, {side, side}, "bc=dirichlet tolerance=1e-8");
  solver.solve(std::vector(cells, 1.0), u);
  std::printf("u at the centre, by multigrid: %.6f\n", u[cells / 2]);
}

void two_charges() {
  std::vector<double> potential(2);
  roofbeam::Fmm solver(MPI_COMM_SELF, "tolerance=1e-6");
  solver.set_points(std::vector<double>{0, 0, 0, 2, 0, 0});
  solver.solve(std::vector<double>{1, 3}, potential);
  std::printf("The potential at the first charge: %.6f\n", potential[0]);
}

void sample(roofbeam::ComponentGrid& grid) {
  grid.fill([](std::span<const double> x) { return x[0] * x[1]; });
}

void sparse_grid() {
  std::vector<double> value(1);
  roofbeam::Combination solver(MPI_COMM_SELF, "lmin=2,2 lmax=6,6", {sample});
  solver.solve();
  solver.evaluate(std::vector{0.3, 0.5}, value);
  std::printf("x y at (0.3, 0.5), from a sparse grid: %.6f\n", value[0]);
}

void neon_20() {
  roofbeam::ShellModel solver(MPI_COMM_SELF, "space=sd protons=2 neutrons=2");
  std::printf("The ground state of neon-20, in MeV: %.6f\n", solver.solve()[0].energy);
}

}  // namespace

int main() {
  poisson_by_fft();
  poisson_by_multigrid();
  two_charges();
  sparse_grid();
  neon_20();
}
