#pragma once

// What the kernels are told. Each function queues one launch. Those that find something leave it as four
// values for each block, and return the number of blocks.

#include <array>
#include <cstdint>
#include <variant>

#include "common/base/index.hpp"

namespace roofbeam::mg::cuda {

struct Span {
  int begin = 0;
  int end = 0;
};
using Cells = std::array<Span, 3>;

/// As `FieldLayout` has it.
template <class Real>
struct Field {
  Real* values = nullptr;
  Index origin = 0;  ///< Of the cell 0, 0, 0, which need not be stored.
  Index plane_pitch = 0;
  int row_pitch = 0;
  int half_pitch = 0;
};

/// The tables go by the walls that a cell touches: 4 for one in x, 2 in y and 1 in z.
template <class Real>
struct LevelOperator {
  std::array<Real, 3> couplings;
  std::array<Real, 8> diagonals;
  std::array<Real, 8> steps;                ///< omega / diagonal
  std::array<std::array<int, 2>, 3> walls;  ///< The cells beside them, or an index that no cell has.
  std::array<Real, 3> wall_factors;
  Real omega;
};

template <class Real>
struct Equation {
  LevelOperator<Real> op;
  Field<Real> u;
  Field<Real> f;
};

/// `AxisWeights` on the GPU.
struct AxisTaps {
  const double* taps = nullptr;
  int first = 0;
  int halvings = 0;  ///< 1 if the axis coarsens.
};
using Transfer = std::array<AxisTaps, 3>;

/// In this order, each for all blocks.
enum class Finding : std::uint8_t { sum, products, least, most };
inline constexpr int findings_of_a_block = 4;

struct Launch {
  Cells cells;
  int most_blocks;
  double* findings;  ///< Has room for that many.
};

// Steps with a kernel of their own. They are those of backend.hpp.
namespace kernel {

template <class Real>
struct Zero {
  Field<Real> u;
};
template <class Real>
struct Relax {
  Equation<Real> equation;
  int colour;
};
struct Jacobi {
  Equation<double> equation;
  Field<double> to;
  double weight;
};
/// Stores scale (f - A u), if there is a field for it.
template <class Real, class Stored = Real>
struct Residual {
  Equation<Real> equation;
  Field<Stored> to;
  Real scale;
  bool finds_squares;
};
template <class Real>
struct RestrictResidual {
  Equation<Real> equation;
  Transfer weights;
  Field<Real> coarse;
};
template <class Real>
struct Restrict {
  Field<Real> fine;
  Transfer weights;
  Field<Real> coarse;
};
template <class Real>
struct Interpolate {
  Field<Real> coarse;
  Transfer weights;
  Field<Real> fine;
  bool adds;
};
/// Adds scale from to `to`, or overwrites that with it.
template <class From, class To>
struct Convert {
  Field<From> from;
  Field<To> to;
  double scale;
  bool adds;
};
struct Apply {
  LevelOperator<double> op;
  Field<double> u;
  Field<double> to;
};
struct Balance {
  LevelOperator<double> op;
  std::array<Field<double>, 2> parts;
  Field<double> f;
  Field<double> to;
  std::array<double, 2> means;
};
/// Its magnitudes take the place of the sum.
struct PlainResidual {
  Equation<double> equation;
};

/// Steps that read no neighbours, one after another on each cell.
struct Pointwise {
  static constexpr int most_steps = 4;
  enum class Kind : std::uint8_t { combine, shift, dot, sum, extremes, copy_in, copy_out };
  struct Step {
    Kind kind;
    Field<double> x;
    Field<double> y;
    std::array<double, 3> numbers;
  };

  std::array<Step, most_steps> steps;
  int count;
  double* users;  ///< The array that is copied in or out.
  Index users_origin;
  std::array<Index, 3> users_strides;
};

}  // namespace kernel

using StepKernel =
    std::variant<kernel::Zero<float>, kernel::Zero<double>, kernel::Relax<float>, kernel::Relax<double>,
                 kernel::Jacobi, kernel::Residual<float>, kernel::Residual<double>,
                 kernel::Residual<double, float>, kernel::RestrictResidual<float>,
                 kernel::RestrictResidual<double>, kernel::Restrict<float>, kernel::Restrict<double>,
                 kernel::Interpolate<float>, kernel::Interpolate<double>, kernel::Convert<float, double>,
                 kernel::Convert<double, float>, kernel::Apply, kernel::Balance, kernel::PlainResidual,
                 kernel::Pointwise>;

/// Without room for findings, it stores none.
int queue_step(const StepKernel& step, const Launch& launch);

/// u = inverse f, for at most `most_direct_cells`.
template <class Real>
void queue_direct_solve(const double* inverse, Field<Real> f, Field<Real> u, const Cells& cells);

/// Boxes from one place to another. A packed box is a field too.
template <class Real>
struct BoxCopies {
  static constexpr int most = 32;
  struct Corner {
    Field<Real> field;  ///< Its origin is the box's first row.
    int z;
  };
  struct Copy {
    Corner from;
    Corner to;
    std::array<int, 3> shape;
    int first_block;
  };

  std::array<Copy, most> copies;
  int count = 0;
};

template <class Real>
void queue_copies(BoxCopies<Real> copies);

enum class LegStart : std::uint8_t { zero, u, corrected_u };
enum class LegFinish : std::uint8_t { store, restriction, squares };

/// Two red-black sweeps in one pass. A correction, a restriction or squares need a level that halves exactly.
template <class Real>
struct Leg {
  Equation<Real> equation;
  Field<Real> to;  ///< Laid out as u is. It may be given wrong ghosts.
  Cells stored;
  Cells wanted;
  Field<Real> coarse;
  Cells stored_coarse;
  double* findings;
};

template <class Real>
int blocks_of_leg(const Cells& wanted, LegStart start, int multiprocessors);
template <class Real>
void queue_leg(const Leg<Real>& leg, LegStart start, LegFinish finish, int multiprocessors);

}  // namespace roofbeam::mg::cuda
