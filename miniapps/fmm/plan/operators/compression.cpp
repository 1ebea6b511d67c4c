#include "miniapps/fmm/plan/operators/compression.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace roofbeam::fmm {
namespace {

/// By subspace iteration on the matrix between orthonormal polynomials, which is never formed.
ThinFactors compress(const ExpansionMethod& method, const SurfaceFit& fit, const BoxOffset& offset) {
  const auto [terms, rank] = method.compression(offset);
  const std::vector<Position>& points = fit.points();
  const Index count = std::ssize(points);
  const Matrix& analysis = fit.analysis();
  const Packed<double> to_charges(fit.products(), terms, count,
                                  [&](Index i, Index j) { return analysis[i][j]; });
  const Packed<double> to_factors(fit.products(), count, terms,
                                  [&](Index i, Index j) { return analysis[j][i]; });
  const Packed<double> green(fit.products(), count, count, [&](Index source, Index target) {
    const auto apart = [&](int axis) { return points[source][axis] - points[target][axis] + offset[axis]; };
    return 1 / std::sqrt(apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2));
  });
  const auto forth = [&](const Matrix& rows) { return rows * to_charges * green * to_factors; };
  // The transpose is the operator of the opposite offset.
  const auto inverted = [&](const Matrix& rows) {
    return Matrix(rows.rows(), rows.columns(),
                  [&](Index i, Index j) { return rows[i][j] * fit.harmonics().signs(7)[j]; });
  };
  std::mt19937 random(1);
  const Matrix start(rank, terms, [&](Index, Index) { return std::ldexp(random(), -31) - 1; });
  const Matrix of_targets = orthonormalise(forth(start)).rows;
  const Matrix of_sources = orthonormalise(inverted(forth(inverted(of_targets)))).rows;
  const Packed<double> to_harmonics(fit.products(), fit.polynomials().corner(terms, terms));
  return {of_sources * to_harmonics, forth(of_sources) * to_harmonics};
}

/// Takes functions f(x) to f(x[axes[0]], x[axes[1]], x[axes[2]]), which mixes harmonics within each degree.
class AxisPermutation {
 public:
  AxisPermutation(const SurfaceFit& fit, const std::array<int, 3>& axes) {
    std::vector<Position> moved = fit.points();
    for (Position& at : moved) at = {at[axes[0]], at[axes[1]], at[axes[2]]};
    const Matrix before = fit.harmonics().at(fit.points());
    const Matrix after = fit.harmonics().at(moved);
    for (Index n = 0; n <= fit.harmonics().degree(); ++n) {
      const auto of_degree = [n](const Matrix& all) {
        return Matrix(2 * n + 1, all.columns(), [&](Index i, Index j) { return all[n * n + i][j]; });
      };
      const auto [rows, mix] = orthonormalise(of_degree(before));
      blocks_.push_back(
          product(fit.products(), product(fit.products(), of_degree(after), rows.transposed()), mix));
    }
  }

  Matrix operator()(const Matrix& functions) const {
    Matrix result(functions.rows(), functions.columns());
    for (Index row = 0; row < functions.rows(); ++row) {
      for (Index term = 0; term < functions.columns(); ++term) {
        const Index n = Harmonics::degree_of(term);
        const double* mix = blocks_[n][term - n * n];
        for (Index j = 0; j <= 2 * n; ++j) result[row][n * n + j] += functions[row][term] * mix[j];
      }
    }
    return result;
  }

 private:
  std::vector<Matrix> blocks_;
};

}  // namespace

void compress_m2l(const ExpansionMethod& method, const SurfaceFit& fit,
                  const std::function<void(const BoxOffset&, const ThinFactors&)>& take) {
  std::vector<BoxOffset> descending;
  for (int index = 0; index < offset_count; ++index) {
    const BoxOffset offset = offset_at(index);
    if (offset[0] > 1 && offset[0] >= offset[1] && offset[1] >= offset[2] && offset[2] >= 0)
      descending.push_back(offset);
  }
  std::vector<ThinFactors> factors(descending.size());
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < descending.size(); ++i) factors[i] = compress(method, fit, descending[i]);

  std::set<BoxOffset> taken;
  std::array axes{0, 1, 2};
  do {
    const AxisPermutation permuted(fit, axes);
    for (std::size_t i = 0; i < descending.size(); ++i) {
      BoxOffset offset{};
      for (int axis = 0; axis < 3; ++axis) offset[axes[axis]] = descending[i][axis];
      if (taken.insert(offset).second)
        take(offset, {permuted(factors[i].sources), permuted(factors[i].targets)});
    }
  } while (std::ranges::next_permutation(axes).found);
}

}  // namespace roofbeam::fmm
