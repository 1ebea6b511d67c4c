#ifndef ROOFBEAM_ROOFBEAM_H
#define ROOFBEAM_ROOFBEAM_H

// The five solvers in C99. The C++ headers beside this one say more of what each call does.
//
// - A call returns a status. After an error the solver is still usable, and a failed `create` leaves NULL.
// - An array is followed by its length, counted in values, so n points have the length 3 n. An array that is
//   empty or not wanted is NULL, 0.
// - `options` are those of the solver's program, as in "bc=dirichlet length=2,1,1 max_cycles=50", or NULL.
// - A call on a solver that is not `const` is collective, and returns the same status on all ranks. Only a
//   rank whose solver is NULL cannot tell the others.
// - On MPI_COMM_SELF a solver needs no MPI. On any other communicator it starts MPI unless the caller has,
//   and then also ends it when the program exits.
// - A `create_f` is for languages that cannot spell an MPI_Comm. It takes the address of a Fortran handle, or
//   NULL for MPI_COMM_SELF.

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
  ROOFBEAM_OK = 0,
  ROOFBEAM_RUN_ERROR = 1,    // A solve failed, did not converge or missed its tolerance.
  ROOFBEAM_INPUT_ERROR = 2,  // An option, an argument or a file is at fault.
  ROOFBEAM_SYSTEM_ERROR = 3  // MPI or the system failed, perhaps on this rank alone.
};

// The message of this thread's latest error. It lasts until the next.
const char* roofbeam_last_error(void);
// Unless the status is ROOFBEAM_OK, prints that message and ends all ranks of the job. Ranks other than 0
// first wait five seconds, so that an error that all share is printed once.
void roofbeam_check(int status);

const char* roofbeam_version(void);
// What MPI_Get_library_version says of the MPI that roofbeam uses. It does not start MPI.
const char* roofbeam_mpi_library(void);

// The numbers from `begin` up to, but not including, `end`.
typedef struct roofbeam_range {
  int64_t begin, end;
} roofbeam_range;

typedef struct roofbeam_fft roofbeam_fft;
typedef struct roofbeam_mg roofbeam_mg;
typedef struct roofbeam_fmm roofbeam_fmm;
typedef struct roofbeam_combi roofbeam_combi;
typedef struct roofbeam_ci roofbeam_ci;

// ---- Poisson problems by FFT and by multigrid (poisson.hpp)
//
// `shape` is the whole grid's, and `box` this rank's cells along each axis. If no rank gives a box, the
// solver chooses them. In f, u and k the last axis is contiguous, or the first with "array_order=fortran".

typedef struct roofbeam_box {
  int64_t axes;
  int64_t shape[3];         // Of the whole grid.
  roofbeam_range along[3];  // This rank's cells.
  int64_t cells;            // Their number.
} roofbeam_box;

int roofbeam_fft_create(roofbeam_fft** solver, MPI_Comm comm, const int64_t* shape, int64_t axes,
                        const char* options, const roofbeam_range* box, int64_t box_axes);
int roofbeam_fft_create_f(roofbeam_fft** solver, const MPI_Fint* comm, const int64_t* shape, int64_t axes,
                          const char* options, const roofbeam_range* box, int64_t box_axes);
int roofbeam_fft_box(const roofbeam_fft* solver, roofbeam_box* box);
int roofbeam_fft_solve(roofbeam_fft* solver, const double* f, int64_t f_length, double* u, int64_t u_length);

int roofbeam_mg_create(roofbeam_mg** solver, MPI_Comm comm, const int64_t* shape, int64_t axes,
                       const char* options, const roofbeam_range* box, int64_t box_axes);
int roofbeam_mg_create_f(roofbeam_mg** solver, const MPI_Fint* comm, const int64_t* shape, int64_t axes,
                         const char* options, const roofbeam_range* box, int64_t box_axes);
int roofbeam_mg_box(const roofbeam_mg* solver, roofbeam_box* box);
int roofbeam_mg_set_coefficient(roofbeam_mg* solver, const double* k, int64_t k_length);
int roofbeam_mg_solve(roofbeam_mg* solver, const double* f, int64_t f_length, double* u, int64_t u_length);
// Starts from `guess`, which may be u.
int roofbeam_mg_solve_from(roofbeam_mg* solver, const double* f, int64_t f_length, double* u,
                           int64_t u_length, const double* guess, int64_t guess_length);
int roofbeam_mg_cycles(const roofbeam_mg* solver, int64_t* cycles);
int roofbeam_mg_residual(const roofbeam_mg* solver, double* residual);

// ---- The fast multipole method (fmm.hpp)

int roofbeam_fmm_create(roofbeam_fmm** solver, MPI_Comm comm, const char* options);
int roofbeam_fmm_create_f(roofbeam_fmm** solver, const MPI_Fint* comm, const char* options);
// The points are both sources and targets, with x, y and z of each in a row.
int roofbeam_fmm_set_points(roofbeam_fmm* solver, const double* points, int64_t points_length);
int roofbeam_fmm_set_sources_and_targets(roofbeam_fmm* solver, const double* sources, int64_t sources_length,
                                         const double* targets, int64_t targets_length);
int roofbeam_fmm_solve(roofbeam_fmm* solver, const double* charges, int64_t charges_length, double* potential,
                       int64_t potential_length, double* gradient, int64_t gradient_length);
int roofbeam_fmm_sources(const roofbeam_fmm* solver, int64_t* sources);
int roofbeam_fmm_targets(const roofbeam_fmm* solver, int64_t* targets);
int roofbeam_fmm_check_seconds(const roofbeam_fmm* solver, double* seconds);

// ---- The combination technique (combination.hpp)

// A rank's part of one full grid, valid during one call of a task. Point i of an axis lies at i / 2^level.
typedef struct roofbeam_grid {
  int64_t dimensions;  // The length of the next three.
  const int* level;
  const roofbeam_range* own_points;
  const int64_t* strides;
  double* values;  // The first of this rank's points.
  void* internal;
} roofbeam_grid;

// Sets each point from its coordinates. `value_at` is called from all threads.
int roofbeam_grid_fill(roofbeam_grid* grid, double (*value_at)(const double* x, void* user), void* user);
// The slices on both sides of this rank's part, each of `length` values in C order over the other axes, which
// count from 0. It is collective over the grid's group.
int roofbeam_grid_neighbours(roofbeam_grid* grid, int axis, const double** before, const double** after,
                             int64_t* length);
// The ranks that share the grid. To give a Fortran handle, MPI is started unless it runs.
int roofbeam_grid_group(const roofbeam_grid* grid, MPI_Comm* group);
int roofbeam_grid_group_f(const roofbeam_grid* grid, MPI_Fint* group);

// Each function returns a status, and any but ROOFBEAM_OK fails the solve. Only `first_run` is required.
typedef struct roofbeam_task {
  int (*first_run)(roofbeam_grid* grid, void* user);
  int (*next_run)(roofbeam_grid* grid, int64_t first_step, int64_t steps, void* user);
  int (*cost)(const int* level, int64_t dimensions, int64_t points, double* cost, void* user);
  void* user;
} roofbeam_task;

// The task is copied.
int roofbeam_combi_create(roofbeam_combi** solver, MPI_Comm comm, const char* options,
                          const roofbeam_task* task);
int roofbeam_combi_create_f(roofbeam_combi** solver, const MPI_Fint* comm, const char* options,
                            const roofbeam_task* task);
int roofbeam_combi_solve(roofbeam_combi* solver, int64_t steps);
int roofbeam_combi_evaluate(roofbeam_combi* solver, const double* points, int64_t points_length,
                            double* values, int64_t values_length);
int roofbeam_combi_dimensions(const roofbeam_combi* solver, int64_t* dimensions);
int roofbeam_combi_steps(const roofbeam_combi* solver, int64_t* steps);

// ---- The shell model (shell_model.hpp)
//
// A `parity` is +1 or -1, or 0 for the solver's default. Levels and vectors last until the next solve.

typedef struct roofbeam_level {
  double energy;  // In MeV.
  double j;
  double t;  // The isospin, or NaN if the nucleons are holes.
  double residual;
  double centre_of_mass_quanta;  // NaN unless the space lets the centre of mass move.
  double lawson_energy;          // With `energy`, it makes the eigenvalue under `roofbeam_ci_apply`.
  const double* occupations;     // Of each orbit, the protons' first.
  int64_t orbits;
  int parity;
} roofbeam_level;

typedef struct roofbeam_nucleon {
  int orbit;  // Its place among the orbits, from 0.
  int twice_m;
} roofbeam_nucleon;

int roofbeam_ci_create(roofbeam_ci** solver, MPI_Comm comm, const char* options);
int roofbeam_ci_create_f(roofbeam_ci** solver, const MPI_Fint* comm, const char* options);
int roofbeam_ci_solve(roofbeam_ci* solver, const roofbeam_level** levels, int64_t* count);
// This rank's part of the vector of a level, counted from 0.
int roofbeam_ci_vector(const roofbeam_ci* solver, int64_t level, const double** vector, int64_t* length);
int roofbeam_ci_apply(roofbeam_ci* solver, const double* x, int64_t x_length, double* y, int64_t y_length,
                      int parity);
int roofbeam_ci_dimension(const roofbeam_ci* solver, int parity, int64_t* dimension);
int roofbeam_ci_own_states(const roofbeam_ci* solver, int parity, roofbeam_range* states);
// Names such as "proton 0d5/2", in the order of a level's occupations. They last as long as the solver.
int roofbeam_ci_orbits(const roofbeam_ci* solver, const char* const** names, int64_t* count);
// The determinant of a basis state, counted from 0. It lasts until this thread's next such call.
int roofbeam_ci_occupied(const roofbeam_ci* solver, int64_t state, int parity,
                         const roofbeam_nucleon** nucleons, int64_t* count);

// ---- What all five have (solver.hpp)

// The record of the latest solves, as JSON. It lasts until the solver's next record or its end.
int roofbeam_fft_record(roofbeam_fft* solver, const char** json);
int roofbeam_mg_record(roofbeam_mg* solver, const char** json);
int roofbeam_fmm_record(roofbeam_fmm* solver, const char** json);
int roofbeam_combi_record(roofbeam_combi* solver, const char** json);
int roofbeam_ci_record(roofbeam_ci* solver, const char** json);

// How long the latest solve took on this rank.
int roofbeam_fft_seconds(const roofbeam_fft* solver, double* seconds);
int roofbeam_mg_seconds(const roofbeam_mg* solver, double* seconds);
int roofbeam_fmm_seconds(const roofbeam_fmm* solver, double* seconds);
int roofbeam_combi_seconds(const roofbeam_combi* solver, double* seconds);
int roofbeam_ci_seconds(const roofbeam_ci* solver, double* seconds);

// An input error on every rank if any has a complaint that is not NULL or empty.
int roofbeam_fft_agree(roofbeam_fft* solver, const char* complaint);
int roofbeam_mg_agree(roofbeam_mg* solver, const char* complaint);
int roofbeam_fmm_agree(roofbeam_fmm* solver, const char* complaint);
int roofbeam_combi_agree(roofbeam_combi* solver, const char* complaint);
int roofbeam_ci_agree(roofbeam_ci* solver, const char* complaint);

// The solver may be NULL, and MPI may have ended.
void roofbeam_fft_destroy(roofbeam_fft* solver);
void roofbeam_mg_destroy(roofbeam_mg* solver);
void roofbeam_fmm_destroy(roofbeam_fmm* solver);
void roofbeam_combi_destroy(roofbeam_combi* solver);
void roofbeam_ci_destroy(roofbeam_ci* solver);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
