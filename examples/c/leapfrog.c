// A cube of stars begins to collapse under its own gravity, in units where G = 1. The stars move by leapfrog
// steps, with forces from the fast multipole method. It runs on any number of ranks.

#include <roofbeam/roofbeam.h>
#include <stdio.h>

enum { side = 12, all_stars = side * side * side, steps = 20 };
static const double dt = 0.01;

// This rank's stars. Positions, velocities and accelerations have x, y and z in a row.
static int stars;
static double mass[all_stars], potential[all_stars];
static double position[3 * all_stars], velocity[3 * all_stars], acceleration[3 * all_stars];

// The solver takes any share of the stars, so the ranks simply take turns.
static void place_stars(int rank, int ranks) {
  for (int star = rank; star < all_stars; star += ranks, ++stars) {
    const int cell[3] = {star / (side * side), star / side % side, star % side};
    for (int axis = 0; axis < 3; ++axis) position[3 * stars + axis] = (cell[axis] + 0.5) / side;
    mass[stars] = 1.0 / all_stars;
  }
}

// The solver's potential is the sum of m / r, whose gradient is the acceleration.
static void find_forces(roofbeam_fmm* solver) {
  roofbeam_check(roofbeam_fmm_set_points(solver, position, 3 * stars));
  roofbeam_check(roofbeam_fmm_solve(solver, mass, stars, potential, stars, acceleration, 3 * stars));
}

static void advance(double* values, const double* rates, double time) {
  for (int i = 0; i < 3 * stars; ++i) values[i] += time * rates[i];
}

typedef struct {
  double kinetic, potential;
} Energy;

static Energy energy(void) {
  double sums[2] = {0, 0};
  for (int i = 0; i < 3 * stars; ++i) sums[0] += mass[i / 3] * velocity[i] * velocity[i] / 2;
  for (int star = 0; star < stars; ++star) sums[1] -= mass[star] * potential[star] / 2;
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return (Energy){sums[0], sums[1]};
}

int main(int argc, char** argv) {
  int rank, ranks, threading;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  place_stars(rank, ranks);

  roofbeam_fmm* solver;
  roofbeam_check(roofbeam_fmm_create(&solver, MPI_COMM_WORLD, "tolerance=1e-6"));
  find_forces(solver);
  const Energy first = energy();
  for (int step = 0; step < steps; ++step) {
    advance(velocity, acceleration, dt / 2);
    advance(position, velocity, dt);
    find_forces(solver);
    advance(velocity, acceleration, dt / 2);
  }
  const Energy last = energy();
  roofbeam_fmm_destroy(solver);

  const double gained = last.kinetic, lost = first.potential - last.potential;
  if (rank == 0) printf("Kinetic energy gained: %.6f\nPotential energy lost: %.6f\n", gained, lost);
  MPI_Finalize();
  return 0.999 * lost < gained && gained < 1.001 * lost ? 0 : 1;
}
