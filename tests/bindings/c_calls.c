// Checks the C interface, on any number of ranks. Its argument says who starts MPI: `caller`, `roofbeam` or
// `nobody`. With `fails`, the last rank alone ends the job.

#include <math.h>
#include <roofbeam/roofbeam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(claim) check(claim, __LINE__)
#define OK(call) CHECK((call) == ROOFBEAM_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(roofbeam_last_error(), words) != NULL)
#define REFUSED(call, words) FAILS(call, ROOFBEAM_INPUT_ERROR, words)

static const double pi = 3.14159265358979323846;
static MPI_Comm comm;
static int rank = 0, ranks = 1, is_last = 1;

static void check(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "Line %d fails on rank %d. The last error was: %s\n", line, rank, roofbeam_last_error());
  exit(1);
}

static double sum_over_ranks(double value) {
  if (ranks > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
  return value;
}

// ---- Poisson problems

enum { most_cells = 12 * 10 * 7 };
static const int64_t shape[] = {12, 10, 7};
#define WALLS "bc=periodic,dirichlet,neumann length=2,1,3"

// Sets an eigenvector of the 7-point stencil, and returns its eigenvalue.
static double set_mode(const roofbeam_box* box, double* f) {
  for (int64_t i = box->along[0].begin; i < box->along[0].end; ++i)
    for (int64_t j = box->along[1].begin; j < box->along[1].end; ++j)
      for (int64_t k = box->along[2].begin; k < box->along[2].end; ++k)
        *f++ = sin(2 * pi * (i + 0.5) / 12 + 1) * sin(3 * pi * (j + 0.5) / 10) * cos(2 * pi * (k + 0.5) / 7);
  return pow(12 * sin(pi / 12), 2) + pow(20 * sin(3 * pi / 20), 2) + pow(14.0 / 3 * sin(pi / 7), 2);
}

static int is_multiple(const double* f, double factor, const double* u, int64_t length, double tolerance) {
  for (int64_t i = 0; i < length; ++i)
    if (!(fabs(f[i] - factor * u[i]) < tolerance)) return 0;
  return 1;
}

static void check_fft(void) {
  const roofbeam_range own[] = {{0, 12}, {0, 10}, {7 * rank / ranks, 7 * (rank + 1) / ranks}};
  roofbeam_fft* solver;
  roofbeam_box box;
  double f[most_cells], u[most_cells], seconds;
  const char* json;
  REFUSED(roofbeam_fft_create(&solver, comm, shape, 3, "colour=red", NULL, 0), "colour");
  CHECK(solver == NULL);
  REFUSED(roofbeam_fft_create(is_last ? NULL : &solver, comm, shape, 3, NULL, NULL, 0), "NULL");
  REFUSED(roofbeam_fft_create(&solver, comm, is_last ? NULL : shape, 3, NULL, NULL, 0), "");
  REFUSED(roofbeam_fft_create(&solver, comm, shape, 3, NULL, NULL, is_last ? 3 : 0), "the box is NULL");
  REFUSED(roofbeam_fft_solve(NULL, f, 1, u, 1), "has not been created");
  roofbeam_fft_destroy(NULL);

  OK(roofbeam_fft_create(&solver, comm, shape, 3, WALLS " operator=fd2", own, 3));
  OK(roofbeam_fft_box(solver, &box));
  CHECK(box.axes == 3 && box.shape[1] == 10 && memcmp(box.along, own, sizeof own) == 0);
  const double eigenvalue = set_mode(&box, f);
  REFUSED(roofbeam_fft_box(solver, NULL), "NULL");
  REFUSED(roofbeam_fft_solve(solver, is_last ? NULL : f, box.cells, u, box.cells), "f is NULL");
  REFUSED(roofbeam_fft_solve(solver, f, box.cells, u, is_last ? -1 : box.cells), "negative");
  REFUSED(roofbeam_fft_solve(solver, f, box.cells - is_last, u, box.cells), "values");
  REFUSED(roofbeam_fft_agree(solver, is_last ? "my own complaint" : NULL), "my own complaint");
  OK(roofbeam_fft_solve(solver, f, box.cells, u, box.cells));
  CHECK(is_multiple(f, eigenvalue, u, box.cells, 1e-12));
  OK(roofbeam_fft_seconds(solver, &seconds));
  REFUSED(roofbeam_fft_record(solver, is_last ? NULL : &json), "json is NULL");
  OK(roofbeam_fft_record(solver, &json));
  CHECK(seconds > 0 && strstr(json, "\"app\":\"fft\"") != NULL);
  roofbeam_fft_destroy(solver);
}

static void check_multigrid(void) {
  roofbeam_mg* solver;
  roofbeam_box box;
  double f[most_cells], u[most_cells], k[most_cells], residual;
  int64_t from_zero, from_answer;
  OK(roofbeam_mg_create(&solver, comm, shape, 3, WALLS " tolerance=1e-11", NULL, 0));
  OK(roofbeam_mg_box(solver, &box));
  const double eigenvalue = set_mode(&box, f);
  for (int64_t cell = 0; cell < box.cells; ++cell) k[cell] = 2;
  OK(roofbeam_mg_set_coefficient(solver, k, box.cells));
  OK(roofbeam_mg_solve(solver, f, box.cells, u, box.cells));
  OK(roofbeam_mg_cycles(solver, &from_zero));
  OK(roofbeam_mg_residual(solver, &residual));
  CHECK(is_multiple(f, 2 * eigenvalue, u, box.cells, 1e-8) && residual <= 1e-11);
  OK(roofbeam_mg_solve_from(solver, f, box.cells, u, box.cells, u, box.cells));
  OK(roofbeam_mg_cycles(solver, &from_answer));
  CHECK(from_answer < from_zero);
  roofbeam_mg_destroy(solver);

  OK(roofbeam_mg_create(&solver, comm, shape, 3, WALLS " tolerance=1e-11 max_cycles=1", NULL, 0));
  FAILS(roofbeam_mg_solve(solver, f, box.cells, u, box.cells), ROOFBEAM_RUN_ERROR, "cycle");
  roofbeam_mg_destroy(solver);
}

// ---- Particles

static void check_fmm(void) {
  // Each rank has a charge at the origin, and only the last a target.
  const double source[] = {0, 0, 0}, charge = 1, target[] = {0, 3, 4};
  double potential = 0, gradient[3] = {0};
  int64_t sources, targets;
  roofbeam_fmm* solver;
  OK(roofbeam_fmm_create(&solver, comm, NULL));
  REFUSED(roofbeam_fmm_set_points(solver, is_last ? NULL : source, 3), "points is NULL");
  OK(roofbeam_fmm_set_sources_and_targets(solver, source, 3, is_last ? target : NULL, 3 * is_last));
  OK(roofbeam_fmm_sources(solver, &sources));
  OK(roofbeam_fmm_targets(solver, &targets));
  CHECK(sources == 1 && targets == is_last);
  OK(roofbeam_fmm_solve(solver, &charge, 1, &potential, targets, gradient, 3 * targets));
  CHECK(fabs(potential - targets * ranks / 5.0) < 1e-6 &&
        is_multiple(gradient, -ranks / 125.0, target, 3 * targets, 1e-6));
  roofbeam_fmm_destroy(solver);
}

// ---- The combination technique

typedef struct {
  int status;  // What the first run returns on the last rank.
  int64_t next_step, costs;
} Progress;

static double plane(const double* x, void* user) { return user != NULL ? x[0] + 2 * x[1] : 0; }

static int first_run(roofbeam_grid* grid, void* user) {
  const roofbeam_range rows = grid->own_points[0], columns = grid->own_points[1];
  const double *before, *after;
  int64_t length;
  OK(roofbeam_grid_fill(grid, plane, user));
  OK(roofbeam_grid_neighbours(grid, 0, &before, &after, &length));
  CHECK(grid->dimensions == 2 && length == columns.end - columns.begin);
  const double x[] = {ldexp(rows.begin - 1, -grid->level[0]), ldexp(columns.begin, -grid->level[1])};
  CHECK(before[0] == (rows.begin == 0 ? 0 : plane(x, user)));
  if (ranks > 1) {
    MPI_Comm group;
    int size;
    OK(roofbeam_grid_group(grid, &group));
    MPI_Comm_size(group, &size);
    CHECK(size == ranks);
  }
  return is_last ? ((Progress*)user)->status : ROOFBEAM_OK;
}

// Adds 1 for each step.
static int next_run(roofbeam_grid* grid, int64_t first_step, int64_t steps, void* user) {
  ((Progress*)user)->next_step = first_step + steps;
  for (int64_t i = 0; i < grid->own_points[0].end - grid->own_points[0].begin; ++i)
    for (int64_t j = 0; j < grid->own_points[1].end - grid->own_points[1].begin; ++j)
      grid->values[i * grid->strides[0] + j * grid->strides[1]] += (double)steps;
  return ROOFBEAM_OK;
}

static int cost_of(const int* level, int64_t dimensions, int64_t points, double* cost, void* user) {
  CHECK(dimensions == 2 && points == ((1 << level[0]) + 1) * ((1 << level[1]) + 1));
  ++((Progress*)user)->costs;
  *cost = 1;
  return ROOFBEAM_OK;
}

static void check_combination(void) {
  Progress progress = {.status = 7};
  const roofbeam_task task = {first_run, next_run, cost_of, &progress};
  roofbeam_combi* solver;
  char options[64];
  double value;
  int64_t dimensions, steps;
  snprintf(options, sizeof options, "lmin=3,2 lmax=5,4 groups=%dx1", ranks);
  REFUSED(roofbeam_combi_create(&solver, comm, options, is_last ? NULL : &task), "first_run");
  OK(roofbeam_combi_create(&solver, comm, options, &task));
  FAILS(roofbeam_combi_solve(solver, 0), ROOFBEAM_RUN_ERROR, "first_run failed with status 7");
  progress.status = ROOFBEAM_OK;
  OK(roofbeam_combi_solve(solver, 3));
  OK(roofbeam_combi_evaluate(solver, (double[]){0.3, 0.7}, 2, &value, 1));
  OK(roofbeam_combi_dimensions(solver, &dimensions));
  OK(roofbeam_combi_steps(solver, &steps));
  CHECK(fabs(value - 4.7) < 1e-12 && dimensions == 2 && steps == 3);
  CHECK(progress.next_step == 3 && progress.costs > 0);
  roofbeam_combi_destroy(solver);
}

// ---- The shell model

static void check_shell_model(void) {
  roofbeam_ci* solver;
  const roofbeam_level* levels;
  const roofbeam_nucleon* nucleons;
  const char* const* orbits;
  const double* vector;
  double product[14], norm = 0;
  int64_t count, length, dimension;
  roofbeam_range own;
  OK(roofbeam_ci_create(&solver, comm, "space=sd protons=0 neutrons=2 force=pairing states=2"));
  OK(roofbeam_ci_solve(solver, &levels, &count));
  // One pair, spread over the shell's six places.
  CHECK(count == 2 && fabs(levels[0].energy + 6) < 1e-8 && levels[0].j == 0 && levels[0].t == 1);
  CHECK(levels[0].parity == 1 && levels[0].orbits == 6 && isnan(levels[0].centre_of_mass_quanta));
  CHECK(fabs(levels[0].occupations[5] - 1) < 1e-6);
  OK(roofbeam_ci_orbits(solver, &orbits, &count));
  CHECK(count == 6 && strcmp(orbits[5], "neutron 0d5/2") == 0);
  OK(roofbeam_ci_occupied(solver, 13, 0, &nucleons, &count));
  CHECK(count == 2 && nucleons[0].orbit >= 3 && nucleons[0].twice_m == -nucleons[1].twice_m);

  OK(roofbeam_ci_dimension(solver, 0, &dimension));
  OK(roofbeam_ci_own_states(solver, 0, &own));
  REFUSED(roofbeam_ci_vector(solver, 2, &vector, &length), "no level 2");
  OK(roofbeam_ci_vector(solver, 0, &vector, &length));
  CHECK(dimension == 14 && length == own.end - own.begin);
  OK(roofbeam_ci_apply(solver, vector, length, product, length, 0));
  for (int64_t state = 0; state < length; ++state) norm += vector[state] * vector[state];
  CHECK(is_multiple(product, -6, vector, length, 1e-6) && fabs(sum_over_ranks(norm) - 1) < 1e-12);
  roofbeam_ci_destroy(solver);
}

// In two shells, the centre of mass can move. The Lawson term is 0.2 MeV a quantum for each of two nucleons.
static void check_lawson_term(void) {
  roofbeam_ci* solver;
  const roofbeam_level* levels;
  int64_t count;
  OK(roofbeam_ci_create(&solver, comm, "space=0-1 protons=1 neutrons=1 parity=- lawson=0.2 states=2"));
  OK(roofbeam_ci_solve(solver, &levels, &count));
  CHECK(count == 2 && levels[1].lawson_energy > 0.1);
  CHECK(fabs(levels[1].lawson_energy - 0.4 * levels[1].centre_of_mass_quanta) < 1e-5);
  roofbeam_ci_destroy(solver);
}

int main(int argc, char** argv) {
  const int is_alone = strcmp(argv[1], "nobody") == 0, caller_starts = strcmp(argv[1], "caller") == 0;
  roofbeam_fmm* first;
  int has_started;
  comm = is_alone ? MPI_COMM_SELF : MPI_COMM_WORLD;
  if (caller_starts) MPI_Init(&argc, &argv);
  OK(is_alone ? roofbeam_fmm_create_f(&first, NULL, NULL) : roofbeam_fmm_create(&first, comm, NULL));
  if (!is_alone) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    is_last = rank == ranks - 1;
  }
  if (strcmp(argv[1], "fails") == 0) {
    if (is_last) roofbeam_check(roofbeam_fmm_sources(first, NULL));
    MPI_Barrier(comm);
    return 0;
  }

  check_fft();
  check_multigrid();
  check_fmm();
  check_combination();
  check_shell_model();
  check_lawson_term();
  CHECK(strstr(roofbeam_mpi_library(), "MPI") != NULL);
  MPI_Initialized(&has_started);
  CHECK(has_started == !is_alone);

  if (caller_starts) MPI_Finalize();
  roofbeam_fmm_destroy(first);
  if (is_last) printf("roofbeam %s is well\n", roofbeam_version());
  return 0;
}
