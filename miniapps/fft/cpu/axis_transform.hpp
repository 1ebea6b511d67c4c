#pragma once

// The tables with which the kernels transform lines along one axis.
//
// Two real lines are the real and imaginary parts of one complex FFT, done in place by decimation in
// frequency. Rows k and n - k of its result are then separated into two real modes of each line. With walls,
// the even cells go first and the odd ones follow in reverse, and a rotation of each pair gives the cosine
// transform (Makhoul's method); negating the odd cells makes that a sine transform. The modes stay in the
// FFT's scrambled order: the eigenvalues follow it, and the way back undoes it.

#include <complex>
#include <memory>
#include <optional>
#include <vector>

#include "common/system/array.hpp"
#include "miniapps/fft/cpu/fftw_lines.hpp"
#include "miniapps/fft/plan/plan.hpp"

namespace roofbeam::fft::cpu {

/// Of the angle πk / 2n, for frequency k.
struct Rotation {
  double cos = 1;
  double sin = 0;
};

struct Convolution;

/// One pass of the FFT. It splits runs of `radix * span` rows into runs of `span`.
///
/// In the result, rows `span` to `radix * span - 1` hold frequencies k and n - k in mirrored places. That
/// accounts for all rows but the first, and for n / 2 in the middle of one such range.
struct RadixStage {
  int radix = 2;
  Index span = 1;
  std::vector<double>
      twiddles;  ///< For each of `span` butterflies, `radix - 1` complex factors. None if span is 1.
  std::unique_ptr<const Convolution> convolution;  ///< Beyond `largest_butterfly`.

  Index pairs() const { return (radix - 1) * span / 2; }
};

/// Rader's method. In the order of the powers of a generator, the transform of a prime number of rows is a
/// cyclic convolution of all but the first with the roots of unity.
struct Convolution {
  explicit Convolution(int prime);

  Index length;
  std::vector<RadixStage> stages;
  std::vector<int> powers;  ///< Of the generator, from the power 0 to the power prime - 1, which are both 1.
  std::vector<std::complex<double>> spectrum;  ///< Of the roots, over the length, by row.
};

/// For a transform with its vectors along the line. Its modes end in the order of their frequencies: a vector
/// of real parts, then one of imaginary parts, and so on. Frequency n / 2 stands in for the imaginary part of
/// 0.
struct LengthwiseTables {
  AlignedVector<double> twiddles;   ///< Of the first stage: for each vector of butterflies, complex vectors.
  AlignedVector<double> rotations;  ///< With walls: for each vector of frequencies, cosines and then sines.
  /// Where each vector of frequencies lies in the transformed line, and after them, where a spare row does.
  std::vector<Index> places;
};

struct AxisTransform {
  /// For kernels whose vectors have so many lanes.
  AxisTransform(const Plan& plan, int which, Index lanes);

  /// Whether a tile takes the even cells first, and then the odd ones in reverse.
  bool folds_cells() const { return !fftw && boundary != poisson::Boundary::periodic; }
  Index cell_in_row(Index row) const {
    return folds_cells() ? std::min(2 * row, 2 * (cells - row) - 1) : row;
  }
  /// What the odd cells are multiplied by.
  double odd_sign() const { return boundary == poisson::Boundary::dirichlet ? -1 : 1; }

  Index cells;
  poisson::Boundary boundary;
  std::vector<double> eigenvalues;  ///< Of each row's mode.
  double gain = 1;                  ///< What a transform there and back multiplies by.
  double sum_gain = 1;              ///< The constant mode, in the first row, over the sum of the cells.
  Index line_flops = 0;             ///< For one line in one direction.
  Index green_flops = 0;            ///< To divide one line by its eigenvalues.
  Index twinned_modes;              ///< As the plan's.
  Index twin_flops = 0;             ///< For two twinned lines in one direction.

  Index cached_values;  ///< As the plan's `cached_tile_values`.
  std::vector<RadixStage> stages;
  std::vector<Rotation> rotations;  ///< By row. Only with walls.
  std::vector<Index> unpaired;      ///< The rows of frequencies 0 and n / 2.
  std::optional<FftwLines> fftw;
  LengthwiseTables lengthwise;

 private:
  void plan_modes(const poisson::Axis& axis, poisson::Operator op);
  void plan_lengthwise(const poisson::Axis& axis, poisson::Operator op, Index lanes);
};

}  // namespace roofbeam::fft::cpu
