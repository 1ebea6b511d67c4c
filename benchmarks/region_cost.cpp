// Prints, as JSON, the seconds that the measuring layer adds: for a region, and for a threaded one.

#include <fmt/format.h>

#include "common/app/program.hpp"
#include "common/measure/profiler.hpp"
#include "common/measure/statistics.hpp"

namespace roofbeam {
namespace {

template <class Step>
double seconds_for_each(Step step) {
  constexpr int calls = 20'000;
  std::vector<double> samples(31);
  for (double& sample : samples) {
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; ++call) step();
    sample = (MPI_Wtime() - start) / calls;
  }
  return median(samples);
}

void run() {
  Profiler profiler(omp_get_max_threads());
  const Region job(profiler, "job");
  // As in a solver, the region is one of several siblings.
  for (const char* name : {"forward_zy", "transpose_yx", "solve_x", "transpose_xy"})
    const Region sibling(profiler, name);
  const double plain = seconds_for_each([&] {
    const Region region(profiler, "backward_yz");
    profiler.count({.flops = 1});
  });
  // With the start and end of the OpenMP team, which the solver would pay without the layer too.
  const double threaded = seconds_for_each([&] {
    const Region region(profiler, "backward_yz");
    region.parallel([](Worker& worker) { worker.count({.flops = 1}); });
  });
  fmt::print("{{\"region\": {}, \"threaded_region\": {}}}\n", plain, threaded);
}

}  // namespace
}  // namespace roofbeam

int main(int argc, char** argv) {
  return roofbeam::run_program(
      {.usage = {"region-cost"}, .run = [](const auto&, const auto&) { roofbeam::run(); }}, argc, argv);
}
