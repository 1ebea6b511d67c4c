#include "miniapps/mg/cuda/level_view.hpp"

#include <limits>

#include "miniapps/mg/plan/couplings.hpp"

namespace roofbeam::mg::cuda {
namespace {

template <class Real>
LevelOperator<Real> operator_of(const LevelPlan& level, const std::array<double, 3>& couplings) {
  constexpr int no_cell = std::numeric_limits<int>::min();
  LevelOperator<Real> op{};
  op.omega = static_cast<Real>(level.omega);
  for (int a = 0; a < 3; ++a) {
    const LevelAxis& axis = level.axes[a];
    op.couplings[a] = static_cast<Real>(couplings[a]);
    op.walls[a] = axis.periodic() ? std::array{no_cell, no_cell} : std::array{0, to_int(axis.grid.cells - 1)};
    op.wall_factors[a] = static_cast<Real>(wall_factor(axis.grid.boundary));
  }
  for (int walls = 0; walls < std::ssize(op.diagonals); ++walls) {
    const double diagonal =
        diagonal_of(level, couplings, {(walls & 4) != 0, (walls & 2) != 0, (walls & 1) != 0});
    op.diagonals[walls] = static_cast<Real>(diagonal);
    op.steps[walls] = static_cast<Real>(diagonal > 0 ? level.omega / diagonal : 0);
  }
  return op;
}

}  // namespace

LevelView::LevelView(const Plan& whole, std::size_t index, const Shape& position)
    : plan(whole.levels()[index]),
      layout(level_layout(whole, index, position)),
      strides(whole.strides_for_user(layout.owned)),
      operators_(operator_of<float>(plan, rounded_for_single(couplings_of(whole, plan))),
                 operator_of<double>(plan, couplings_of(whole, plan))) {
  if (index + 1 == whole.levels().size() || layout.size == 0) return;
  restriction = upload(restriction_weights(plan, position));
  interpolation = upload(interpolation_weights(plan, position, whole.interpolation()));
}

Transfer LevelView::upload(const Weights& weights) {
  Transfer transfer;
  for (int axis = 0; axis < 3; ++axis) {
    const AxisWeights& along = weights[axis];
    const Taps* const taps = taps_.emplace_back(along.taps).data();
    transfer[axis] = {reinterpret_cast<const double*>(taps), to_int(along.first), along.coarsens ? 1 : 0};
  }
  return transfer;
}

}  // namespace roofbeam::mg::cuda
