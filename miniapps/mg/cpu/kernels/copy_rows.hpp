#pragma once

// Between a field's rows, which hold their even cells apart from their odd ones, and the user's plain rows.

#include <algorithm>

#include "miniapps/mg/cpu/kernels/stencil_rows.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::cpu::ROOFBEAM_TARGET {

/// A pass leaves each plane after a few rows, which is too soon for the CPU's own prefetching.
inline constexpr Index values_ahead = 1024;

ROOFBEAM_INLINE Index users_row(const Box& owned, const Shape& strides, Index x, Index y) {
  return (x - owned[0].begin) * strides[0] + (y - owned[1].begin) * strides[1];
}

inline void copy_in(const step::CopyIn& copy, const Shape& strides, Rows rows) {
  const FieldLayout layout = copy.to.layout;
  const Range cells = layout.owned[2];
  const Index length = cells.size();
  const Index paired = length / (2 * lanes) * (2 * lanes);
  const Factors scale = copy.scale;
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    const double* const from = copy.from + users_row(layout.owned, strides, rows.x, y);
    double* const to = copy.to.row(rows.x, y);
    double* const firsts = to + layout.lane(cells.begin);
    double* const seconds = to + layout.lane(cells.begin + 1);
    for (Index i = 0; 2 * i < paired; i += lanes) {
      for (Index line = 2 * i; line < 2 * (i + lanes); line += cache_line_doubles) {
        prefetch(from + line + values_ahead);
        prefetch(to + line + values_ahead);
      }
      const auto [first, second] = deinterleave(load(from + 2 * i), load(from + 2 * i + lanes));
      store(firsts + i, first * scale[0] * scale[1]);
      store(seconds + i, second * scale[0] * scale[1]);
    }
    for (Index i = paired; i < length; ++i) to[layout.lane(cells.begin + i)] = from[i] * scale[0] * scale[1];
  }
}

/// The part of the user's row that whole vectors write. Past the caches, they must fill whole lines.
ROOFBEAM_INLINE Range whole_vectors(const double* row, Index length, bool streams) {
  if (!streams) return {0, length / lanes * lanes};
  Index begin = 0;
  while (begin < length && !starts_cache_line(row + begin)) ++begin;
  return {begin, begin + (length - begin) / cache_line_doubles * cache_line_doubles};
}

inline void copy_out(const step::CopyOut& copy, const Shape& strides, bool streams, Rows rows,
                     Scratch scratch, Findings& found) {
  const FieldLayout layout = copy.from.layout;
  const Range cells = layout.owned[2];
  const Range places = vectors_over<double>(layout, cells);
  const Factors scale = copy.scale;
  const double mean = copy.mean;
  double* const in_order = scratch.row<double>();
  const double* const values = in_order + cells.begin - 2 * layout.first_pair;
  Vector least = splat(HUGE_VAL);
  Vector most = -least;
  Findings at_ends;
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    const double* const from = copy.from.row(rows.x, y);
    for (Index i = places.begin; i < places.end; i += lanes) {
      const auto [low, high] = interleave(load(from + i), load(from + layout.half_pitch + i));
      store(in_order + 2 * i, low);
      store(in_order + 2 * i + lanes, high);
    }
    double* const to = copy.to + users_row(layout.owned, strides, rows.x, y);
    const Range middle = whole_vectors(to, cells.size(), streams);
    // A line that two rows share is not streamed, and to wait for it would hold up all stores behind it.
    if (streams && middle.size() < cells.size() && y + 2 < layout.owned[1].end)
      prefetch(to + 2 * strides[1] + cells.size() - 1);
    for (Index i = middle.begin; i < middle.end; i += lanes) {
      prefetch(from + i + values_ahead);
      const Vector value = (load(values + i) - mean) * scale[0] * scale[1];
      if (streams) {
        stream(to + i, value);
      } else {
        store(to + i, value);
      }
      least = value < least ? value : least;
      most = value > most ? value : most;
    }
    for (const Range end : {Range{0, middle.begin}, Range{middle.end, cells.size()}}) {
      for (Index i = end.begin; i < end.end; ++i) {
        to[i] = (values[i] - mean) * scale[0] * scale[1];
        at_ends.include(to[i], to[i]);
      }
    }
  }
  if (streams) finish_streaming();
  for (Index lane = 0; lane < lanes; ++lane) at_ends.include(least[lane], most[lane]);
  found.include(at_ends.least, at_ends.most);
}

}  // namespace roofbeam::mg::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
