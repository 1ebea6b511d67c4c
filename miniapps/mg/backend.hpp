#pragma once

// The seam. The solver says what is to be done on a level as a list of steps, which are plain data, and a
// back end runs the list in as few passes over memory as it can.

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "common/base/callable_ref.hpp"
#include "common/base/work.hpp"
#include "common/system/array.hpp"
#include "miniapps/mg/plan/routes.hpp"
#include "miniapps/mg/plan/scaling.hpp"
#include "miniapps/mg/plan/weights.hpp"

namespace roofbeam {
class Region;
}

namespace roofbeam::mg {

/// Room for so many floats or doubles.
inline Array array_of(Index count, Index value_bytes, const MemorySpace& memory = host_memory()) {
  return Array(ceil_div(count * value_bytes, double_bytes), memory);
}

template <class Real>
Real* values_of(const Array& array) {
  return reinterpret_cast<Real*>(array.data());
}

/// Calls `use` with a zero of the type that has this size.
template <class Use>
void with_value_type(Index value_bytes, const Use& use) {
  if (value_bytes == single_bytes) {
    use(float{});
  } else {
    use(double{});
  }
}

/// A rank's values on one level, in the back end's memory. They are floats or doubles.
struct GridField {
  GridField() = default;
  GridField(const FieldLayout& its_layout, const MemorySpace& memory, Index bytes_of_a_value = double_bytes)
      : layout(its_layout),
        value_bytes(bytes_of_a_value),
        values(array_of(layout.size, value_bytes, memory)) {}

  bool is_single() const { return value_bytes == single_bytes; }
  void clear() const { values.space().fill_with_zeros(values.span()); }
  // For back ends alone.
  template <class Real = double>
  Real* row(Index x, Index y) const {
    return values_of<Real>(values) + layout.row(x, y);
  }
  template <class Real = double>
  Real& at(const Shape& cell) const {
    return row<Real>(cell[0], cell[1])[layout.lane(cell[2])];
  }

  FieldLayout layout;
  Index value_bytes = double_bytes;
  Array values;
};

/// The operator A of one level, where there is a coefficient.
struct Conductances {
  /// The coupling of each cell to the one before it, or to the wall. That of the far wall lies beyond it.
  std::array<GridField, 3> low_faces;
  GridField diagonal;
};

/// What steps find in the rank's own cells.
struct Findings {
  double sum = 0;
  double products = 0;
  double magnitudes = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void include(double low, double high) {
    least = std::min(least, low);
    most = std::max(most, high);
  }
};

/// A step covers the rank's own cells and, if it has a `depth`, so many layers of ghosts. One that lacks it
/// may spoil the ghosts of the field that it writes.
namespace step {

// The parts of a cycle. All but Jacobi also serve fields in single precision.

struct Zero {
  const GridField& u;
  Shape depth;
};
/// Over-relaxes the cells whose indices sum to an even (0) or odd (1) number.
struct Relax {
  const GridField &u, &f;
  int colour;
  Shape depth;
};
/// to = from. Follows the sweeps of a leg that marches, and may spoil `from`. Only the rest of that leg can
/// rely on its ghosts.
struct Relocate {
  const GridField &from, &to;
  Shape depth;
};
/// to = u + weight (f - A u) / diagonal
struct Jacobi {
  const GridField &u, &f, &to;
  double weight;
};
/// to = f - A u
struct Residual {
  const GridField &u, &f, &to;
};
/// Adds the squares of f - A u to the products.
struct ResidualSquares {
  const GridField &u, &f;
};
struct RestrictResidual {
  const GridField &u, &f, &coarse;
};
struct Restrict {
  const GridField &fine, &coarse;
  std::array<Weighting, 3> sampling{};
};
/// Adds the interpolant to `fine`, or overwrites that with it.
struct Interpolate {
  const GridField &coarse, &fine;
  bool adds;
  Shape depth;
};

// Between double and single precision.

/// to = scale from, rounded to single precision
struct Narrow {
  const GridField &from, &to;
  double scale;
};
/// to = scale (f - A u), rounded to single precision. Adds the squares of f - A u to the products.
struct NarrowResidual {
  const GridField &u, &f, &to;
  double scale;
};
/// Adds scale from to `to`, or overwrites that with it. Only `from` is in single precision.
struct Widen {
  const GridField &from, &to;
  double scale;
  bool adds;
  Shape depth;
};

// Vectors.

/// to = A u. Adds u A u to the products.
struct Apply {
  const GridField &u, &to;
};
/// y = a x + b y
struct Combine {
  double a;
  const GridField& x;
  double b;
  const GridField& y;
};
/// y = x + y
struct Add {
  const GridField &x, &y;
};
/// to = from - amount
struct Shift {
  const GridField &from, &to;
  double amount;
};
/// Adds x y to the products.
struct Dot {
  const GridField &x, &y;
};
struct Sum {
  const GridField& x;
};
/// Finds the least and the most. A NaN counts as infinite.
struct Extremes {
  const GridField& x;
};

// To and from an array of just the rank's own cells, in the user's axes and in C order. CopyIn comes first in
// its list, and CopyOut last.

/// to = scale from
struct CopyIn {
  const double* from;
  const GridField& to;
  Factors scale{1, 1};
};
/// to = scale (from - mean). Finds the least and the most of that.
struct CopyOut {
  const GridField& from;
  double* to;
  double mean = 0;
  Factors scale{1, 1};
};

// Checks.

/// to = f - the means - A (the sum of the parts), in twice the precision. Adds it to the sum.
struct Balance {
  std::span<const GridField* const> parts;
  const GridField &f, &to;
  std::array<double, 2> means;
};
/// Without the tuned kernels, adds the squares of f - A u to the products, and those of the summed sizes of
/// its terms to the magnitudes.
struct PlainResidual {
  const GridField &u, &f;
};

// Coefficients, for the faces on one side (-1 or 1) of the cells along one axis.

/// The harmonic mean of k across each face, or the cell's own k times the wall's factor.
struct FaceMeans {
  const GridField &k, &to;
  int axis;
  Index side;
};
/// Enters such means into the level's conductances, and adds them to its diagonal.
struct AddFaces {
  const GridField& means;
  int axis;
  Index side;
};

}  // namespace step

using Step = std::variant<step::Zero, step::Relax, step::Relocate, step::Jacobi, step::Residual,
                          step::ResidualSquares, step::RestrictResidual, step::Restrict, step::Interpolate,
                          step::Narrow, step::NarrowResidual, step::Widen, step::Apply, step::Combine,
                          step::Add, step::Shift, step::Dot, step::Sum, step::Extremes, step::CopyIn,
                          step::CopyOut, step::Balance, step::PlainResidual, step::FaceMeans, step::AddFaces>;

/// What one rank does with its data. Each operation counts its work into the region that it is given. Every
/// array lies in `memory()`.
class Operations {
 public:
  virtual ~Operations() = default;

  virtual const MemorySpace& memory() const = 0;
  virtual const Conductances& conductances(std::size_t level) const = 0;

  /// Has the effect of one step after another, on a level where the rank has cells. No step covers more than
  /// the first. The findings are the same from run to run.
  virtual Findings run(const Region& region, std::size_t level, std::span<const Step> steps) = 0;
  /// u = inverse f on the coarsest level. The matrix goes by columns, and the cells in C order.
  virtual void solve_directly(const Region& region, const Array& inverse, const GridField& f,
                              const GridField& u) = 0;
  /// `work` asks the very same of these operations in every call with this `kind`, and finds nothing. So a
  /// back end may record the first call, and not make the others.
  virtual void repeat(int /*kind*/, CallableRef<> work) { work(); }

  // A packed piece starts at its own place, and has the precision of the field.
  virtual void pack(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                    std::span<std::byte* const> to) = 0;
  virtual void unpack(const Region& region, std::span<const CellPiece> pieces,
                      std::span<std::byte* const> from, const GridField& to) = 0;
  virtual void copy(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                    const GridField& to) = 0;
};

/// Makes the operations of one rank, whose regions have so many threads. The plan outlives them.
using Backend = std::function<std::unique_ptr<Operations>(const Plan& plan, Index rank, int threads)>;

Backend backend_for(const Target& target);
/// The CPU's, with the kernels of this instruction set.
Backend kernels(InstructionSet set);

}  // namespace roofbeam::mg
