// The simplest use of each solver, on one process. roofbeam_check ends the program if a call has failed.

#include <roofbeam/roofbeam.h>
#include <stdio.h>

enum { side = 33, cells = side * side };
static const int64_t shape[] = {side, side};

static void poisson_by_fft(const double* f, double* u) {
  roofbeam_fft* solver;
  roofbeam_check(roofbeam_fft_create(&solver, MPI_COMM_SELF, shape, 2, "bc=dirichlet", NULL, 0));
  roofbeam_check(roofbeam_fft_solve(solver, f, cells, u, cells));
  roofbeam_fft_destroy(solver);
}

static void poisson_by_multigrid(const double* f, double* u) {
  roofbeam_mg* solver;
  roofbeam_check(roofbeam_mg_create(&solver, MPI_COMM_SELF, shape, 2, "bc=dirichlet", NULL, 0));
  roofbeam_check(roofbeam_mg_solve(solver, f, cells, u, cells));
  roofbeam_mg_destroy(solver);
}

static void potential_of(const double* points, const double* charges, int64_t n, double* potential) {
  roofbeam_fmm* solver;
  roofbeam_check(roofbeam_fmm_create(&solver, MPI_COMM_SELF, "tolerance=1e-6"));
  roofbeam_check(roofbeam_fmm_set_points(solver, points, 3 * n));
  roofbeam_check(roofbeam_fmm_solve(solver, charges, n, potential, n, NULL, 0));
  roofbeam_fmm_destroy(solver);
}

static double product(const double* x, void* user) { return x[0] * x[1]; }
static int sample(roofbeam_grid* grid, void* user) { return roofbeam_grid_fill(grid, product, user); }

static void from_sparse_grid(const roofbeam_task* task, const double* point, double* value) {
  roofbeam_combi* solver;
  roofbeam_check(roofbeam_combi_create(&solver, MPI_COMM_SELF, "lmin=2,2 lmax=6,6", task));
  roofbeam_check(roofbeam_combi_solve(solver, 0));
  roofbeam_check(roofbeam_combi_evaluate(solver, point, 2, value, 1));
  roofbeam_combi_destroy(solver);
}

static void print_neon_20(void) {
  const roofbeam_level* levels;
  int64_t count;

  roofbeam_ci* solver;
  roofbeam_check(roofbeam_ci_create(&solver, MPI_COMM_SELF, "space=sd protons=2 neutrons=2"));
  roofbeam_check(roofbeam_ci_solve(solver, &levels, &count));
  printf("The ground state of neon-20, in MeV: %.6f\n", levels[0].energy);
  roofbeam_ci_destroy(solver);
}

int main(void) {
  // -Δu = 1 on the unit square, with u = 0 at the walls.
  double f[cells], u[cells], potential[2], value;
  for (int cell = 0; cell < cells; ++cell) f[cell] = 1;
  poisson_by_fft(f, u);
  printf("u at the centre, by FFT: %.6f\n", u[cells / 2]);
  poisson_by_multigrid(f, u);
  printf("u at the centre, by multigrid: %.6f\n", u[cells / 2]);

  potential_of((double[]){0, 0, 0, 2, 0, 0}, (double[]){1, 3}, 2, potential);
  printf("The potential at the first charge: %.6f\n", potential[0]);

  from_sparse_grid(&(roofbeam_task){.first_run = sample}, (double[]){0.3, 0.5}, &value);
  printf("x y at (0.3, 0.5), from a sparse grid: %.6f\n", value);

  print_neon_20();
  return 0;
}
