#include "miniapps/fmm/plan/operators/compression.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <set>

namespace roofbeam::fmm {
namespace {

/// 1/r from a box at this offset, between the first `terms` of the fit's polynomials.
Matrix green_between_boxes(const SurfaceFit& fit, Index terms, const BoxOffset& offset) {
  const Index count = fit.octant_points();
  const Matrix targets(3, count, [&](Index axis, Index point) { return fit.points()[point][axis]; });
  int even_axes = 0;
  for (int axis = 0; axis < 3; ++axis) even_axes |= offset[axis] == 0 ? 1 << axis : 0;
  return fit.between_polynomials(terms, even_axes, [&](Index source, double* const* rows) {
    std::array<Position, 8> images{};
    for (int image = 0; image < 8; ++image) {
      for (int axis = 0; axis < 3; ++axis)
        images[image][axis] = fit.points()[image * count + source][axis] + offset[axis];
    }
    fit.products().green_by_parity(images, {targets[0], targets[1], targets[2]}, count, rows);
  });
}

/// By subspace iteration.
ThinFactors compress(const ExpansionMethod& method, const SurfaceFit& fit, const BoxOffset& offset) {
  const auto [terms, rank] = method.compression(offset);
  const Packed<double> green(fit.products(), green_between_boxes(fit, terms, offset));
  // The transpose is the operator of the opposite offset.
  const auto inverted = [&](const Matrix& rows) {
    return Matrix(rows.rows(), rows.columns(),
                  [&](Index i, Index j) { return rows[i][j] * fit.harmonics().signs(7)[j]; });
  };
  std::mt19937 random(1);
  const Matrix start(rank, terms, [&](Index, Index) { return std::ldexp(random(), -31) - 1; });
  const Matrix of_targets = orthonormalise(fit.products(), start * green).rows;
  const Matrix of_sources = orthonormalise(fit.products(), inverted(inverted(of_targets) * green)).rows;
  return {fit.as_harmonics(of_sources), fit.as_harmonics(of_sources * green)};
}

using AxisOrder = std::array<int, 3>;

/// Takes functions f(x) to f(x[axes[0]], x[axes[1]], x[axes[2]]), which mixes harmonics within each degree.
class AxisPermutation {
 public:
  AxisPermutation() = default;
  AxisPermutation(const SurfaceFit& fit, const AxisOrder& axes) {
    const Harmonics& harmonics = fit.harmonics();
    const std::span octant = std::span(fit.points()).first(fit.octant_points());
    std::vector<Position> moved(octant.begin(), octant.end());
    for (Position& at : moved) at = {at[axes[0]], at[axes[1]], at[axes[2]]};
    const Matrix before = harmonics.at(octant);
    const Matrix after = harmonics.at(moved);
    for (Index n = 0; n <= harmonics.degree(); ++n) {
      Matrix block(2 * n + 1, 2 * n + 1);
      for (int parity = 0; parity < 8; ++parity) {
        int moved_parity = 0;
        for (int axis = 0; axis < 3; ++axis) moved_parity |= (parity >> axis & 1) << axes[axis];
        fit_parity(fit.products(), {after, terms_of(harmonics, n, parity)},
                   {before, terms_of(harmonics, n, moved_parity)}, n * n, block);
      }
      blocks_.emplace_back(fit.products(), block);
    }
  }

  Matrix operator()(const Matrix& functions) const {
    Matrix result(functions.rows(), functions.columns());
    for (Index n = 0; n * n < functions.columns(); ++n) {
      const Matrix mixed =
          Matrix(functions.rows(), 2 * n + 1, [&](Index i, Index j) { return functions[i][n * n + j]; }) *
          blocks_[n];
      for (Index i = 0; i < mixed.rows(); ++i) std::copy_n(mixed[i], mixed.columns(), result[i] + n * n);
    }
    return result;
  }

 private:
  /// Some harmonics' values in the octant.
  struct Picked {
    const Matrix& all;
    std::vector<Index> terms;

    Matrix values() const {
      return {std::ssize(terms), all.columns(), [&](Index i, Index j) { return all[terms[i]][j]; }};
    }
  };

  static std::vector<Index> terms_of(const Harmonics& harmonics, Index degree, int parity) {
    std::vector<Index> terms;
    for (Index term = cosine_index(degree, 0); term < cosine_index(degree + 1, 0); ++term) {
      if (harmonics.odd_axes(term) == parity) terms.push_back(term);
    }
    return terms;
  }

  /// Writes the moved harmonics as sums of the plain ones, into a block that starts at term `first`.
  static void fit_parity(const Products& products, const Picked& moved, const Picked& plain, Index first,
                         Matrix& block) {
    if (moved.terms.empty()) return;
    const auto [rows, mix] = orthonormalise(products, plain.values());
    const Matrix factors = product(products, product(products, moved.values(), rows.transposed()), mix);
    for (Index i = 0; i < factors.rows(); ++i) {
      for (Index j = 0; j < factors.columns(); ++j)
        block[moved.terms[i] - first][plain.terms[j] - first] = factors[i][j];
    }
  }

  std::vector<Packed<double>> blocks_;
};

constexpr std::array<AxisOrder, 5> axis_orders{{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}};

}  // namespace

/// The nearest have the highest ranks.
std::vector<BoxOffset> computed_offsets() {
  std::vector<BoxOffset> offsets;
  for (int x = 2; x <= 3; ++x) {
    for (int y = 0; y <= x; ++y) {
      for (int z = 0; z <= y; ++z) offsets.push_back({x, y, z});
    }
  }
  return offsets;
}

M2lCompression m2l_compression(const ExpansionMethod& method, const SurfaceFit& fit) {
  const auto permutations = std::make_shared<std::array<AxisPermutation, axis_orders.size()>>();
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < axis_orders.size(); ++i) (*permutations)[i] = {fit, axis_orders[i]};
  return [method, &fit, permutations](const BoxOffset& computed, const TakeFactors& take) {
    const ThinFactors factors = compress(method, fit, computed);
    take(computed, factors);
    std::set taken{computed};
    for (std::size_t i = 0; i < axis_orders.size(); ++i) {
      BoxOffset offset{};
      for (int axis = 0; axis < 3; ++axis) offset[axis_orders[i][axis]] = computed[axis];
      const AxisPermutation& permuted = (*permutations)[i];
      if (taken.insert(offset).second) take(offset, {permuted(factors.sources), permuted(factors.targets)});
    }
  };
}

}  // namespace roofbeam::fmm
