#pragma once

// Each kernel takes some rows of one plane, for one thread. It works on whole rows, ghosts included.

#include "common/simd/instruction_set.hpp"
#include "miniapps/mg/stencil.hpp"
#include "miniapps/mg/weights.hpp"

namespace roofbeam::mg {

struct Rows {
  Index x = 0;
  Range y;
};

/// A u = f on one level. All fields of a level have one layout.
struct Equation {
  const Stencil& stencil;
  const Field& u;
  const Field& f;
};

/// Between a level and the image of the next.
struct GridTransfer {
  GridTransfer(Weights along_axes, const Layout& result)
      : weights(std::move(along_axes)), z_taps(tap_rows(weights[2], result)) {}

  Weights weights;
  TapRows z_taps;
};

/// One thread's working space.
struct Scratch {
  /// Whole vectors reach this far past both ends of a row. What they find there has no weight.
  static constexpr Index slack = 4 * cache_line_doubles;
  static constexpr Index size_for(Index row_pitch) { return row_pitch + 2 * slack; }
  double* data = nullptr;
};

struct Kernels {
  /// Relaxes the cells whose indices sum to an even (0) or odd (1) number. With each row it prefetches half a
  /// row's worth of `upcoming`, if that is set, from the row's own offset.
  void (*sweep)(const Equation&, int colour, const double* upcoming, Rows);
  /// to = u + weight (f - A u) / diagonal
  void (*jacobi)(const Equation&, double weight, const Field& to, Rows);
  /// to = f - A u
  void (*residual)(const Equation&, const Field& to, Rows);
  /// The sum of squares of f - A u over the rank's own cells.
  double (*residual_squares)(const Equation&, Rows);
  /// to = A u. Returns the sum of u A u over the rank's own cells.
  double (*apply)(const Stencil&, const Field& u, const Field& to, Rows);

  /// The rows are those of `coarse`.
  void (*restrict_residual)(const Equation&, const GridTransfer&, const Field& coarse, Rows, Scratch);
  void (*restrict_field)(const Field& fine, const GridTransfer&, const Field& coarse, Rows, Scratch);
  /// Adds the interpolant to `fine`, or without `keep` overwrites it.
  void (*interpolate)(const Field& coarse, const GridTransfer&, bool keep, const Field& fine, Rows, Scratch);

  /// y = a x + b y
  void (*combine)(double a, const Field& x, double b, const Field& y, Rows);
  /// The sum of x y over the rank's own cells.
  double (*dot)(const Stencil&, const Field& x, const Field& y, Rows);
};

/// For a constant coefficient, and for a variable one.
struct KernelSets {
  Kernels constant;
  Kernels variable;
};

KernelSets kernels(InstructionSet set);

}  // namespace roofbeam::mg
