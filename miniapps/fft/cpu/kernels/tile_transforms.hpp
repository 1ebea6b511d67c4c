#pragma once

// The real transforms of a tile's lines, as axis_transform.hpp describes them.

#include "miniapps/fft/cpu/kernels/tile_fft.hpp"
#include "miniapps/fft/cpu/kernels/tile_moves.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {

/// A reflection, and so its own inverse.
template <class Value, class Angle>
ROOFBEAM_INLINE void rotate(Value& low, Value& high, const Angle& by) {
  const Value rotated = low * by.cos + high * by.sin;
  high = low * by.sin - high * by.cos;
  low = rotated;
}

/// From frequencies k and n - k of a + ib to the real and imaginary parts of a's and b's frequency k,
/// doubled.
template <bool Walls>
ROOFBEAM_INLINE void separate(TileRow& low, TileRow& high, const Rotation& by) {
  const TileRow real_parts = low + high;
  high = {low.im - high.im, high.re - low.re};
  low = real_parts;
  if constexpr (Walls) rotate(low, high, by);
}

template <bool Walls>
ROOFBEAM_INLINE void combine(TileRow& low, TileRow& high, const Rotation& by) {
  if constexpr (Walls) rotate(low, high, by);
  const TileRow frequency{low.re - high.im, low.im + high.re};
  high = {low.re + high.im, low.im - high.re};
  low = frequency;
}

/// One division serves both halves: it costs as much as a whole butterfly.
ROOFBEAM_INLINE TileRow reciprocals(const TileRow& divisors, double numerator = 1) {
  return exchanged(divisors) * (numerator / (divisors.re * divisors.im));
}

ROOFBEAM_INLINE TileRow operator+(const TileRow& across, double along) {
  return {across.re + along, across.im + along};
}

ROOFBEAM_INLINE Vector divide_unless_zero(Vector value, Vector divisor) {
  return divisor > 0 ? value / divisor : Vector{};
}

ROOFBEAM_INLINE void divide_row(double* row, const TileRow& across, double along) {
  store_row(row, {divide_unless_zero(load(row), across.re + along),
                  divide_unless_zero(load(row + lanes), across.im + along)});
}

enum class PairStep : std::uint8_t { separate, combine, solve };

template <PairStep Step, bool Walls>
void step_pairs(const AxisTransform& axis, Tile& tile, const TileRow& eigenvalues_across) {
  double* const rows = tile.rows;
  const double* const eigenvalues = axis.eigenvalues.data();
  const Rotation* const rotations = axis.rotations.data();
  const TileRow across = eigenvalues_across;
  for (const RadixStage& stage : axis.stages) {
    for (Index up = stage.span, down = stage.radix * stage.span - 1; up < down; ++up, --down) {
      const Rotation by = Walls ? rotations[up] : Rotation{};
      TileRow low = load_row(rows + up * width);
      TileRow high = load_row(rows + down * width);
      if constexpr (Step != PairStep::combine) separate<Walls>(low, high, by);
      if constexpr (Step == PairStep::solve) {
        const TileRow for_low = reciprocals(across + eigenvalues[up]);
        const TileRow for_high = Walls ? reciprocals(across + eigenvalues[down]) : for_low;
        low = {low.re * for_low.re, low.im * for_low.im};
        high = {high.re * for_high.re, high.im * for_high.im};
      }
      if constexpr (Step != PairStep::separate) combine<Walls>(low, high, by);
      store_row(rows + up * width, low);
      store_row(rows + down * width, high);
    }
  }
}

template <PairStep Step>
void step_modes(const AxisTransform& axis, Tile& tile, const TileRow& across) {
  if (axis.boundary == poisson::Boundary::periodic) {
    step_pairs<Step, false>(axis, tile, across);
  } else {
    step_pairs<Step, true>(axis, tile, across);
  }
  // The paired rows double on the way there and back. These are made to match.
  constexpr double gain = Step == PairStep::solve ? 2 : std::numbers::sqrt2;
  for (const Index unpaired : axis.unpaired) {
    double* const row = tile.rows + unpaired * width;
    store_row(row, load_row(row) * gain);
    if constexpr (Step == PairStep::solve) divide_row(row, across, axis.eigenvalues[unpaired]);
  }
}

/// Whether the first stage can work on cells where they lie: they keep their signs, and it is a butterfly's.
inline bool can_work_in_array(const AxisTransform& axis) {
  return !axis.fftw && axis.odd_sign() > 0 && axis.stages.size() > 1 && !axis.stages.front().convolution;
}

template <Direction Way>
void complex_transform(const AxisTransform& axis, Tile& tile) {
  const auto negate_odd_cells = [&] {
    if (axis.boundary != poisson::Boundary::dirichlet) return;
    double* const end = tile.rows + axis.cells * width;
    for (double* values = end - axis.cells / 2 * width; values != end; values += lanes)
      store(values, -load(values));
  };
  if constexpr (Way == Direction::forward) negate_odd_cells();
  run_stages<Way>(axis.stages, tile.rows, axis.cells, tile, tile.cells.planes != nullptr);
  if constexpr (Way == Direction::backward) negate_odd_cells();
}

/// FFTW is quick only on contiguous lines, so the tile is transposed around it. Each line's result takes
/// the place of the line before.
template <Direction Way>
void fftw_transform(const AxisTransform& axis, const FftwLines& fftw, Tile& tile) {
  const Index pitch = fftw_line_pitch(axis.cells);
  const Index from = Way == Direction::forward ? 0 : fftw.first_mode();
  Starts inputs{};
  Starts results{};
  for (Index line = 0; line < width; ++line) {
    inputs[line] = tile.lines + (line + 1) * pitch + from;
    results[line] = tile.lines + line * pitch + fftw.first_mode() - from;
  }
  move_contiguous<Move::out>(tile, RowOrder{}, axis.cells, inputs);
  for (double* line = tile.lines; line != tile.lines + width * pitch; line += pitch) {
    if constexpr (Way == Direction::forward) fftw.forward(line + pitch, line);
    if constexpr (Way == Direction::backward) fftw.backward(line + pitch, line);
    for (Index i = 0; i < axis.cells; i += 2 * cache_line_doubles) tile.ahead.step<1>();
  }
  move_contiguous<Move::in>(tile, RowOrder{}, axis.cells, results);
}

template <Direction Way>
void transform(const AxisTransform& axis, Tile& tile) {
  if (axis.fftw) {
    fftw_transform<Way>(axis, *axis.fftw, tile);
    return;
  }
  if constexpr (Way == Direction::backward) step_modes<PairStep::combine>(axis, tile, TileRow{});
  complex_transform<Way>(axis, tile);
  if constexpr (Way == Direction::forward) step_modes<PairStep::separate>(axis, tile, TileRow{});
}

/// `across` holds each line's eigenvalue from the other two axes.
inline void solve_lines(const AxisTransform& axis, Tile& tile, const TileRow& across) {
  if (axis.fftw) {
    fftw_transform<Direction::forward>(axis, *axis.fftw, tile);
    for (Index row = 0; row < axis.cells; ++row)
      divide_row(tile.rows + row * width, across, axis.eigenvalues[row]);
    fftw_transform<Direction::backward>(axis, *axis.fftw, tile);
    return;
  }
  complex_transform<Direction::forward>(axis, tile);
  step_modes<PairStep::solve>(axis, tile, across);
  complex_transform<Direction::backward>(axis, tile);
}

/// The last stage, the division and the first stage back, in registers. `along` has each row's eigenvalue.
template <std::size_t Radix>
void solve_butterflies(double* rows, Index count, const double* along, Vector across, Tile& tile) {
  constexpr double gain = 2;  // What separating the lines would have given.
  Lookahead ahead = tile.ahead;
  for (const double* const end = rows + count * width; rows != end; rows += Radix * width, along += Radix) {
    std::array<Vector, Radix> green{};
    ROOFBEAM_UNROLL
    for (std::size_t r = 0; r + 1 < Radix; r += 2) {
      const TileRow both = reciprocals({across + along[r], across + along[r + 1]}, gain);
      green[r] = both.re;
      green[r + 1] = both.im;
    }
    if constexpr (Radix % 2 == 1) green.back() = gain / (across + along[Radix - 1]);
    std::array<TileRow, Radix> x{};
    butterfly_between<Radix>([&](std::size_t r) ROOFBEAM_INLINE_LAMBDA { return load_row(rows + r * width); },
                             [&](std::size_t r, const TileRow& mode)
                                 ROOFBEAM_INLINE_LAMBDA { x[r] = exchanged(mode); });
    butterfly_between<Radix>([&](std::size_t r) ROOFBEAM_INLINE_LAMBDA { return x[r] * green[r]; },
                             [&](std::size_t r, const TileRow& value)
                                 ROOFBEAM_INLINE_LAMBDA { store_row(rows + r * width, exchanged(value)); });
    ahead.step<Radix>();
  }
  tile.ahead = ahead;
}

/// As `solve_lines`, from this stage on, where both halves of the tile have the eigenvalues `across`.
inline void solve_twins(const AxisTransform& axis, std::size_t level, Range rows, Vector across, Tile& tile) {
  const RadixStage& stage = axis.stages[level];
  double* const values = tile.rows + rows.begin * width;
  if (stage.span == 1) {
    const double* const along = &axis.eigenvalues[rows.begin];
    with_radix(stage.radix, [&]<std::size_t Radix>() {
      solve_butterflies<Radix>(values, rows.size(), along, across, tile);
    });
    return;
  }
  const bool at_cells = level == 0 && tile.cells.planes != nullptr;
  run_stage<Direction::forward>(stage, values, rows.size(), tile, at_cells);
  const Index part = rows.size() * width > tile.cached_values ? stage.span : rows.size();
  for (Index first = rows.begin; first < rows.end; first += part)
    solve_twins(axis, level + 1, {first, first + part}, across, tile);
  run_stage<Direction::backward>(stage, values, rows.size(), tile, at_cells);
}

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
