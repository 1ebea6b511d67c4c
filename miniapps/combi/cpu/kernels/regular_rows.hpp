#pragma once

// Rows of single values with equal spacing. Splitting such a row into its even and odd points gives the next
// coarser row and one level's points, both contiguous, so no value is moved alone.

#include <algorithm>

#include "miniapps/combi/cpu/kernels/runs.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::combi::cpu::ROOFBEAM_TARGET {

using simd::ROOFBEAM_TARGET::load;
using simd::ROOFBEAM_TARGET::shuffle;
using simd::ROOFBEAM_TARGET::splat;
using simd::ROOFBEAM_TARGET::store;
using simd::ROOFBEAM_TARGET::Vector;

/// A long row goes in pieces whose coarser rows fit the first cache.
constexpr Index levels_of_a_piece = 10;
constexpr Index cells_of_a_piece = Index{1} << levels_of_a_piece;
using CoarserRows = std::array<double, cells_of_a_piece>;

/// How many levels of a row have hats too wide for a piece, and so are left to the lists.
ROOFBEAM_INLINE Index levels_beyond_pieces(const GridRow& shape) {
  const Index base = std::ssize(shape.subspace_sizes) - 1 - levels_of_a_piece;
  return base > 0 ? base + 1 : 0;
}

#if ROOFBEAM_LANES == 4
// AVX2 is slow to move single values between the halves of a vector, so these move whole halves.

ROOFBEAM_INLINE std::array<Vector, 2> deinterleave(Vector low, Vector high) {
  const Vector first = shuffle<0, 1, 4, 5>(low, high);
  const Vector second = shuffle<2, 3, 6, 7>(low, high);
  return {shuffle<0, 4, 2, 6>(first, second), shuffle<1, 5, 3, 7>(first, second)};
}

ROOFBEAM_INLINE std::array<Vector, 2> interleave(Vector evens, Vector odds) {
  const Vector first = shuffle<0, 4, 2, 6>(evens, odds);
  const Vector second = shuffle<1, 5, 3, 7>(evens, odds);
  return {shuffle<0, 1, 4, 5>(first, second), shuffle<2, 3, 6, 7>(first, second)};
}

/// All lanes but the first, and then `next`.
ROOFBEAM_INLINE Vector shifted(Vector values, double next) {
  return shuffle<1, 4, 3, 6>(values, shuffle<2, 3, 4, 5>(values, splat(next)));
}
#else
using simd::ROOFBEAM_TARGET::deinterleave;
using simd::ROOFBEAM_TARGET::interleave;

template <std::int64_t... Lane>
ROOFBEAM_INLINE Vector shifted(Vector values, double next,
                               std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return shuffle<(Lane + 1 < lanes ? Lane + 1 : 2 * lanes - 1)...>(values, splat(next));
}

ROOFBEAM_INLINE Vector shifted(Vector values, double next) {
  return shifted(values, next, simd::ROOFBEAM_TARGET::EachLane{});
}
#endif

/// What becomes of a level's surpluses.
enum class Summing : std::uint8_t { overwrites, adds, stays };

/// `evens` gets the coarser row, and `to` the surpluses of the points between. If those stay, `to` is the
/// row. `last` ends the last cell.
template <Summing How>
ROOFBEAM_INLINE void split_row(const double* row, Index cells, double last, double coefficient, double* evens,
                               double* to, const double* ahead) {
  Index j = 0;
  for (; j + lanes <= cells; j += lanes) {
    prefetch(ahead + j);
    const auto [left, odd] = deinterleave(load(row + 2 * j), load(row + 2 * j + lanes));
    const auto right = shifted(left, j + lanes == cells ? last : row[2 * (j + lanes)]);
    const auto surplus = odd - 0.5 * (left + right);
    store(evens + j, left);
    if constexpr (How == Summing::stays) {
      const auto [low, high] = interleave(left, surplus);
      store(to + 2 * j, low);
      store(to + 2 * j + lanes, high);
    } else {
      store(to + j, How == Summing::adds ? load(to + j) + coefficient * surplus : coefficient * surplus);
    }
  }
  for (; j < cells; ++j) {
    const double surplus = row[2 * j + 1] - 0.5 * (row[2 * j] + (j + 1 == cells ? last : row[2 * j + 2]));
    evens[j] = row[2 * j];
    if constexpr (How == Summing::stays) {
      to[2 * j + 1] = surplus;
    } else {
      to[j] = How == Summing::adds ? to[j] + coefficient * surplus : coefficient * surplus;
    }
  }
}

/// The reverse, for all of `row` but its last end.
template <bool HaveStayed>
ROOFBEAM_INLINE void merge_row(const double* evens, Index cells, double last, const double* surpluses,
                               double* row, const double* ahead) {
  Index j = 0;
  for (; j + lanes <= cells; j += lanes) {
    prefetch(ahead + j);
    const auto left = load(evens + j);
    const auto right = shifted(left, j + lanes == cells ? last : evens[j + lanes]);
    const auto surplus =
        HaveStayed ? deinterleave(load(row + 2 * j), load(row + 2 * j + lanes))[1] : load(surpluses + j);
    const auto [low, high] = interleave(left, surplus + 0.5 * (left + right));
    store(row + 2 * j, low);
    store(row + 2 * j + lanes, high);
  }
  for (; j < cells; ++j) {
    row[2 * j] = evens[j];
    row[2 * j + 1] = (HaveStayed ? row[2 * j + 1] : surpluses[j]) +
                     0.5 * (evens[j] + (j + 1 == cells ? last : evens[j + 1]));
  }
}

/// A row of a grid, and where its surpluses lie.
struct RowAt {
  double* values;
  const Surpluses* subspaces;  ///< The row's own.
  Index place;                 ///< Among the rows in each of them.
  const double* ahead;         ///< As many values as it has, to be fetched.
};

/// Only the finest level may stay in the grid. It leaves the `levels_beyond_pieces` as they are.
ROOFBEAM_INLINE void hierarchize_regular(const GridRow& shape, const RowAt& row, double coefficient) {
  CoarserRows room;
  const std::span sizes = shape.subspace_sizes;
  const Index top = std::ssize(sizes) - 1;
  const Index base = std::max<Index>(0, top - levels_of_a_piece);
  const Index all_cells = 2 * sizes[top];
  const bool has_end = sizes[0] > sizes[1];
  double* const coarsest = row.subspaces[0].values + row.place * sizes[0];
  for (Index start = 0; start < all_cells; start += cells_of_a_piece) {
    Index cells = std::min(cells_of_a_piece, all_cells - start);
    const double last = row.values[start + cells < all_cells || has_end ? start + cells : 0];
    double* from = row.values + start;
    double* evens = room.data();
    Index first = start;
    for (Index level = top; level > base; --level) {
      cells >>= 1;
      first >>= 1;
      const auto [sparse, is_first] = row.subspaces[level];
      const Index offset = row.place * sizes[level] + first;
      const double* ahead = row.ahead + start + cells;
      if (sparse == nullptr) {
        split_row<Summing::stays>(from, cells, last, 1, evens, from, ahead);
      } else if (is_first) {
        split_row<Summing::overwrites>(from, cells, last, coefficient, evens, sparse + offset, ahead);
      } else {
        split_row<Summing::adds>(from, cells, last, coefficient, evens, sparse + offset, ahead);
      }
      from = std::exchange(evens, evens + cells);
    }
    if (base > 0) continue;
    row.subspaces[0].is_first
        ? mix_any<false, false>(coarsest + first, {coefficient, from}, cells, row.ahead + start)
        : mix_any<true, false>(coarsest + first, {coefficient, from}, cells, row.ahead + start);
  }
  if (base == 0 && has_end) {
    double& sum = coarsest[sizes[1]];
    sum = (row.subspaces[0].is_first ? 0 : sum) + coefficient * row.values[all_cells];
  }
}

/// The `levels_beyond_pieces` must have their values.
ROOFBEAM_INLINE void dehierarchize_regular(const GridRow& shape, const RowAt& row) {
  CoarserRows room;
  const std::span sizes = shape.subspace_sizes;
  const Index top = std::ssize(sizes) - 1;
  const Index base = std::max<Index>(0, top - levels_of_a_piece);
  const Index all_cells = 2 * sizes[top];
  const bool has_end = sizes[0] > sizes[1];
  const double* const coarsest = base > 0 ? row.values : row.subspaces[0].values + row.place * sizes[0];
  const Index coarser_by = base > 0 ? 0 : top;
  for (Index start = 0; start < all_cells; start += cells_of_a_piece) {
    const Index end = std::min(all_cells, start + cells_of_a_piece);
    const double last = coarsest[end < all_cells || has_end ? end >> coarser_by : 0];
    const double* evens = coarsest + (start >> coarser_by);
    double* next = room.data();
    Index cells = (end - start) >> (top - base);
    Index first = start >> (top - base);
    for (Index i = 0; i < cells; i += cache_line_doubles) prefetch(row.ahead + start + i);
    for (Index level = base + 1; level <= top; ++level, cells *= 2, first *= 2) {
      const double* sparse = row.subspaces[level].values;
      const double* ahead = row.ahead + start + cells;
      double* to = level == top ? row.values + start : next;
      sparse == nullptr
          ? merge_row<true>(evens, cells, last, nullptr, to, ahead)
          : merge_row<false>(evens, cells, last, sparse + row.place * sizes[level] + first, to, ahead);
      if (level < top) evens = std::exchange(next, next + 2 * cells);
    }
  }
  if (has_end) row.values[all_cells] = coarsest[all_cells >> coarser_by];
}

}  // namespace roofbeam::combi::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
