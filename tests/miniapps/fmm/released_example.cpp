// The example in the manual of version 0.1.0, word for word. Programs like it must keep compiling.

#include "miniapps/fmm/solver.hpp"

using namespace roofbeam;

void two_fields(MPI_Comm comm, const double* xyz, const double* q1, const double* q2, Index mine, Index all) {
  const Communicator world(comm);
  Profiler profiler(omp_get_max_threads());
  const fmm::Settings settings({.tolerance = 1e-9}, all, /*is_mutual=*/true);
  fmm::Solver solver(settings, world, profiler, fmm::kernels(supported_instruction_sets().back()));
  solver.build({xyz, mine, 3});
  std::vector<double> first(4 * mine), second(4 * mine);  // NOLINT(readability-isolate-declaration)
  solver.evaluate({q1, mine}, first);
  solver.evaluate({q2, mine}, second);
}
