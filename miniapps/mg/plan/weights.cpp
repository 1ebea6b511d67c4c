#include "miniapps/mg/plan/weights.hpp"

#include <algorithm>

namespace roofbeam::mg {
namespace {

/// Lengths in units of the box over (fine cells × coarse cells) are whole numbers, and so exact.
struct Nesting {
  Index fine;
  Index coarse;

  explicit Nesting(const LevelAxis& axis) : fine(axis.grid.cells), coarse(axis.image.back().end) {}

  double overlap(Index fine_cell, Index coarse_cell) const {
    const Index end = std::min((fine_cell + 1) * coarse, (coarse_cell + 1) * fine);
    return static_cast<double>(std::max<Index>(0, end - std::max(fine_cell * coarse, coarse_cell * fine)));
  }
};

double ratio(Index numerator, Index denominator) {
  return static_cast<double>(numerator) / static_cast<double>(denominator);
}

Taps restriction_taps(const Nesting& cells, Index k, Weighting sampling) {
  const Index shortfall = 2 * cells.coarse - cells.fine;  // 1 if the fine count is odd.
  if (sampling == Weighting::low_face) {
    const double before = ratio(k * shortfall, cells.coarse);
    return {before, 1 - before, 0};
  }
  if (sampling == Weighting::high_face) {
    const double before = ratio((k + 1) * shortfall, cells.coarse);
    return {0, before, 1 - before};
  }
  const auto whole = static_cast<double>(cells.fine);
  return {cells.overlap(2 * k - 1, k) / whole, cells.overlap(2 * k, k) / whole,
          cells.overlap(2 * k + 1, k) / whole};
}

Taps interpolation_taps(const Nesting& cells, Index i, poisson::Boundary boundary, Interpolation kind) {
  const Index k = half_of(i);
  if (kind == Interpolation::constant) {
    const auto whole = static_cast<double>(cells.coarse);
    return {0, cells.overlap(i, k) / whole, cells.overlap(i, k + 1) / whole};
  }
  // From coarse centre k to fine centre i, in coarse cells.
  const double offset = ratio((2 * i + 1) * cells.coarse - (2 * k + 1) * cells.fine, 2 * cells.fine);
  Taps taps{std::max(0.0, -offset), 1 - std::abs(offset), std::max(0.0, offset)};
  if (boundary == poisson::Boundary::periodic && cells.coarse > 1) return taps;
  const double mirror = boundary == poisson::Boundary::dirichlet ? -1 : 1;
  if (k == 0) taps[1] += mirror * std::exchange(taps[0], 0);
  if (k == cells.coarse - 1) taps[1] += mirror * std::exchange(taps[2], 0);
  return taps;
}

template <class TapsOf>
AxisWeights tabulate(const LevelAxis& fine, Range cells, TapsOf taps_of) {
  AxisWeights weights{.coarsens = fine.coarsens, .first = cells.begin};
  weights.taps.reserve(cells.size());
  for (Index cell = cells.begin; cell < cells.end; ++cell)
    weights.taps.push_back(fine.coarsens ? taps_of(cell) : Taps{0, 1, 0});
  return weights;
}

}  // namespace

AxisWeights restriction_weights(const LevelAxis& fine, Range coarse_cells, Weighting sampling) {
  return tabulate(fine, coarse_cells, [&](Index k) { return restriction_taps(Nesting(fine), k, sampling); });
}

AxisWeights interpolation_weights(const LevelAxis& fine, Range fine_cells, Interpolation kind) {
  return tabulate(fine, fine_cells,
                  [&](Index i) { return interpolation_taps(Nesting(fine), i, fine.grid.boundary, kind); });
}

Weights restriction_weights(const LevelPlan& fine, const Shape& position,
                            const std::array<Weighting, 3>& sampling) {
  Weights weights;
  for (int a = 0; a < 3; ++a)
    weights[a] = restriction_weights(fine.axes[a], fine.axes[a].image[position[a]], sampling[a]);
  return weights;
}

Weights interpolation_weights(const LevelPlan& fine, const Shape& position, Interpolation kind) {
  Weights weights;
  for (int a = 0; a < 3; ++a) {
    const LevelAxis& axis = fine.axes[a];
    weights[a] =
        interpolation_weights(axis, axis.grown(axis.owned[position[a]], fine.fused ? axis.depth : 0), kind);
  }
  return weights;
}

}  // namespace roofbeam::mg
