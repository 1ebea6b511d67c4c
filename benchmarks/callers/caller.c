// As caller.cpp.

#include <roofbeam/roofbeam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static roofbeam_fft* fft;
static roofbeam_mg* mg;
static roofbeam_fmm* fmm;
static roofbeam_combi* combi;
static roofbeam_ci* ci;

static double start_value(const double* x, void* user) {
  (void)user;
  return 1 / (1 + x[0]);
}

static int first_run(roofbeam_grid* grid, void* user) { return roofbeam_grid_fill(grid, start_value, user); }

// Returns the number of this rank's cells, points or states.
static int64_t create(const char* name, int64_t size, const char* options) {
  const int64_t shape[] = {size, size, size};
  roofbeam_box box = {.cells = size};
  if (strcmp(name, "fft") == 0) {
    roofbeam_check(roofbeam_fft_create(&fft, MPI_COMM_WORLD, shape, 3, options, NULL, 0));
    roofbeam_check(roofbeam_fft_box(fft, &box));
  } else if (strcmp(name, "mg") == 0) {
    roofbeam_check(roofbeam_mg_create(&mg, MPI_COMM_WORLD, shape, 3, options, NULL, 0));
    roofbeam_check(roofbeam_mg_box(mg, &box));
  } else if (strcmp(name, "fmm") == 0) {
    roofbeam_check(roofbeam_fmm_create(&fmm, MPI_COMM_WORLD, options));
  } else if (strcmp(name, "combi") == 0) {
    const roofbeam_task task = {.first_run = first_run};
    roofbeam_check(roofbeam_combi_create(&combi, MPI_COMM_WORLD, options, &task));
  } else {
    roofbeam_range states;
    roofbeam_check(roofbeam_ci_create(&ci, MPI_COMM_WORLD, options));
    roofbeam_check(roofbeam_ci_own_states(ci, 0, &states));
    return states.end - states.begin;
  }
  return box.cells;
}

// Returns the seconds that are to be left out.
static double call(const double* in, double* out, int64_t n) {
  double left_out = 0;
  if (fft) roofbeam_check(roofbeam_fft_solve(fft, in, n, out, n));
  if (mg) roofbeam_check(roofbeam_mg_solve(mg, in, n, out, n));
  if (fmm) {
    roofbeam_check(roofbeam_fmm_set_points(fmm, in + n, 3 * n));
    roofbeam_check(roofbeam_fmm_solve(fmm, in, n, out, n, out + n, 3 * n));
    roofbeam_check(roofbeam_fmm_check_seconds(fmm, &left_out));
  }
  if (combi) roofbeam_check(roofbeam_combi_solve(combi, 0));
  if (ci) roofbeam_check(roofbeam_ci_apply(ci, in, n, out, n, 0));
  return left_out;
}

int main(int argc, char** argv) {
  int thread_level = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int64_t count = create(argv[1], atol(argv[2]), argv[3]);
  const int repeats = atoi(argv[4]);
  const int64_t length = (fmm ? 4 : 1) * count;
  double* in = calloc(length + 1, sizeof(double));
  double* out = calloc(length + 1, sizeof(double));
  double* samples = calloc(repeats, sizeof(double));
  srand48(rank);
  for (int64_t i = 0; i < length; ++i) in[i] = drand48() - 0.5;

  for (int i = 0; i < repeats; ++i) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const double left_out = call(in, out, count);
    samples[i] = MPI_Wtime() - start - left_out;
  }
  for (int i = 0; rank == 0 && i < repeats; ++i) printf("%.9f\n", samples[i]);
  free(in);
  free(out);
  free(samples);
  MPI_Finalize();
  return 0;
}
