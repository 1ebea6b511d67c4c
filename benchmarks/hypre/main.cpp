// A problem of roofbeam-mg between walls, solved by hypre. Prints the time of its set-up and solve, without
// that of assembling the matrix, and the error of its answer, as JSON.

#include <HYPRE_utilities.h>
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "benchmarks/hypre/solvers.hpp"
#include "common/app/program.hpp"
#include "common/base/text.hpp"
#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "common/poisson/field_options.hpp"

namespace roofbeam::hypre {
namespace {

struct Settings {
  poisson::FieldOptions field{poisson::Boundary::dirichlet};
  std::string coefficient;
  std::string solution;
  bool uses_boomer_amg = false;
  PfmgSettings pfmg;
  BoomerSettings boomer;

  std::vector<Option> options() {
    return joined(
        {field.options(),
         {file_option("coefficient", "k, as a .npy array", coefficient),
          file_option("solution", "The u to expect, unless the problem is built in", solution),
          {"pcg", "", "Use PFMG as the preconditioner of PCG", [&](const std::string&) { pfmg.pcg = true; }},
          {"relaxation", "N", "PFMG's kind of smoother", integer_into(pfmg.relaxation, 0, 3)},
          {"sweeps", "N", "Before and after PFMG's coarse correction", integer_into(pfmg.sweeps, 1, 4)},
          {"skip", "0|1", "PFMG skips smoothing on some levels", integer_into(pfmg.skip, 0, 1)},
          {"galerkin", "0|1", "PFMG has Galerkin coarse operators, instead of 7-point ones",
           integer_into(pfmg.galerkin, 0, 1)},
          {"amg", "", "Use PCG with BoomerAMG instead", [&](const std::string&) { uses_boomer_amg = true; }},
          {"threshold", "T", "For BoomerAMG's strong links", real_into(boomer.threshold, 0.0, 1.0)},
          {"aggressive", "N", "BoomerAMG's levels of aggressive coarsening",
           integer_into(boomer.aggressive_levels, 0, 4)},
          {"points", "N", "That BoomerAMG interpolates from",
           integer_into(boomer.interpolation_points, 1, 20)}}});
  }
};

std::vector<double> read_box(const std::string& path, const Box& box, const Communicator& world) {
  std::vector<double> values(volume(box));
  read_field(world, path, read_npy_header(path), box, values);
  return values;
}

Stencil stencil_of(const Settings& settings, const Communicator& world) {
  const poisson::Problem& problem = settings.field.problem();
  const Shape cells = problem.shape();
  if (problem.has(poisson::Boundary::periodic) || cells[0] < world.size())
    throw InputError("this peer needs walls on all three axes, and a plane for each rank");
  const Box box{share(cells[0], world.size(), world.rank()), Range{0, cells[1]}, Range{0, cells[2]}};
  const Box wider{Range{std::max<Index>(0, box[0].begin - 1), std::min(cells[0], box[0].end + 1)}, box[1],
                  box[2]};
  return {problem, box, wider[0],
          settings.coefficient.empty() ? std::vector<double>(volume(wider), 1)
                                       : read_box(settings.coefficient, wider, world)};
}

void centre_if_singular(std::span<double> field, const poisson::Problem& problem, const Communicator& world) {
  if (!problem.is_singular()) return;
  const double sum = world.reduced(std::reduce(field.begin(), field.end()), Reduction::sum);
  for (double& value : field) value -= sum / real(volume(problem.shape()));
}

/// The largest, relative to the largest value expected.
double difference(std::span<const double> u, std::span<const double> expected, const Communicator& world) {
  double worst = 0;
  double largest = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    worst = std::max(worst, std::isfinite(u[i]) ? std::abs(u[i] - expected[i]) : 1e300);
    largest = std::max(largest, std::abs(expected[i]));
  }
  return std::min(1.0, world.reduced(worst, Reduction::max) / world.reduced(largest, Reduction::max));
}

void run(Settings& settings, const Communicator& world) {
  HYPRE_Init();
  if (!settings.coefficient.empty()) settings.field.add_field(settings.coefficient);
  settings.field.resolve();
  const Stencil stencil = stencil_of(settings, world);
  const poisson::BuiltInProblem exact(settings.field.example(), stencil.problem, poisson::Operator::fd2,
                                      stencil.box);
  std::vector<double> field(volume(stencil.box));
  if (settings.field.rhs().empty()) {
    exact.fill(field);
  } else {
    field = read_box(settings.field.rhs(), stencil.box, world);
  }
  centre_if_singular(field, stencil.problem, world);
  const System system = settings.uses_boomer_amg
                            ? with_boomer_amg(settings.boomer, stencil, field, world.handle())
                            : with_pfmg(settings.pfmg, stencil, field, world.handle());

  world.barrier();
  const double start = MPI_Wtime();
  system.set_up();
  const int iterations = system.solve();
  const double seconds = world.reduced(MPI_Wtime() - start, Reduction::max);

  system.copy_solution(field);
  centre_if_singular(field, stencil.problem, world);
  const double error = settings.solution.empty()
                           ? exact.error(world, field)
                           : difference(field, read_box(settings.solution, stencil.box, world), world);
  if (world.is_root())
    fmt::print("{{\"seconds\": {}, \"iterations\": {}, \"error\": {}}}\n", seconds, iterations, error);
}

}  // namespace
}  // namespace roofbeam::hypre

int main(int argc, char** argv) {
  using namespace roofbeam;
  hypre::Settings settings;
  return run_program(
      {.usage = {"hypre-peer", "Solves a Poisson problem between walls with hypre.", settings.options()},
       .run = [&](const CommandLine&, const Communicator& world) { hypre::run(settings, world); }},
      argc, argv);
}
