#include "roofbeam/poisson.hpp"

#include "bindings/c/calls.hpp"

using namespace roofbeam;

struct roofbeam_fft : c::Handle<PoissonFft> {};
struct roofbeam_mg : c::Handle<PoissonMultigrid> {};

namespace {

template <class Made>
int create_poisson(Made** solver, const std::function<MPI_Comm()>& comm, const Index* shape, Index axes,
                   const char* options, const roofbeam_range* box, Index box_axes) {
  return c::create(solver, {{"the shape", shape, axes}, {"the box", box, box_axes}}, [&] {
    std::vector<Index> sides;
    if (shape != nullptr && axes > 0) sides.assign(shape, shape + axes);
    std::vector<Range> ranges;
    for (Index axis = 0; box != nullptr && axis < box_axes; ++axis)
      ranges.push_back({box[axis].begin, box[axis].end});
    return decltype(Made::solver)(comm(), sides, options, ranges);
  });
}

roofbeam_box box_in_c(const PoissonSolver& solver) {
  roofbeam_box box{.axes = std::ssize(solver.shape()), .cells = solver.cells()};
  for (Index axis = 0; axis < box.axes; ++axis) {
    box.shape[axis] = solver.shape()[axis];
    box.along[axis] = {solver.box()[axis].begin, solver.box()[axis].end};
  }
  return box;
}

template <class Solver>
int solve_poisson(c::Handle<Solver>* solver, const double* f, Index f_length, double* u, Index u_length) {
  return c::collective(solver, {{"f", f, f_length}, {"u", u, u_length}}, [&](PoissonSolver& poisson) {
    poisson.solve(std::span(f, f_length), std::span(u, u_length));
  });
}

}  // namespace

ROOFBEAM_SHARED_CALLS(fft)

int roofbeam_fft_create(roofbeam_fft** solver, MPI_Comm comm, const int64_t* shape, int64_t axes,
                        const char* options, const roofbeam_range* box, int64_t box_axes) {
  return create_poisson(solver, [&] { return comm; }, shape, axes, options, box, box_axes);
}

int roofbeam_fft_create_f(roofbeam_fft** solver, const MPI_Fint* comm, const int64_t* shape, int64_t axes,
                          const char* options, const roofbeam_range* box, int64_t box_axes) {
  return create_poisson(
      solver, [&] { return c::communicator_of(comm); }, shape, axes, options, box, box_axes);
}

int roofbeam_fft_box(const roofbeam_fft* solver, roofbeam_box* box) {
  return c::answer(solver, box, box_in_c);
}

int roofbeam_fft_solve(roofbeam_fft* solver, const double* f, int64_t f_length, double* u, int64_t u_length) {
  return solve_poisson(solver, f, f_length, u, u_length);
}

ROOFBEAM_SHARED_CALLS(mg)

int roofbeam_mg_create(roofbeam_mg** solver, MPI_Comm comm, const int64_t* shape, int64_t axes,
                       const char* options, const roofbeam_range* box, int64_t box_axes) {
  return create_poisson(solver, [&] { return comm; }, shape, axes, options, box, box_axes);
}

int roofbeam_mg_create_f(roofbeam_mg** solver, const MPI_Fint* comm, const int64_t* shape, int64_t axes,
                         const char* options, const roofbeam_range* box, int64_t box_axes) {
  return create_poisson(
      solver, [&] { return c::communicator_of(comm); }, shape, axes, options, box, box_axes);
}

int roofbeam_mg_box(const roofbeam_mg* solver, roofbeam_box* box) { return c::answer(solver, box, box_in_c); }

int roofbeam_mg_set_coefficient(roofbeam_mg* solver, const double* k, int64_t k_length) {
  return c::collective(solver, {{"k", k, k_length}}, [&](PoissonMultigrid& multigrid) {
    multigrid.set_coefficient(std::span(k, k_length));
  });
}

int roofbeam_mg_solve(roofbeam_mg* solver, const double* f, int64_t f_length, double* u, int64_t u_length) {
  return solve_poisson(solver, f, f_length, u, u_length);
}

int roofbeam_mg_solve_from(roofbeam_mg* solver, const double* f, int64_t f_length, double* u,
                           int64_t u_length, const double* guess, int64_t guess_length) {
  const c::Pointers arrays{{"f", f, f_length}, {"u", u, u_length}, {"the guess", guess, guess_length}};
  return c::collective(solver, arrays, [&](PoissonMultigrid& multigrid) {
    multigrid.solve(std::span(f, f_length), std::span(u, u_length), std::span(guess, guess_length));
  });
}

int roofbeam_mg_cycles(const roofbeam_mg* solver, int64_t* cycles) {
  return c::answer(solver, cycles, &PoissonMultigrid::cycles);
}

int roofbeam_mg_residual(const roofbeam_mg* solver, double* residual) {
  return c::answer(solver, residual, &PoissonMultigrid::residual);
}
