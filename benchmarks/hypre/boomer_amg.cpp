#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include <numeric>

#include "benchmarks/hypre/solvers.hpp"

namespace roofbeam::hypre {
namespace {

using RowNumbers = std::vector<HYPRE_BigInt>;

HYPRE_ParCSRMatrix sparse_matrix(const Stencil& stencil, const RowNumbers& rows, MPI_Comm ranks) {
  std::vector<HYPRE_Int> lengths;
  RowNumbers columns;
  std::vector<double> values;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Shape cell = stencil.own_cell(i);
    lengths.push_back(1);
    columns.push_back(rows[i]);
    values.push_back(stencil.diagonal(cell));
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const int step = face % 2 * 2 - 1;
      if (stencil.is_at_wall(cell, axis, step)) continue;
      Shape next = cell;
      next[axis] += step;
      ++lengths.back();
      columns.push_back(to_int(stencil.number_of(next)));
      values.push_back(-stencil.coupling(cell, axis, step));
    }
  }
  HYPRE_IJMatrix matrix = nullptr;
  HYPRE_IJMatrixCreate(ranks, rows.front(), rows.back(), rows.front(), rows.back(), &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix, lengths.data());
  HYPRE_IJMatrixInitialize(matrix);
  HYPRE_IJMatrixSetValues(matrix, to_int(std::ssize(rows)), lengths.data(), rows.data(), columns.data(),
                          values.data());
  HYPRE_IJMatrixAssemble(matrix);
  void* object = nullptr;
  HYPRE_IJMatrixGetObject(matrix, &object);
  return static_cast<HYPRE_ParCSRMatrix>(object);
}

std::pair<HYPRE_IJVector, HYPRE_ParVector> vector_of(std::span<const double> values, const RowNumbers& rows,
                                                     MPI_Comm ranks) {
  HYPRE_IJVector vector = nullptr;
  HYPRE_IJVectorCreate(ranks, rows.front(), rows.back(), &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  HYPRE_IJVectorSetValues(vector, to_int(std::ssize(rows)), rows.data(), values.data());
  HYPRE_IJVectorAssemble(vector);
  void* object = nullptr;
  HYPRE_IJVectorGetObject(vector, &object);
  return {vector, static_cast<HYPRE_ParVector>(object)};
}

/// By default it has HMIS coarsening, extended+i interpolation, and Gauss-Seidel forward and then backward.
HYPRE_Solver make_boomer_amg(const BoomerSettings& settings, bool is_singular) {
  constexpr HYPRE_Int symmetric_gauss_seidel = 6;
  constexpr HYPRE_Int coarsest_level = 3;
  HYPRE_Solver amg = nullptr;
  HYPRE_BoomerAMGCreate(&amg);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetTol(amg, 0);
  HYPRE_BoomerAMGSetStrongThreshold(amg, settings.threshold);
  HYPRE_BoomerAMGSetAggNumLevels(amg, to_int(settings.aggressive_levels));
  HYPRE_BoomerAMGSetPMaxElmts(amg, to_int(settings.interpolation_points));
  HYPRE_BoomerAMGSetKeepTranspose(amg, 1);
  if (is_singular) HYPRE_BoomerAMGSetCycleRelaxType(amg, symmetric_gauss_seidel, coarsest_level);
  return amg;
}

}  // namespace

System with_boomer_amg(const BoomerSettings& settings, const Stencil& stencil, std::span<double> f,
                       MPI_Comm ranks) {
  RowNumbers rows(f.size());
  std::iota(rows.begin(), rows.end(), to_int(stencil.number_of(stencil.own_cell(0))));
  HYPRE_ParCSRMatrix matrix = sparse_matrix(stencil, rows, ranks);
  HYPRE_ParVector its_f = vector_of(f, rows, ranks).second;
  const auto its_u = vector_of(std::vector<double>(f.size()), rows, ranks);
  HYPRE_Solver pcg = nullptr;
  HYPRE_ParCSRPCGCreate(ranks, &pcg);
  HYPRE_ParCSRPCGSetMaxIter(pcg, most_iterations);
  HYPRE_ParCSRPCGSetTol(pcg, tolerance);
  HYPRE_ParCSRPCGSetTwoNorm(pcg, 1);
  HYPRE_ParCSRPCGSetPrecond(pcg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup,
                            make_boomer_amg(settings, stencil.problem.is_singular()));
  return {[=] { HYPRE_ParCSRPCGSetup(pcg, matrix, its_f, its_u.second); },
          [=] {
            HYPRE_ParCSRPCGSolve(pcg, matrix, its_f, its_u.second);
            HYPRE_Int iterations = 0;
            HYPRE_ParCSRPCGGetNumIterations(pcg, &iterations);
            return iterations;
          },
          [=](std::span<double> u) {
            HYPRE_IJVectorGetValues(its_u.first, to_int(std::ssize(rows)), rows.data(), u.data());
          }};
}

}  // namespace roofbeam::hypre
