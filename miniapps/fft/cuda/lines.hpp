#pragma once

// Complex lines in the GPU's memory, and their modes. A set of lines gives the `cells` and the `modes` of
// each, and those `load` and `store` one value.

#include "common/gpu/kernel.hpp"
#include "miniapps/fft/arithmetic/butterflies.hpp"
#include "miniapps/fft/cuda/kernels.hpp"

namespace roofbeam::fft::cuda {

using namespace fft::ROOFBEAM_TARGET;
using gpu::Stay;
using Value = Complex<double>;
using Stored = gpu::Two<double>;

template <Stay How = Stay::usual>
ROOFBEAM_INLINE Value load_value(const Stored* from) {
  const Stored both = gpu::load<How>(from);
  return {both.first, both.second};
}

template <Stay How = Stay::usual>
ROOFBEAM_INLINE void store_value(Stored* to, Value value) {
  gpu::store<How>(to, Stored{value.re, value.im});
}

/// Any lines. The two of a complex one are `apart` lines from each other, so neighbouring threads take
/// neighbouring values. Where the second is missing, it is zero.
template <bool IsContiguous>
struct LooseLines {
  static constexpr bool is_contiguous = IsContiguous;

  struct RealLine {
    int plane;
    int in_plane;
  };

  struct Line {
    const LinePlaces& places;
    RealLine first;
    RealLine second;
    bool has_second;

    ROOFBEAM_INLINE double* address(RealLine line, int i) const {
      const ValuePlaces at = places.each != nullptr ? places.each[i] : places.of_first;
      return at.first + line.plane * at.plane_pitch + line.in_plane * at.line_step + i * places.step;
    }
    ROOFBEAM_INLINE Value load(int i) const {
      return {*address(first, i), has_second ? *address(second, i) : 0};
    }
    ROOFBEAM_INLINE void store(int i, Value value) const {
      *address(first, i) = value.re;
      if (has_second) *address(second, i) = value.im;
    }
  };

  ROOFBEAM_INLINE LooseLines(const LinesInPlanes& lines, Index first_line, int lines_apart)
      : all(lines),
        start{static_cast<int>(first_line / lines.in_a_plane),
              static_cast<int>(first_line % lines.in_a_plane)},
        apart(lines_apart),
        real_lines(static_cast<int>(std::min<Index>(Index{2} * apart, lines.lines.end - first_line))),
        count(std::min(apart, real_lines)) {}

  ROOFBEAM_INLINE RealLine real_line(int line) const {
    const unsigned from_plane = static_cast<unsigned>(start.in_plane) + line;
    return {start.plane + static_cast<int>(from_plane / all.in_a_plane),
            static_cast<int>(from_plane % all.in_a_plane)};
  }
  ROOFBEAM_INLINE Line line_in(const LinePlaces& places, int line) const {
    return {places, real_line(line), real_line(line + apart), line + apart < real_lines};
  }
  ROOFBEAM_INLINE Line cells(int line) const { return line_in(all.cells, line); }
  ROOFBEAM_INLINE Line modes(int line) const { return line_in(all.modes, line); }

  const LinesInPlanes& all;
  RealLine start;
  int apart;
  int real_lines;
  int count;
};

/// Along z, in one plane. Two rows that follow each other make a line.
template <Stay Read, Stay Written>
struct PairedRows {
  static constexpr bool is_contiguous = true;

  struct Line {
    const double* from;
    double* to;
    int length;

    ROOFBEAM_INLINE Value load(int i) const {
      return {gpu::load<Read>(from + i), gpu::load<Read>(from + length + i)};
    }
    ROOFBEAM_INLINE void store(int i, Value value) const {
      gpu::store<Written>(to + i, value.re);
      gpu::store<Written>(to + length + i, value.im);
    }
  };

  ROOFBEAM_INLINE Line cells(int line) const {
    const int first = 2 * line * length;
    return {from + first, to + first, length};
  }
  ROOFBEAM_INLINE Line modes(int line) const { return cells(line); }

  const double* from;
  double* to;
  int length;
  int count;
};

/// Along y or x, in place. Two columns that follow each other make a line.
template <Stay Read, Stay Written>
struct PairedColumns {
  static constexpr bool is_contiguous = false;

  struct Line {
    Stored* first;
    int step;

    ROOFBEAM_INLINE Value load(int i) const { return load_value<Read>(first + Index{i} * step); }
    ROOFBEAM_INLINE void store(int i, Value value) const {
      store_value<Written>(first + Index{i} * step, value);
    }
  };

  ROOFBEAM_INLINE Line cells(int line) const { return {first + line, step}; }
  ROOFBEAM_INLINE Line modes(int line) const { return cells(line); }

  Stored* first;
  int step;
  int count;
};

/// Frequencies k and n - k of a complex line, or the coefficients that they make.
struct ModePair {
  Value low;
  Value high;
};

/// Between a complex transform and the real ones of its two lines.
class LineModes {
 public:
  ROOFBEAM_INLINE LineModes(const AxisView& axis, int cells) : axis_(axis), n_(cells) {}

  ROOFBEAM_INLINE bool has_walls() const { return axis_.boundary != poisson::Boundary::periodic; }
  ROOFBEAM_INLINE int pairs() const { return (n_ + 1) / 2; }
  /// Frequency 0 goes with n / 2, or with itself. Both are real already.
  ROOFBEAM_INLINE int partner(int k) const {
    if (k > 0) return n_ - k;
    return n_ % 2 == 0 ? n_ / 2 : 0;
  }

  /// At walls, the even cells come first and the odd ones follow backwards, as in Makhoul's method.
  ROOFBEAM_INLINE int cell_at(int position) const {
    if (!has_walls()) return position;
    return 2 * position < n_ ? 2 * position : 2 * (n_ - position) - 1;
  }
  ROOFBEAM_INLINE int position_between_walls(int cell) const {
    return cell % 2 == 0 ? cell / 2 : n_ - 1 - cell / 2;
  }
  /// Negating the odd cells turns the cosine transform into the sine transform.
  ROOFBEAM_INLINE Value signed_at(int position, Value value) const {
    return axis_.boundary == poisson::Boundary::dirichlet && 2 * position >= n_ ? Value{-value.re, -value.im}
                                                                                : value;
  }

  ROOFBEAM_INLINE ModePair split(int k, ModePair both) const {
    if (k == 0) return both;
    return turned(k, 1, {both.low + both.high, times_minus_i(both.high - both.low)});
  }

  /// Twice the inverse of that.
  ROOFBEAM_INLINE ModePair join(int k, ModePair both) const {
    if (k == 0) return {both.low * 2.0, both.high * 2.0};
    const auto [cosines, sines] = turned(k, -1, both);
    return {cosines + times_minus_i(sines), cosines - times_minus_i(sines)};
  }

  /// From frequencies to frequencies. `across` is what the other axes add to the eigenvalues of the two
  /// lines.
  ROOFBEAM_INLINE ModePair divide(int k, ModePair both, Value across, double* dropped) const {
    if (k == 0 && across.re + eigenvalue(0) == 0) *dropped = both.low.re;
    const Value of_low = reciprocals(k, across);
    const Value of_high = has_walls() || k == 0 ? reciprocals(partner(k), across) : of_low;
    const auto [low, high] = split(k, both);
    return join(k, {{low.re * of_low.re, low.im * of_low.im}, {high.re * of_high.re, high.im * of_high.im}});
  }

 private:
  ROOFBEAM_INLINE double eigenvalue(int k) const { return gpu::load<Stay::constant>(axis_.eigenvalues + k); }

  ROOFBEAM_INLINE ModePair turned(int k, double sense, ModePair both) const {
    if (!has_walls()) return both;
    const Value turn = load_value<Stay::constant>(axis_.turns + k);
    return {both.low * turn.re - both.high * (sense * turn.im),
            both.low * (sense * turn.im) + both.high * turn.re};
  }

  /// Two for one division. Only the first line's can be that of zero, and is zero.
  ROOFBEAM_INLINE Value reciprocals(int k, Value across) const {
    const double first = eigenvalue(k) + across.re;
    const double second = eigenvalue(k) + across.im;
    const double safe = first == 0 ? 1 : first;
    const double of_both = 1 / (safe * second);
    return {first == 0 ? 0 : of_both * second, of_both * safe};
  }

  const AxisView& axis_;
  int n_;
};

/// For two of a plane's lines along x. One beyond the `last` gets any that is not zero.
ROOFBEAM_INLINE Value eigenvalues_across(const Across& across, Index first, Index second, Index last) {
  const auto of_line = [&](Index line) {
    const auto number = static_cast<unsigned>(line);
    return line > last ? 1
                       : across.y_eigenvalues[number / across.columns] +
                             across.z_eigenvalues[number % across.columns];
  };
  return {of_line(first), of_line(second)};
}

}  // namespace roofbeam::fft::cuda
