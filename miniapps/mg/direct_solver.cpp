#include "miniapps/mg/direct_solver.hpp"

#include <Eigen/Core>
#include <Eigen/LU>

#include "miniapps/mg/plain_residual.hpp"

namespace roofbeam::mg {

DirectSolver::DirectSolver(Level& level, bool singular) {
  std::vector<Shape> cells;
  for_each_cell(level.layout.owned, [&](const Shape& cell) {
    cells.push_back(cell);
    places_.push_back(&level.u.at(cell) - level.u.values.data());
  });
  const Index n = std::ssize(cells);
  if (n == 0) return;
  Eigen::MatrixXd matrix(n, n);
  for (Index column = 0; column < n; ++column) {
    for (Index row = 0; row < n; ++row) level.u.at(cells[row]) = row == column ? 1 : 0;
    level.fill_ghosts(level.u);
    for (Index row = 0; row < n; ++row)
      matrix(row, column) = -plain_residual(level.plan, level.stencil, level.u, 0, cells[row]).value;
  }
  // The constant gets an eigenvalue like the others', and then loses its part of the inverse.
  const auto count = static_cast<double>(n);
  const double eigenvalue = matrix.trace() > 0 ? matrix.trace() / count : 1;
  if (singular) matrix.array() += eigenvalue / count;
  Eigen::MatrixXd inverse = matrix.partialPivLu().inverse();
  if (singular) inverse.array() -= 1 / (eigenvalue * count);
  inverse_.assign(inverse.data(), inverse.data() + n * n);
  solution_.resize(n);
}

void DirectSolver::solve(const Level& level, Profiler& profiler) {
  const Index n = std::ssize(places_);
  if (n == 0) return;
  const Region region(profiler, "solve", Activity::compute);
  std::ranges::fill(solution_, 0);
  for (Index column = 0; column < n; ++column) {
    const double f = level.f.values.data()[places_[column]];
    for (Index row = 0; row < n; ++row) solution_[row] += inverse_[column * n + row] * f;
    profiler.count({2 * n, n * double_bytes});
  }
  for (Index row = 0; row < n; ++row) level.u.values.data()[places_[row]] = solution_[row];
}

}  // namespace roofbeam::mg
