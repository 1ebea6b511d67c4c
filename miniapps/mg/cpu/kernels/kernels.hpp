#pragma once

// Each kernel takes some rows of one plane, for one thread. It works on whole rows, ghosts included.

#include <tuple>

#include "common/simd/instruction_set.hpp"
#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

struct Rows {
  Index x = 0;
  Range y;
};

/// A u = f on one level. All fields of a level have one layout.
struct Equation {
  const Stencil& stencil;
  const GridField& u;
  const GridField& f;
};

/// Between a level and the image of the next.
struct GridTransfer {
  Weights weights;
  std::array<Array, 3> z_taps;  ///< Each tap along z in a row of its own, laid out as the result.
};

/// One thread's working space.
struct Scratch {
  /// Whole vectors reach this far past both ends of a row. What they find there has no weight.
  static constexpr Index slack = 8 * cache_line_doubles;
  static constexpr Index size_for(Index row_pitch) { return row_pitch + 2 * slack; }

  template <class Real>
  Real* row() const {
    return std::get<Real*>(starts) + slack;
  }

  /// Apart, since half of a double may read as a NaN.
  std::tuple<double*, float*> starts;
};

/// For the fields of one precision.
struct CycleKernels {
  /// Relaxes the cells whose indices sum to an even (0) or odd (1) number. With each row it prefetches half a
  /// row's worth of `upcoming`, if that is set, from the row's own offset.
  void (*sweep)(const Equation&, int colour, const void* upcoming, Rows);
  /// to = f - A u
  void (*residual)(const Equation&, const GridField& to, Rows);
  /// The sum of squares of f - A u over the rank's own cells.
  double (*residual_squares)(const Equation&, Rows);

  /// The rows are those of `coarse`.
  void (*restrict_residual)(const Equation&, const GridTransfer&, const GridField& coarse, Rows, Scratch);
  void (*restrict_field)(const GridField& fine, const GridTransfer&, const GridField& coarse, Rows, Scratch);
  /// Adds the interpolant to `fine`, or without `keep` overwrites it.
  void (*interpolate)(const GridField& coarse, const GridTransfer&, bool keep, const GridField& fine, Rows,
                      Scratch);
};

/// For fields in double.
struct Kernels : CycleKernels {
  /// to = u + weight (f - A u) / diagonal
  void (*jacobi)(const Equation&, double weight, const GridField& to, Rows);
  /// to = A u. Returns the sum of u A u over the rank's own cells.
  double (*apply)(const Stencil&, const GridField& u, const GridField& to, Rows);

  void (*narrow)(const step::Narrow&, Rows);
  /// Returns the sum of squares.
  double (*narrow_residual)(const Stencil&, const step::NarrowResidual&, Rows);
  void (*widen)(const step::Widen&, Rows);

  /// y = a x + b y
  void (*combine)(double a, const GridField& x, double b, const GridField& y, Rows);
  /// The sum of x y over the rank's own cells.
  double (*dot)(const Stencil&, const GridField& x, const GridField& y, Rows);
  double (*sum)(const Stencil&, const GridField& x, Rows);
  void (*shift)(const Stencil&, const step::Shift&, Rows);

  /// `strides` are those of the user's array, in which a row must be contiguous.
  void (*copy_in)(const step::CopyIn&, const Shape& strides, Rows);
  /// With `streams`, it writes past the caches.
  void (*copy_out)(const step::CopyOut&, const Shape& strides, bool streams, Rows, Scratch, Findings&);
};

/// For a constant coefficient, and for a variable one.
struct KernelSets {
  Kernels constant;
  Kernels variable;
  CycleKernels single;  ///< With a constant one.
};

KernelSets kernels(InstructionSet set);

}  // namespace roofbeam::mg::cpu
