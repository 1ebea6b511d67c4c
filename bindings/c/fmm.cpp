#include "roofbeam/fmm.hpp"

#include "bindings/c/calls.hpp"

using namespace roofbeam;

struct roofbeam_fmm : c::Handle<Fmm> {};

ROOFBEAM_SHARED_CALLS(fmm)

int roofbeam_fmm_create(roofbeam_fmm** solver, MPI_Comm comm, const char* options) {
  return c::create(solver, {}, [&] { return Fmm(comm, options); });
}

int roofbeam_fmm_create_f(roofbeam_fmm** solver, const MPI_Fint* comm, const char* options) {
  return c::create(solver, {}, [&] { return Fmm(c::communicator_of(comm), options); });
}

int roofbeam_fmm_set_points(roofbeam_fmm* solver, const double* points, int64_t points_length) {
  return c::collective(solver, {{"points", points, points_length}},
                       [&](Fmm& fmm) { fmm.set_points(std::span(points, points_length)); });
}

int roofbeam_fmm_set_sources_and_targets(roofbeam_fmm* solver, const double* sources, int64_t sources_length,
                                         const double* targets, int64_t targets_length) {
  const c::Pointers arrays{{"sources", sources, sources_length}, {"targets", targets, targets_length}};
  return c::collective(solver, arrays, [&](Fmm& fmm) {
    fmm.set_points(std::span(sources, sources_length), std::span(targets, targets_length));
  });
}

int roofbeam_fmm_solve(roofbeam_fmm* solver, const double* charges, int64_t charges_length, double* potential,
                       int64_t potential_length, double* gradient, int64_t gradient_length) {
  const c::Pointers arrays{{"charges", charges, charges_length},
                           {"potential", potential, potential_length},
                           {"gradient", gradient, gradient_length}};
  return c::collective(solver, arrays, [&](Fmm& fmm) {
    fmm.solve(std::span(charges, charges_length), std::span(potential, potential_length),
              std::span(gradient, gradient_length));
  });
}

int roofbeam_fmm_sources(const roofbeam_fmm* solver, int64_t* sources) {
  return c::answer(solver, sources, &Fmm::sources);
}

int roofbeam_fmm_targets(const roofbeam_fmm* solver, int64_t* targets) {
  return c::answer(solver, targets, &Fmm::targets);
}

int roofbeam_fmm_check_seconds(const roofbeam_fmm* solver, double* seconds) {
  return c::answer(solver, seconds, &Fmm::check_seconds);
}
