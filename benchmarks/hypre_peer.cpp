// The Dirichlet problem of roofbeam-mg through hypre's structured interface, by PFMG alone or as the
// preconditioner of PCG. Prints the median time of the solve, without its set-up, as JSON.

#include <HYPRE_struct_ls.h>
#include <fmt/format.h>

#include <array>

#include "common/app/program.hpp"
#include "common/base/text.hpp"
#include "common/io/npy_field.hpp"
#include "common/measure/statistics.hpp"
#include "common/poisson/built_in.hpp"

namespace roofbeam {
namespace {

constexpr double tolerance = 1e-10;

struct Settings {
  Index size = 256;
  Index repeat = 1;
  bool pcg = false;
  Index relaxation =
      2;  ///< PFMG's numbering: 1 is weighted Jacobi, 2 symmetric red-black, 3 plain red-black.
  Index sweeps = 1;
  Index skip = 1;
  Index galerkin = 0;
  std::string coefficient;
  std::string solution;
};

/// hypre's first axis is the contiguous one.
struct System {
  std::array<HYPRE_Int, 3> lower{};
  std::array<HYPRE_Int, 3> upper{};
  HYPRE_StructGrid grid = nullptr;
  HYPRE_StructMatrix matrix = nullptr;
  HYPRE_StructVector f = nullptr;
  HYPRE_StructVector u = nullptr;
};

/// Between a cell and the next along an axis, or its wall.
class Couplings {
 public:
  Couplings(const Settings& settings, const Box& box, const Communicator& world)
      : n_(settings.size),
        planes_{std::max<Index>(0, box[0].begin - 1), std::min(n_, box[0].end + 1)},
        k_(planes_.size() * n_ * n_, 1) {
    if (const std::string& path = settings.coefficient; !path.empty())
      read_field(world, path, read_npy_header(path), {planes_, box[1], box[2]}, k_);
  }

  double towards(Shape cell, int axis, int step) const {
    const double own = at(cell);
    cell[axis] += step;
    const bool is_wall = cell[axis] < 0 || cell[axis] == n_;
    return 2 * static_cast<double>(n_ * n_) * (is_wall ? own : own * at(cell) / (own + at(cell)));
  }

 private:
  double at(const Shape& cell) const { return k_[((cell[0] - planes_.begin) * n_ + cell[1]) * n_ + cell[2]]; }

  Index n_;
  Range planes_;
  std::vector<double> k_;
};

/// The matrix is symmetric, so hypre stores only the diagonal and the three lower neighbours.
void assemble_matrix(System& system, const Box& box, const Couplings& couplings, MPI_Comm communicator) {
  HYPRE_StructStencil stencil = nullptr;
  HYPRE_StructStencilCreate(3, 4, &stencil);
  std::array<std::array<HYPRE_Int, 3>, 4> offsets{{{0, 0, 0}, {0, 0, -1}, {0, -1, 0}, {-1, 0, 0}}};
  for (int entry = 0; entry < 4; ++entry)
    HYPRE_StructStencilSetElement(stencil, entry, offsets[entry].data());
  HYPRE_StructMatrixCreate(communicator, system.grid, stencil, &system.matrix);
  HYPRE_StructMatrixSetSymmetric(system.matrix, 1);
  HYPRE_StructMatrixInitialize(system.matrix);
  const Index n = box[2].size();
  std::vector<double> values(volume(box));
  for (HYPRE_Int entry = 0; entry < 4; ++entry) {
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Shape cell{box[0].begin + i / n / n, i / n % n, i % n};
      values[i] = entry == 0 || cell[entry - 1] == 0 ? 0 : -couplings.towards(cell, entry - 1, -1);
      for (int axis = 0; entry == 0 && axis < 3; ++axis)
        values[i] += couplings.towards(cell, axis, -1) + couplings.towards(cell, axis, 1);
    }
    HYPRE_StructMatrixSetBoxValues(system.matrix, system.lower.data(), system.upper.data(), 1, &entry,
                                   values.data());
  }
  HYPRE_StructMatrixAssemble(system.matrix);
}

System assemble(const Box& box, const Couplings& couplings, std::vector<double>& f, MPI_Comm communicator) {
  const Index n = box[2].size();
  System system{{0, 0, to_int(box[0].begin)}, {to_int(n - 1), to_int(n - 1), to_int(box[0].end - 1)}};
  HYPRE_StructGridCreate(communicator, 3, &system.grid);
  HYPRE_StructGridSetExtents(system.grid, system.lower.data(), system.upper.data());
  HYPRE_StructGridAssemble(system.grid);
  assemble_matrix(system, box, couplings, communicator);
  for (HYPRE_StructVector* vector : {&system.f, &system.u}) {
    HYPRE_StructVectorCreate(communicator, system.grid, vector);
    HYPRE_StructVectorInitialize(*vector);
    HYPRE_StructVectorSetBoxValues(*vector, system.lower.data(), system.upper.data(), f.data());
    HYPRE_StructVectorAssemble(*vector);
  }
  return system;
}

/// Returns a function that solves.
std::function<void()> set_up(const Settings& settings, const System& system, MPI_Comm communicator) {
  constexpr int most_iterations = 200;
  HYPRE_StructSolver pfmg = nullptr;
  HYPRE_StructPFMGCreate(communicator, &pfmg);
  HYPRE_StructPFMGSetMaxIter(pfmg, settings.pcg ? 1 : most_iterations);
  HYPRE_StructPFMGSetTol(pfmg, settings.pcg ? 0 : tolerance);
  HYPRE_StructPFMGSetZeroGuess(pfmg);
  HYPRE_StructPFMGSetRAPType(pfmg, settings.galerkin == 1 ? 0 : 1);
  HYPRE_StructPFMGSetRelaxType(pfmg, to_int(settings.relaxation));
  HYPRE_StructPFMGSetNumPreRelax(pfmg, to_int(settings.sweeps));
  HYPRE_StructPFMGSetNumPostRelax(pfmg, to_int(settings.sweeps));
  HYPRE_StructPFMGSetSkipRelax(pfmg, to_int(settings.skip));
  if (!settings.pcg) {
    HYPRE_StructPFMGSetup(pfmg, system.matrix, system.f, system.u);
    return [=] { HYPRE_StructPFMGSolve(pfmg, system.matrix, system.f, system.u); };
  }
  HYPRE_StructSolver pcg = nullptr;
  HYPRE_StructPCGCreate(communicator, &pcg);
  HYPRE_StructPCGSetMaxIter(pcg, most_iterations);
  HYPRE_StructPCGSetTol(pcg, tolerance);
  HYPRE_StructPCGSetTwoNorm(pcg, 1);
  HYPRE_StructPCGSetPrecond(pcg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
  HYPRE_StructPCGSetup(pcg, system.matrix, system.f, system.u);
  return [=] { HYPRE_StructPCGSolve(pcg, system.matrix, system.f, system.u); };
}

/// The largest, relative to the file's largest value.
double difference_from(const std::string& path, const Box& box, std::span<const double> u,
                       const Communicator& world) {
  std::vector<double> expected(u.size());
  read_field(world, path, read_npy_header(path), box, expected);
  double difference = 0;
  double largest = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    difference = std::max(difference, std::isfinite(u[i]) ? std::abs(u[i] - expected[i]) : HUGE_VAL);
    largest = std::max(largest, std::abs(expected[i]));
  }
  return world.reduced(difference, Reduction::max) / world.reduced(largest, Reduction::max);
}

void run(const Settings& settings, const Communicator& world) {
  HYPRE_Init();
  const Index n = settings.size;
  const poisson::Axis axis{n, 1, poisson::Boundary::dirichlet};
  const Box box{share(n, world.size(), world.rank()), Range{0, n}, Range{0, n}};
  const poisson::BuiltInProblem exact(poisson::Example::modes, {{axis, axis, axis}}, poisson::Operator::fd2,
                                      box);
  std::vector<double> field(volume(box));
  exact.fill(field);
  System system = assemble(box, Couplings(settings, box, world), field, world.handle());
  const auto solve = set_up(settings, system, world.handle());

  std::vector<double> samples(settings.repeat);
  for (double& sample : samples) {
    HYPRE_StructVectorSetConstantValues(system.u, 0);
    world.barrier();
    const double start = MPI_Wtime();
    solve();
    sample = world.reduced(MPI_Wtime() - start, Reduction::max);
  }
  HYPRE_StructVectorGetBoxValues(system.u, system.lower.data(), system.upper.data(), field.data());
  const double error = settings.solution.empty() ? exact.error(world, field)
                                                 : difference_from(settings.solution, box, field, world);
  if (error > 1e-8) throw RunError(fmt::format("the error is {}", error));
  if (world.is_root()) fmt::print("{{\"seconds\": {}}}\n", median(samples));
}

}  // namespace
}  // namespace roofbeam

int main(int argc, char** argv) {
  using namespace roofbeam;
  Settings settings;
  const std::vector<Option> options{
      {"size", "N", "Cells along each axis", integer_into(settings.size, 2, 1024)},
      {"repeat", "N", "Timed solves", integer_into(settings.repeat, 1, 100)},
      file_option("coefficient", "k, as a .npy array", settings.coefficient),
      file_option("solution", "The u to expect with it", settings.solution),
      {"pcg", "", "Use PFMG as the preconditioner of PCG", [&](const std::string&) { settings.pcg = true; }},
      {"relaxation", "N", "PFMG's kind of smoother", integer_into(settings.relaxation, 0, 3)},
      {"sweeps", "N", "Before and after the coarse correction", integer_into(settings.sweeps, 1, 4)},
      {"skip", "0|1", "Skip smoothing on some levels", integer_into(settings.skip, 0, 1)},
      {"galerkin", "0|1", "Galerkin coarse operators, instead of 7-point ones",
       integer_into(settings.galerkin, 0, 1)}};
  return run_program({.usage = {"hypre-peer", "Solves a Dirichlet Poisson problem with hypre.", options},
                      .run = [&](const CommandLine&, const Communicator& world) { run(settings, world); }},
                     argc, argv);
}
