#pragma once

// -∇·(k∇u) = f by eliminating one cell after another. The star-mesh transform only adds conductances, so weak
// links survive at any contrast.

#include "tests/support/plain_multigrid.hpp"

namespace roofbeam::plain {

/// An order of the cells in which neighbours are close: the longest axis slowest, and rings folded.
inline std::vector<Index> banded_order(const poisson::Problem& problem) {
  const Shape shape = problem.shape();
  std::array axes{0, 1, 2};
  std::ranges::sort(axes, std::greater(), [&](int axis) { return shape[axis]; });
  std::vector<Index> order(volume(shape));
  for (Index n = 0; n < volume(shape); ++n) {
    const Shape cell = cell_at({{{0, shape[0]}, {0, shape[1]}, {0, shape[2]}}}, n);
    for (const int axis : axes) {
      const Index folded = std::min(2 * cell[axis], 2 * (shape[axis] - cell[axis]) - 1);
      const bool folds = axis == axes[0] && problem.axes[axis].boundary == poisson::Boundary::periodic;
      order[n] = order[n] * shape[axis] + (folds ? folded : cell[axis]);
    }
  }
  return order;
}

/// In a singular problem, f must sum to zero exactly.
inline Values solve_by_elimination(const poisson::Problem& problem, const Values& k, const Values& f) {
  const Index cells = std::ssize(f);
  const std::vector<Index> order = banded_order(problem);
  const Index band = 2 * cells / std::ranges::max(problem.shape()) + 1;
  Values links(cells * band);  // To the cells that come later.
  Values walls(cells);
  std::vector<long double> u(cells);
  for (Index n = 0; n < cells; ++n) {
    u[order[n]] = f[n];
    for_each_neighbour(problem, n, [&](Index other, double sign, double coupling) {
      const double link = 2 * coupling / (1 / k[n] + 1 / k[other]);
      if (sign < 0) walls[order[n]] += 2 * link;
      if (order[other] > order[n]) links[order[n] * band + order[other] - order[n]] += link;
    });
  }
  if (problem.is_singular()) {
    // Nothing flows through this wall. It stands by a source, where what rounding leaves can reach it.
    const Index n = std::ranges::max_element(f) - f.begin();
    walls[order[n]] = k[n] * std::pow(problem.axes[0].spacing(), -2);
  }
  for (Index i = 0; i < cells; ++i) {
    double* const star = &links[i * band];
    const Index reach = std::min(band, cells - i);
    star[0] = std::accumulate(star + 1, star + reach, walls[i]);
    for (Index j = 1; j < reach; ++j) {
      const double share = star[j] / star[0];
      if (share == 0) continue;
      walls[i + j] += share * walls[i];
      u[i + j] += share * u[i];
      for (Index l = j + 1; l < reach; ++l) links[(i + j) * band + l - j] += share * star[l];
    }
  }
  for (Index i = cells - 1; i >= 0; --i) {
    for (Index j = 1; j < std::min(band, cells - i); ++j) u[i] += links[i * band + j] * u[i + j];
    u[i] /= links[i * band];
  }
  const long double mean = problem.is_singular() ? std::accumulate(u.begin(), u.end(), 0.0L) / cells : 0;
  Values result(cells);
  for (Index n = 0; n < cells; ++n) result[n] = static_cast<double>(u[order[n]] - mean);
  return result;
}

}  // namespace roofbeam::plain
