#pragma once

// Rows of single values with equal spacing. Splitting such a row into its even and odd points gives the next
// coarser row and one level's points, both contiguous, so no value is moved alone.

#include "common/simd/vector.hpp"
#include "miniapps/combi/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::combi::cpu::ROOFBEAM_TARGET {

using simd::ROOFBEAM_TARGET::lanes;
using simd::ROOFBEAM_TARGET::load;
using simd::ROOFBEAM_TARGET::store;
using simd::ROOFBEAM_TARGET::Vector;

constexpr Index parent_flops = 3;
constexpr Index sum_flops = 2;

/// to = kept * to + own * at + parents * (left + right), where a term that is switched off is never read.
template <bool Keeps, bool HasParents>
ROOFBEAM_INLINE void mix(double* to, double own, const double* at, double parents, const double* left,
                         const double* right, Index count) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    auto value = own * load(at + i);
    if constexpr (HasParents) value += parents * (load(left + i) + load(right + i));
    store(to + i, Keeps ? load(to + i) + value : value);
  }
  for (; i < count; ++i) {
    double value = own * at[i];
    if constexpr (HasParents) value += parents * (left[i] + right[i]);
    to[i] = Keeps ? to[i] + value : value;
  }
}

/// All lanes but the first, and then `next`.
template <std::int64_t... Lane>
ROOFBEAM_INLINE Vector shifted(Vector values, double next,
                               std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return simd::ROOFBEAM_TARGET::shuffle<(Lane + 1 < lanes ? Lane + 1 : 2 * lanes - 1)...>(
      values, simd::ROOFBEAM_TARGET::splat(next));
}

using CoarserRows = std::array<double, longest_regular_row>;

/// `evens` gets the coarser row, and `to` the surpluses of the points between. `last` ends the last cell.
template <bool Keeps>
ROOFBEAM_INLINE void split_row(const double* row, Index cells, double last, double coefficient, double* evens,
                               double* to) {
  Index j = 0;
  for (; j + lanes <= cells; j += lanes) {
    const auto [left, odd] =
        simd::ROOFBEAM_TARGET::deinterleave(load(row + 2 * j), load(row + 2 * j + lanes));
    const auto right =
        shifted(left, j + lanes == cells ? last : row[2 * (j + lanes)], simd::ROOFBEAM_TARGET::EachLane{});
    const auto surplus = coefficient * (odd - 0.5 * (left + right));
    store(evens + j, left);
    store(to + j, Keeps ? load(to + j) + surplus : surplus);
  }
  for (; j < cells; ++j) {
    const double surplus =
        coefficient * (row[2 * j + 1] - 0.5 * (row[2 * j] + (j + 1 == cells ? last : row[2 * j + 2])));
    evens[j] = row[2 * j];
    to[j] = Keeps ? to[j] + surplus : surplus;
  }
}

/// The reverse, for all of `row` but its last end.
ROOFBEAM_INLINE void merge_row(const double* evens, Index cells, double last, const double* surpluses,
                               double* row) {
  Index j = 0;
  for (; j + lanes <= cells; j += lanes) {
    const auto left = load(evens + j);
    const auto right =
        shifted(left, j + lanes == cells ? last : evens[j + lanes], simd::ROOFBEAM_TARGET::EachLane{});
    const auto [low, high] =
        simd::ROOFBEAM_TARGET::interleave(left, load(surpluses + j) + 0.5 * (left + right));
    store(row + 2 * j, low);
    store(row + 2 * j + lanes, high);
  }
  for (; j < cells; ++j) {
    row[2 * j] = evens[j];
    row[2 * j + 1] = surpluses[j] + 0.5 * (evens[j] + (j + 1 == cells ? last : evens[j + 1]));
  }
}

/// `subspaces` are those of the row's levels, none of which stays in the grid, and `place` is the row's in
/// them.
ROOFBEAM_INLINE void hierarchize_regular(const Layer& layer, const double* row, const Surpluses* subspaces,
                                         Index place, double coefficient) {
  CoarserRows room;
  const bool has_end = layer.level_sizes[0] > layer.level_sizes[1];
  const double last = row[has_end ? layer.visits.size() - 1 : 0];
  double* evens = room.data();
  for (Index level = std::ssize(layer.level_sizes) - 1; level > 0; --level) {
    const Index cells = layer.level_sizes[level];
    double* to = subspaces[level].values + place * cells;
    subspaces[level].is_first ? split_row<false>(row, cells, last, coefficient, evens, to)
                              : split_row<true>(row, cells, last, coefficient, evens, to);
    row = std::exchange(evens, evens + cells);
  }
  const Index cells = layer.level_sizes[1];
  double* to = subspaces[0].values + place * layer.level_sizes[0];
  subspaces[0].is_first ? mix<false, false>(to, coefficient, row, 0, row, row, cells)
                        : mix<true, false>(to, coefficient, row, 0, row, row, cells);
  if (has_end) to[cells] = coefficient * last + (subspaces[0].is_first ? 0 : to[cells]);
}

ROOFBEAM_INLINE void dehierarchize_regular(const Layer& layer, double* row, const Surpluses* subspaces,
                                           Index place) {
  CoarserRows room;
  const Index levels = std::ssize(layer.level_sizes);
  const bool has_end = layer.level_sizes[0] > layer.level_sizes[1];
  const double* evens = subspaces[0].values + place * layer.level_sizes[0];
  const double last = evens[has_end ? layer.level_sizes[1] : 0];
  double* next = room.data();
  for (Index level = 1; level < levels; ++level) {
    const Index cells = layer.level_sizes[level];
    merge_row(evens, cells, last, subspaces[level].values + place * cells, level + 1 == levels ? row : next);
    if (level + 1 < levels) evens = std::exchange(next, next + 2 * cells);
  }
  if (has_end) row[layer.visits.size() - 1] = last;
}

}  // namespace roofbeam::combi::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
