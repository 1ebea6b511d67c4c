#pragma once

// The force between the sides, with the columns' intermediates in the lanes.

#include "miniapps/ci/cpu/kernels/multiply.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {

template <std::int64_t... Lane>
ROOFBEAM_INLINE Vector gather(const double* from, const std::int32_t* at,
                              std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return Vector{from[at[Lane]]...};
}

template <Index Width>
struct GatheredPanel {
  const MixedPair* pairs;
  const double* lines;

  ROOFBEAM_INLINE std::size_t column(Index k) const { return pairs[k].place.column; }
  ROOFBEAM_INLINE Line<Width> line(Index k) const {
    Line<Width> values;
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w) values[w] = load_once(lines + (k * Width + w) * lanes);
    return values;
  }
};

template <Index Width>
struct ScatteringSink {
  const MixedPair* pairs;
  const double* elements;
  double* y;
  Index first_lane;

  ROOFBEAM_INLINE const double* matrix_row(Index i) const { return elements + pairs[i].place.row; }
  ROOFBEAM_INLINE void add(Index i, const Line<Width>& sums) const {
    double* const row = opaque(y + pairs[i].row_start);
    const std::int32_t* const at = opaque(pairs[i].columns + first_lane);
    const double* const signs = opaque(pairs[i].signs + first_lane);
    const double row_sign = pairs[i].row_sign;
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w) {
      const Vector values = sums[w] * (row_sign * load(signs + w * lanes));
      ROOFBEAM_UNROLL
      for (Index lane = 0; lane < lanes; ++lane) row[at[w * lanes + lane]] += values[lane];
    }
  }
};

template <Index Width>
// NOLINTNEXTLINE(readability-non-const-parameter): written through the sink
void single_panel(const SingleWork& work, Index first_lane, const double* x, double* y) {
  double* line = work.panel;
  for (const MixedPair& pair : work.inputs) {
    const double* const row = opaque(x + pair.row_start);
    const std::int32_t* const at = opaque(pair.columns + first_lane);
    const double* const signs = opaque(pair.signs + first_lane);
    const double row_sign = pair.row_sign;
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w, line += lanes)
      store(line, gather(row, at + w * lanes, EachLane{}) * (row_sign * load(signs + w * lanes)));
  }
  // The scatter hides the latency of small blocks, and makes each size of block a long piece of code.
  multiply<Width, Width == 1 ? 6 : 4>(
      GatheredPanel<Width>{work.inputs.data(), work.panel}, std::ssize(work.inputs),
      ScatteringSink<Width>{work.outputs.data(), work.elements, y, first_lane}, 0, std::ssize(work.outputs));
}

inline void single(const SingleWork& work, const double* x, double* y) {
  const Index vectors = ceil_div(work.lanes, lanes);
  Index done = 0;
  for (; vectors - done >= 3 && vectors - done != 4; done += 3) single_panel<3>(work, done * lanes, x, y);
  for (; vectors - done >= 2; done += 2) single_panel<2>(work, done * lanes, x, y);
  if (done < vectors) single_panel<1>(work, done * lanes, x, y);
}

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
