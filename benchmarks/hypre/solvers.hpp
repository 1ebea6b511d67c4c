#pragma once

#include <functional>
#include <span>
#include <vector>

#include "common/parallel/communicator.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam::hypre {

inline constexpr double tolerance = 1e-10;
inline constexpr int most_iterations = 300;

/// The matrix of roofbeam-mg between walls, on this rank's slab of whole planes.
struct Stencil {
  poisson::Problem problem;
  Box box;
  Range planes;  ///< Those of the slab, and one more on either side.
  std::vector<double> k;

  bool is_at_wall(const Shape& cell, int axis, int step) const {
    return cell[axis] + step < 0 || cell[axis] + step == problem.axes[axis].cells;
  }
  /// Between a cell and the next along an axis, or its wall.
  double coupling(Shape cell, int axis, int step) const {
    const poisson::Axis& along = problem.axes[axis];
    const double own = k[number_of(cell) - number_of({planes.begin, 0, 0})];
    const double scale = 2 / (along.spacing() * along.spacing());
    if (is_at_wall(cell, axis, step)) return along.boundary == poisson::Boundary::dirichlet ? scale * own : 0;
    cell[axis] += step;
    const double next = k[number_of(cell) - number_of({planes.begin, 0, 0})];
    return scale * own * next / (own + next);
  }
  double diagonal(const Shape& cell) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += coupling(cell, axis, -1) + coupling(cell, axis, 1);
    return sum;
  }
  Index number_of(const Shape& cell) const {
    return (cell[0] * box[1].size() + cell[1]) * box[2].size() + cell[2];
  }
  Shape own_cell(Index i) const {
    return {box[0].begin + i / box[2].size() / box[1].size(), i / box[2].size() % box[1].size(),
            i % box[2].size()};
  }
};

/// The matrix and f are already in hypre's own format.
struct System {
  std::function<void()> set_up;
  std::function<int()> solve;  ///< Returns its iterations.
  std::function<void(std::span<double>)> copy_solution;
};

struct PfmgSettings {
  bool pcg = false;
  Index relaxation = 2;  ///< 1 is weighted Jacobi, 2 symmetric red-black, 3 plain red-black.
  Index sweeps = 1;
  Index skip = 1;
  Index galerkin = 0;
};

struct BoomerSettings {
  double threshold = 0.25;
  Index aggressive_levels = 0;
  Index interpolation_points = 4;
};

System with_pfmg(const PfmgSettings& settings, const Stencil& stencil, std::span<double> f, MPI_Comm ranks);
/// As the preconditioner of PCG.
System with_boomer_amg(const BoomerSettings& settings, const Stencil& stencil, std::span<double> f,
                       MPI_Comm ranks);

}  // namespace roofbeam::hypre
