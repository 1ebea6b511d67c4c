#pragma once

// Restriction and interpolation. Both combine whole rows in x and y first, so that the step along z, which
// has to shuffle, is done once for each row of the result.

#include <algorithm>

#include "miniapps/mg/cpu/kernels/stencil_rows.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::cpu::ROOFBEAM_TARGET {

/// Calls `use(x, y, weight)` for each source row that has a weight.
template <class Use>
ROOFBEAM_INLINE void for_each_source_row(const Weights& weights, Index x, Index y, Index middle_x,
                                         Index middle_y, Use use) {
  for (Index i = 0; i < 3; ++i) {
    for (Index j = 0; j < 3; ++j) {
      const double weight = weights[0].of(x)[i] * weights[1].of(y)[j];
      if (weight != 0) use(middle_x + i - 1, middle_y + j - 1, weight);
    }
  }
}

/// From a row in the fine layout to the rank's own cells of a coarse row. The rest of the vectors that cover
/// those becomes zero.
template <class Real>
void restrict_along_z(const Real* sum, const FieldLayout& fine, const GridTransfer& transfer,
                      const FieldLayout& coarse, Real* to) {
  const Range z = coarse.owned[2];
  if (!transfer.weights[2].coarsens) {
    for (Index first = z.begin; first < std::min(z.begin + 2, z.end); ++first) {
      std::copy_n(sum + fine.lane(first), ceil_div(z.end - first, 2), to + coarse.lane(first));
    }
    return;
  }
  const std::array taps{values_of<Real>(transfer.z_taps[0]), values_of<Real>(transfer.z_taps[1]),
                        values_of<Real>(transfer.z_taps[2])};
  const Range places = vectors_over<Real>(coarse, z);
  const Index odd = coarse.half_pitch;
  for (Index i = places.begin; i < places.end; i += lanes_for<Real>) {
    // Coarse cell K lies over place K of both fine halves, and place K - 1 of the odd one.
    const Real* const evens = sum + 2 * (i + coarse.first_pair) - fine.first_pair;
    const Real* const odds = evens + fine.half_pitch;
    const auto [at_even, at_odd] = deinterleave(load(evens), load(evens + lanes_for<Real>));
    const auto [after_even, after_odd] = deinterleave(load(odds), load(odds + lanes_for<Real>));
    const auto before_even = deinterleave(load(odds - 1), load(odds + lanes_for<Real> - 1))[0];
    store(to + i,
          load(taps[0] + i) * before_even + load(taps[1] + i) * at_even + load(taps[2] + i) * after_even);
    store(to + odd + i, load(taps[0] + odd + i) * after_even + load(taps[1] + odd + i) * at_odd +
                            load(taps[2] + odd + i) * after_odd);
  }
}

/// `add_row(x, y, weight, sum)` adds a fine row times its weight to `sum`.
template <class Real, class AddRow>
ROOFBEAM_INLINE void restrict_rows(const FieldLayout& fine, const GridTransfer& transfer,
                                   const GridField& coarse, Rows rows, Scratch scratch, AddRow add_row) {
  const Weights& weights = transfer.weights;
  Real* const sum = scratch.row<Real>();
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    std::fill_n(sum, fine.row_pitch, Real{});
    for_each_source_row(weights, rows.x, y, weights[0].coarsens ? 2 * rows.x : rows.x,
                        weights[1].coarsens ? 2 * y : y, [&](Index fine_x, Index fine_y, double weight) {
                          add_row(fine_x, fine_y, static_cast<Real>(weight), sum);
                        });
    restrict_along_z(sum, fine, transfer, coarse.layout, coarse.row<Real>(rows.x, y));
  }
}

/// At most two rows in x times two in y have a weight.
template <class Real>
struct SourceRows {
  std::array<const Real*, 4> rows{};
  std::array<VectorFor<Real>, 4> weights{};

  ROOFBEAM_INLINE VectorFor<Real> at(Index place) const {
    return weights[0] * load(rows[0] + place) + weights[1] * load(rows[1] + place) +
           weights[2] * load(rows[2] + place) + weights[3] * load(rows[3] + place);
  }
};

/// The coarse rows under a fine one, combined and put in plain order of z. Returns the place of z = 0.
template <class Real>
ROOFBEAM_INLINE const Real* blend_coarse_rows(const GridField& coarse, const Weights& weights, Index x,
                                              Index y, Real* blend) {
  const Index middle_x = weights[0].coarsens ? half_of(x) : x;
  const Index middle_y = weights[1].coarsens ? half_of(y) : y;
  const Taps& along_x = weights[0].of(x);
  const Taps& along_y = weights[1].of(y);
  SourceRows<Real> sources;
  ROOFBEAM_UNROLL
  for (Index n = 0; n < 4; ++n) {
    const Index i = n / 2 + (along_x[0] != 0 ? 0 : 1);
    const Index j = n % 2 + (along_y[0] != 0 ? 0 : 1);
    sources.rows[n] = coarse.row<Real>(middle_x + i - 1, middle_y + j - 1);
    sources.weights[n] = splat_as<Real>(along_x[i] * along_y[j]);
  }
  const FieldLayout& layout = coarse.layout;
  const Range places = vectors_over<Real>(layout, layout.stored[2]);
  const Index odd = layout.half_pitch;
  for (Index i = places.begin; i < places.end; i += lanes_for<Real>) {
    const auto [low, high] = interleave(sources.at(i), sources.at(odd + i));
    store(blend + 2 * i, low);
    store(blend + 2 * i + lanes_for<Real>, high);
  }
  return blend - 2 * layout.first_pair;
}

template <class Real, bool Keep>
void interpolate_rows(const GridField& coarse, const GridTransfer& transfer, const GridField& fine, Rows rows,
                      Scratch scratch) {
  const FieldLayout& layout = fine.layout;
  const AxisWeights& along_z = transfer.weights[2];
  const Range places = vectors_over<Real>(layout, {along_z.first, along_z.first + std::ssize(along_z.taps)});
  const std::array taps{values_of<Real>(transfer.z_taps[0]), values_of<Real>(transfer.z_taps[1]),
                        values_of<Real>(transfer.z_taps[2])};
  const Index odd = layout.half_pitch;
  const Index first_pair = layout.first_pair;
  const bool coarsens = along_z.coarsens;
  for (Index y = rows.y.begin; y < rows.y.end; ++y) {
    const Real* const blend = blend_coarse_rows(coarse, transfer.weights, rows.x, y, scratch.row<Real>());
    Real* const to = fine.row<Real>(rows.x, y);
    for (Index i = places.begin; i < places.end; i += lanes_for<Real>) {
      VectorFor<Real> evens = Keep ? load(to + i) : VectorFor<Real>{};
      VectorFor<Real> odds = Keep ? load(to + odd + i) : VectorFor<Real>{};
      if (coarsens) {
        const Real* const middle = blend + first_pair + i;
        const auto at = load_once(middle);
        const auto after = load_once(middle + 1);
        evens += load(taps[0] + i) * load(middle - 1) + load(taps[1] + i) * at + load(taps[2] + i) * after;
        odds += load(taps[1] + odd + i) * at + load(taps[2] + odd + i) * after;
      } else {
        const Real* const cells = blend + 2 * (first_pair + i);
        const auto [at_even, at_odd] = deinterleave(load(cells), load(cells + lanes_for<Real>));
        evens += load(taps[1] + i) * at_even;
        odds += load(taps[1] + odd + i) * at_odd;
      }
      store(to + i, evens);
      store(to + odd + i, odds);
    }
  }
}

}  // namespace roofbeam::mg::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
