#pragma once

// Poisson problems on the cell centres of a box, in one to three dimensions.

#include <span>
#include <vector>

#include "roofbeam/solver.hpp"

namespace roofbeam {

/// `shape` is the number of cells along each axis of the whole grid. Each rank holds one box of it, which may
/// be empty. Either all ranks name their boxes, which must tile the grid, or none does and the solver chooses
/// the boxes that need no further messages.
///
/// An array holds the values of this rank's box with the last axis contiguous, or the first if the option
/// `array_order` is `fortran`. If every rank gives the whole grid instead, every rank gets all of u.
class ROOFBEAM_PUBLIC PoissonSolver : public AnySolver {
 public:
  const std::vector<Index>& shape() const;
  const std::vector<Range>& box() const;
  /// The number of cells in that box.
  Index cells() const;

  /// f is left alone, unless u is the same array.
  void solve(std::span<const double> f, std::span<double> u);

 protected:
  using AnySolver::AnySolver;
};

/// Solves -Δu = f by FFT. It takes the options of roofbeam-fft.
class ROOFBEAM_PUBLIC PoissonFft : public PoissonSolver {
 public:
  PoissonFft(MPI_Comm comm, const std::vector<Index>& shape, const Options& options = {},
             const std::vector<Range>& box = {});
};

/// Solves -∇·(k∇u) = f by multigrid. It takes the options of roofbeam-mg.
class ROOFBEAM_PUBLIC PoissonMultigrid : public PoissonSolver {
 public:
  PoissonMultigrid(MPI_Comm comm, const std::vector<Index>& shape, const Options& options = {},
                   const std::vector<Range>& box = {});

  /// Copies k, which is positive. Call it as often as k changes. Until then, k is 1. A k that is refused
  /// leaves the last one in place.
  void set_coefficient(std::span<const double> k);

  using PoissonSolver::solve;
  /// Starts from `guess`, which may be the same array as u. A guess that is worse than none is dropped.
  void solve(std::span<const double> f, std::span<double> u, std::span<const double> guess);

  /// How many cycles the latest solve took.
  Index cycles() const;
  /// The 2-norm of the residual that it left, relative to that of f.
  double residual() const;
};

}  // namespace roofbeam
