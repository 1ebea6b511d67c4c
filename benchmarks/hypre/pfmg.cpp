#include <HYPRE_struct_ls.h>

#include <array>

#include "benchmarks/hypre/solvers.hpp"

namespace roofbeam::hypre {
namespace {

/// hypre's first axis is the contiguous one.
struct StructuredSystem {
  std::array<HYPRE_Int, 3> lower{};
  std::array<HYPRE_Int, 3> upper{};
  HYPRE_StructGrid grid = nullptr;
  HYPRE_StructMatrix matrix = nullptr;
  HYPRE_StructVector f = nullptr;
  HYPRE_StructVector u = nullptr;
};

/// The matrix is symmetric, so hypre stores only the diagonal and the three lower neighbours.
void assemble_matrix(StructuredSystem& system, const Stencil& stencil, MPI_Comm ranks) {
  HYPRE_StructStencil entries = nullptr;
  HYPRE_StructStencilCreate(3, 4, &entries);
  std::array<std::array<HYPRE_Int, 3>, 4> offsets{{{0, 0, 0}, {0, 0, -1}, {0, -1, 0}, {-1, 0, 0}}};
  for (int entry = 0; entry < 4; ++entry)
    HYPRE_StructStencilSetElement(entries, entry, offsets[entry].data());
  HYPRE_StructMatrixCreate(ranks, system.grid, entries, &system.matrix);
  HYPRE_StructMatrixSetSymmetric(system.matrix, 1);
  HYPRE_StructMatrixInitialize(system.matrix);
  std::vector<double> values(volume(stencil.box));
  for (HYPRE_Int entry = 0; entry < 4; ++entry) {
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Shape cell = stencil.own_cell(i);
      if (entry == 0) {
        values[i] = stencil.diagonal(cell);
      } else {
        values[i] = cell[entry - 1] == 0 ? 0 : -stencil.coupling(cell, entry - 1, -1);
      }
    }
    HYPRE_StructMatrixSetBoxValues(system.matrix, system.lower.data(), system.upper.data(), 1, &entry,
                                   values.data());
  }
  HYPRE_StructMatrixAssemble(system.matrix);
}

StructuredSystem assemble(const Stencil& stencil, std::span<double> f, MPI_Comm ranks) {
  const Box& box = stencil.box;
  StructuredSystem system{{0, 0, to_int(box[0].begin)},
                          {to_int(box[2].end - 1), to_int(box[1].end - 1), to_int(box[0].end - 1)}};
  HYPRE_StructGridCreate(ranks, 3, &system.grid);
  HYPRE_StructGridSetExtents(system.grid, system.lower.data(), system.upper.data());
  HYPRE_StructGridAssemble(system.grid);
  assemble_matrix(system, stencil, ranks);
  for (HYPRE_StructVector* vector : {&system.f, &system.u}) {
    HYPRE_StructVectorCreate(ranks, system.grid, vector);
    HYPRE_StructVectorInitialize(*vector);
    HYPRE_StructVectorSetBoxValues(*vector, system.lower.data(), system.upper.data(), f.data());
    HYPRE_StructVectorAssemble(*vector);
  }
  HYPRE_StructVectorSetConstantValues(system.u, 0);
  return system;
}

HYPRE_StructSolver make_pfmg(const PfmgSettings& settings, MPI_Comm ranks) {
  HYPRE_StructSolver pfmg = nullptr;
  HYPRE_StructPFMGCreate(ranks, &pfmg);
  HYPRE_StructPFMGSetMaxIter(pfmg, settings.pcg ? 1 : most_iterations);
  HYPRE_StructPFMGSetTol(pfmg, settings.pcg ? 0 : tolerance);
  HYPRE_StructPFMGSetZeroGuess(pfmg);
  HYPRE_StructPFMGSetRAPType(pfmg, settings.galerkin == 1 ? 0 : 1);
  HYPRE_StructPFMGSetRelaxType(pfmg, to_int(settings.relaxation));
  HYPRE_StructPFMGSetNumPreRelax(pfmg, to_int(settings.sweeps));
  HYPRE_StructPFMGSetNumPostRelax(pfmg, to_int(settings.sweeps));
  HYPRE_StructPFMGSetSkipRelax(pfmg, to_int(settings.skip));
  return pfmg;
}

}  // namespace

System with_pfmg(const PfmgSettings& settings, const Stencil& stencil, std::span<double> f, MPI_Comm ranks) {
  StructuredSystem its = assemble(stencil, f, ranks);
  HYPRE_StructSolver solver = make_pfmg(settings, ranks);
  const bool is_pcg = settings.pcg;
  if (is_pcg) {
    HYPRE_StructSolver pfmg = solver;
    HYPRE_StructPCGCreate(ranks, &solver);
    HYPRE_StructPCGSetMaxIter(solver, most_iterations);
    HYPRE_StructPCGSetTol(solver, tolerance);
    HYPRE_StructPCGSetTwoNorm(solver, 1);
    HYPRE_StructPCGSetPrecond(solver, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
  }
  return {[=] { (is_pcg ? HYPRE_StructPCGSetup : HYPRE_StructPFMGSetup)(solver, its.matrix, its.f, its.u); },
          [=] {
            (is_pcg ? HYPRE_StructPCGSolve : HYPRE_StructPFMGSolve)(solver, its.matrix, its.f, its.u);
            HYPRE_Int iterations = 0;
            (is_pcg ? HYPRE_StructPCGGetNumIterations : HYPRE_StructPFMGGetNumIterations)(solver,
                                                                                          &iterations);
            return iterations;
          },
          [=](std::span<double> u) mutable {
            HYPRE_StructVectorGetBoxValues(its.u, its.lower.data(), its.upper.data(), u.data());
          }};
}

}  // namespace roofbeam::hypre
