#include "miniapps/mg/direct_solver.hpp"

#include <Eigen/Core>
#include <Eigen/LU>

#include "miniapps/mg/plan/couplings.hpp"

namespace roofbeam::mg {
namespace {

/// Reads one of the coarsest level's small fields on the host.
class HostCopy {
 public:
  explicit HostCopy(const GridField& field) : layout_(field.layout), values_(layout_.size) {
    if (layout_.size > 0)
      field.values.space().copy(field.values.data(), values_.data(), layout_.size * double_bytes);
  }

  double at(const Shape& cell) const {
    return values_[layout_.row(cell[0], cell[1]) + layout_.lane(cell[2])];
  }

 private:
  FieldLayout layout_;
  std::vector<double> values_;
};

Eigen::MatrixXd matrix_of(const Plan& plan, const GridLevel& level) {
  const Shape shape = level.plan.shape();
  const auto number = [&](const Shape& cell) { return (cell[0] * shape[1] + cell[1]) * shape[2] + cell[2]; };
  const bool variable = plan.choices().variable;
  const std::array<double, 3> couplings = couplings_of(plan, level.plan);
  const auto& [low_faces, diagonal] = level.conductances();
  const std::array faces{HostCopy(low_faces[0]), HostCopy(low_faces[1]), HostCopy(low_faces[2])};
  const HostCopy diagonals(diagonal);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(volume(shape), volume(shape));
  for_each_cell(level.layout.owned, [&](const Shape& cell) {
    std::array<bool, 3> at_wall{};
    for (int axis = 0; axis < 3; ++axis) {
      const LevelAxis& along = level.plan.axes[axis];
      at_wall[axis] = along.is_beyond_wall(cell[axis] - 1) || along.is_beyond_wall(cell[axis] + 1);
      if (along.is_beyond_wall(cell[axis] - 1)) continue;
      const Index before = number(next_to(cell, axis, cell[axis] == 0 ? shape[axis] - 1 : -1));
      const double coupling = variable ? faces[axis].at(cell) : couplings[axis];
      matrix(number(cell), before) -= coupling;
      matrix(before, number(cell)) -= coupling;
    }
    matrix(number(cell), number(cell)) +=
        variable ? diagonals.at(cell) : diagonal_of(level.plan, couplings, at_wall);
  });
  return matrix;
}

}  // namespace

DirectSolver::DirectSolver(const RankContext& context, const GridLevel& level) {
  const Index n = volume(level.layout.owned);
  if (n == 0) return;
  const bool singular = context.plan.singular();
  Eigen::MatrixXd matrix = matrix_of(context.plan, level);
  // The constant gets an eigenvalue like the others', and then loses its part of the inverse.
  const auto count = static_cast<double>(n);
  const double eigenvalue = matrix.trace() > 0 ? matrix.trace() / count : 1;
  if (singular) matrix.array() += eigenvalue / count;
  Eigen::MatrixXd inverse = matrix.partialPivLu().inverse();
  if (singular) inverse.array() -= 1 / (eigenvalue * count);
  inverse_ = Array(n * n, context.operations.memory());
  inverse_.space().copy(inverse.data(), inverse_.data(), n * n * double_bytes);
}

void DirectSolver::solve(const RankContext& context, const GridLevel& level) const {
  const Region whole(context.profiler, level.name);
  if (inverse_.size() == 0) return;
  context.operations.solve_directly(Region(context.profiler, "solve", Activity::compute), inverse_, level.f,
                                    level.u);
}

}  // namespace roofbeam::mg
