#pragma once

// The force within a side, on packed strips.

#include <algorithm>

#include "miniapps/ci/cpu/kernels/multiply.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {

/// Rows lie too far apart for the processor to foresee them.
ROOFBEAM_INLINE void prefetch_ahead(const Strip& strip, Index i, const double* values) {
  constexpr Index ahead = 12;
  if (i + ahead >= std::ssize(strip.determinants)) return;
  const double* const first = values + (strip.start + strip.starts[strip.determinants[i + ahead]]);
  for (Index at = 0; at < strip.spectators; at += cache_line_doubles) prefetch(first + at);
  prefetch(first + strip.spectators - 1);
}

/// Moves values between a vector and a packed strip, in one direction.
struct IntoPacked {
  const double* vector;
  double* packed;

  ROOFBEAM_INLINE void clear_end(Index end) const { store(packed + end - lanes, Vector{}); }
  ROOFBEAM_INLINE void one(Index entry, Index at) const { packed[at] = vector[entry]; }
  ROOFBEAM_INLINE void with_both_signs(Index entry, Index at) const {
    packed[at] = vector[entry];
    packed[at + 1] = -vector[entry];
  }
  ROOFBEAM_INLINE void some(Index entry, Index at) const { store(packed + at, load(vector + entry)); }
  ROOFBEAM_INLINE void square(Index entry, Index across, Index used, Index at, Index width) const {
    Line<lanes> values;
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) values[i] = i < used ? load(vector + (entry + i * across)) : Vector{};
    transpose(values);
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) store(packed + at + i * width, values[i]);
  }
};

struct OutOfPacked {
  double* vector;
  const double* packed;

  ROOFBEAM_INLINE void clear_end(Index /*end*/) const {}
  ROOFBEAM_INLINE void one(Index entry, Index at) const { vector[entry] += packed[at]; }
  ROOFBEAM_INLINE void with_both_signs(Index entry, Index at) const {
    vector[entry] += packed[at] - packed[at + 1];
  }
  ROOFBEAM_INLINE void add(Index entry, Vector values) const {
    store(vector + entry, load(vector + entry) + values);
  }
  ROOFBEAM_INLINE void some(Index entry, Index at) const { add(entry, load(packed + at)); }
  ROOFBEAM_INLINE void square(Index entry, Index across, Index used, Index at, Index width) const {
    Line<lanes> values;
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) values[i] = load(packed + at + i * width);
    transpose(values);
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) {
      if (i < used) add(entry + i * across, values[i]);
    }
  }
};

template <class Move>
ROOFBEAM_INLINE void move_rows(const Strip& strip, const Move& move) {
  const Index width = line_width(strip.spectators, lanes);
  for (Index i = 0; i < std::ssize(strip.determinants); ++i) {
    if (width > lanes) prefetch_ahead(strip, i, move.vector);
    const Index entry = strip.start + strip.starts[strip.determinants[i]];
    if (width > strip.spectators) move.clear_end((i + 1) * width);
    Index s = 0;
    for (; s + lanes <= strip.spectators; s += lanes) move.some(entry + s, i * width + s);
    ROOFBEAM_UNROLL
    for (Index rest = 0; rest < lanes - 1; ++rest) {
      if (s + rest < strip.spectators) move.one(entry + s + rest, i * width + s + rest);
    }
  }
}

template <class Move>
ROOFBEAM_INLINE void move_columns(const Strip& strip, const Move& move) {
  const Index width = line_width(strip.spectators, lanes);
  const std::span<const std::int32_t> determinants = strip.determinants;
  for (Index i = 0; i < std::ssize(determinants);) {
    const Index entry = strip.start + determinants[i];
    if (i + lanes <= std::ssize(determinants) && determinants[i + lanes - 1] == determinants[i] + lanes - 1) {
      for (Index s = 0; s < width; s += lanes)
        move.square(entry + s * strip.across, strip.across, strip.spectators - s, i * width + s, width);
      i += lanes;
      continue;
    }
    if (width > strip.spectators) move.clear_end((i + 1) * width);
    for (Index s = 0; s < strip.spectators; ++s) move.one(entry + s * strip.across, i * width + s);
    ++i;
  }
}

template <class Move>
ROOFBEAM_INLINE void move_alone(const Strip& strip, const Move& move) {
  for (Index i = 0; const Index determinant : strip.determinants)
    move.with_both_signs(strip.start + (strip.starts == nullptr ? determinant : strip.starts[determinant]),
                         2 * i++);
}

/// By value, since a store could otherwise change it.
template <class Move>
void move_strip(Strip strip, Move move) {
  if (strip.spectators == 1) {
    move_alone(strip, move);
  } else if (strip.starts == nullptr) {
    move_columns(strip, move);
  } else {
    move_rows(strip, move);
  }
}

template <Index Width>
void like_batch(const LikeWork& work, LinkBatch batch, const LineLink* links, const double* x,
                double* y) {  // NOLINT(readability-non-const-parameter): written through the sink
  const double* const matrix = work.elements + batch.matrix;
  const Index to_outputs = work.is_square ? 0 : batch.depth;
  for (Index i = 0; i < batch.count; ++i, links += to_outputs + batch.height)
    multiply<Width>(LinkedPanel<Width>{links, x}, batch.depth,
                    LinkedSink<Width>{links + to_outputs, y, matrix, static_cast<std::size_t>(batch.stride)},
                    0, batch.height);
}

inline constexpr Index most_vectors_alone = 8;

/// For one spectator, the lanes go along the matrix instead, which is symmetric. Of the sums for a whole run
/// of its columns, the outputs pick theirs.
template <Index Width>
void alone_batch(const LikeWork& work, LinkBatch batch, const LineLink* links, const double* x, double* y) {
  const Index vectors = ceil_div(batch.columns, lanes);
  if constexpr (Width > 1) {
    if (ceil_div(vectors, ceil_div(vectors, most_vectors_alone)) < Width) {
      alone_batch<Width - 1>(work, batch, links, x, y);
      return;
    }
  }
  const double* const matrix = work.elements + batch.matrix;
  const std::size_t stride = batch.stride;
  double* const sums = work.sums;
  const Index to_outputs = work.is_square ? 0 : batch.depth;
  for (Index i = 0; i < batch.count; ++i, links += to_outputs + batch.height) {
    for (Index done = 0; done < vectors; done += Width) {
      const Index first = std::min(done, vectors - Width) * lanes;
      Line<Width> part{};
      for (const LineLink link : std::span(links, batch.depth)) {
        const Vector value = splat(x[signed_line_of(link)]);
        const double* const row = opaque(matrix + first + column_of(link) * stride);
        ROOFBEAM_UNROLL
        for (Index w = 0; w < Width; ++w) part[w] += value * load(row + w * lanes);
      }
      ROOFBEAM_UNROLL
      for (Index w = 0; w < Width; ++w) store(sums + first + w * lanes, part[w]);
    }
    for (const LineLink link : std::span(links + to_outputs, batch.height))
      y[signed_line_of(link)] += sums[column_of(link)];
  }
}

inline Index like(const LikeWork& work, const double* x, double* y) {
  constexpr std::array of_width{alone_batch<most_vectors_alone>, like_batch<1>, like_batch<2>,
                                like_batch<panel_vectors>};
  const auto run = of_width[work.spectators == 1 ? 0 : ceil_div(work.spectators, lanes)];
  const LineLink* links = work.links;
  Index jumps = 0;
  for (const LinkBatch& batch : work.batches) {
    run(work, batch, links, x, y);
    links += Index{batch.count} * (batch.height + (work.is_square ? 0 : batch.depth));
    jumps += Index{batch.count} * batch.depth * batch.height;
  }
  return jumps;
}

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
