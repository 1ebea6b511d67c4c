#pragma once

// The FMM's loops, for one instruction set. They may read a whole vector past the end of a set of points.

#include <array>
#include <cstddef>
#include <type_traits>

#include "common/parallel/box.hpp"
#include "common/simd/instruction_set.hpp"
#include "miniapps/fmm/plan/operators/products.hpp"
#include "miniapps/fmm/plan/operators/recurrence.hpp"
#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/problem/sample.hpp"

namespace roofbeam::fmm::cpu {

/// Kernels work in the coordinates ((x - centre.high) - centre.low) * scale.
struct Frame {
  Centre centre;
  double scale = 1;
};

struct Points {
  std::array<const double*, 3> at{};
  const double* charge = nullptr;  ///< Null for targets that are no sources.
  Index count = 0;

  Position position(Index i) const { return {at[0][i], at[1][i], at[2][i]}; }
};

/// The potential and the three components of its gradient, to be added to.
using Sums = std::array<double*, 4>;

/// Points gathered for `PairKernels::sum`, with their sums: eight rows of values of the kernel's own type,
/// each with three vectors to spare.
struct PointTile {
  std::byte* rows = nullptr;
  Index row_bytes = 0;
  Index count = 0;
};

/// Takes the pairs that are too close for a kernel's coordinates, by their positions in the tiles.
class ClosePairs {
 public:
  virtual ~ClosePairs() = default;
  virtual void add(Index target, Index source) = 0;
};

/// In a tile's frame, any two points are less than this apart along an axis.
inline constexpr double tile_span = 0x1p31;

struct PairKernels {
  /// Appends to the tile.
  void (*gather)(const Points& points, const Frame& frame, PointTile& tile);
  /// All pairs that are at least `closest` apart. If `mutual`, the sources get their sums too.
  void (*sum)(const PointTile& targets, const PointTile& sources, bool mutual, double closest,
              ClosePairs& close);
  /// Adds the sums of some of the tile's points, which were gathered with this scale.
  void (*scatter)(const PointTile& tile, Range points, double scale, const Sums& sums);
};

/// `sum_reference` reads so many values past its sources, which must be finite.
inline constexpr Index reference_spare = 32;

/// The short-range part of Ewald's sum: 1/r less the field of a smeared charge, up to a cutoff.
struct Screening {
  double period = 1;
  double per_cutoff = 0;
  const std::array<double, 2>* series = nullptr;  ///< As `EwaldSplit::smeared_series` gives it.
  Index terms = 0;
};

inline constexpr Index most_spline_points = 20;
inline constexpr Index spline_margin = 8;
inline constexpr Index spline_stride = 48;

/// A mesh over the periodic cube around the origin, which goes on beyond it by the splines' length.
struct SplineMesh {
  double* values = nullptr;  ///< With x fastest, and `spline_stride` values to spare.
  Index row_stride = 0;      ///< Whole cache lines.
  Index rows_in_a_plane = 0;
  double period = 0;
  Index points = 0;  ///< In a period.
  /// A row of `spline_stride` for each power of a source's distance from the middle of its cell, in cells. It
  /// has a factor for each of the spline's points from `spline_margin` on, and zeros around those.
  const double* splines = nullptr;
  Index spline_points = 0;
  Shape origin{};  ///< The point that `values` starts with. Along x it is on a whole cache line.
};

/// Spectra are in blocks of this many real parts, each followed by as many imaginary parts.
inline constexpr Index spectrum_block = 16;

struct Kernels {
  std::array<PairKernels, 3> pairs;  ///< By `Arithmetic`.
  /// With exact square roots, at any distance but zero, and with no frame.
  void (*sum_exactly)(const Points& targets, const Points& sources, const Sums& sums);
  /// Adds to the target's sum. With a screening, all points lie in the periodic cube around the origin, and
  /// the nearest image of each source counts.
  void (*sum_reference)(const Position& target, const Points& sources, const Screening* screening,
                        ReferenceSum& sum);
  void (*spread_charges)(const Points& sources, const SplineMesh& mesh);
  /// The moments of the sources. `scratch` holds `widest_vector` values for each harmonic.
  void (*p2m)(const Points& sources, const Frame& frame, const Recurrence& recurrence, double* scratch,
              double* moments);
  /// Adds the expansion's field, times the frame's scale. `scratch` is as for `p2m`.
  void (*l2p)(const double* local, const Frame& frame, const Recurrence& recurrence, double* scratch,
              const Points& targets, const Sums& sums);
  ProductKernels<float> single_products;
  Products double_products;
  /// to[i] += from[i] * factor, in the block of the spectra that starts at `offset`.
  void (*multiply_spectra)(const double* const* from, Index rows, const double* factor, double* const* to,
                           Index offset);
};

template <class Real>
const ProductKernels<Real>& products_of(const Kernels& kernels) {
  if constexpr (std::is_same_v<Real, float>) {
    return kernels.single_products;
  } else {
    return kernels.double_products;
  }
}

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::fmm::cpu
