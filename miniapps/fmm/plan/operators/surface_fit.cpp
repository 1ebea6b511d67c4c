#include "miniapps/fmm/plan/operators/surface_fit.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace roofbeam::fmm {
namespace {

/// The nodes above zero of the Gauss-Legendre rule on [-1/2, 1/2], each with its weight.
std::vector<std::array<double, 2>> gauss_half(Index count) {
  const auto n = static_cast<unsigned>(count);
  std::vector<std::array<double, 2>> rule;
  for (unsigned i = 0; i < n / 2; ++i) {
    const auto slope = [n](double x) {
      return n * (x * std::legendre(n, x) - std::legendre(n - 1, x)) / (x * x - 1);
    };
    double x = std::cos(std::numbers::pi * (i + 0.75) / (n + 0.5));
    for (int step = 0; step < 6; ++step) x -= std::legendre(n, x) / slope(x);
    rule.push_back({x / 2, 1 / ((1 - x * x) * slope(x) * slope(x))});
  }
  return rule;
}

std::vector<Position> with_mirror_images(std::span<const WeightedPoint> octant) {
  std::vector<Position> points;
  for (int reflection = 0; reflection < 8; ++reflection) {
    for (const WeightedPoint& point : octant) {
      Position& image = points.emplace_back(point.at);
      for (int axis = 0; axis < 3; ++axis) image[axis] *= (reflection >> axis & 1) != 0 ? -1 : 1;
    }
  }
  return points;
}

}  // namespace

std::vector<WeightedPoint> gauss_octant(Index face_points) {
  const auto rule = gauss_half(face_points);
  std::vector<WeightedPoint> points;
  for (const auto [u, u_weight] : rule) {
    for (const auto [v, v_weight] : rule) {
      for (const Position& at : {Position{0.5, u, v}, Position{v, 0.5, u}, Position{u, v, 0.5}})
        points.push_back({at, u_weight * v_weight});
    }
  }
  return points;
}

SurfaceFit::SurfaceFit(const Products& products, const Harmonics& harmonics,
                       std::span<const WeightedPoint> octant)
    : products_(products),
      harmonics_(harmonics),
      points_(with_mirror_images(octant)),
      analysis_(harmonics.terms(), 8 * std::ssize(octant)),
      polynomials_(harmonics.terms(), harmonics.terms()) {
  const Index count = std::ssize(octant);
  const Matrix values = harmonics.at(std::span(points_).first(count));
  // Harmonics of different parity are orthogonal already.
  for (int parity = 0; parity < 8; ++parity) {
    std::vector<Index> terms;
    for (Index term = 0; term < harmonics.terms(); ++term) {
      if (harmonics.odd_axes(term) == parity) terms.push_back(term);
    }
    if (terms.empty()) continue;
    const auto [rows, mix] = orthonormalise(Matrix(std::ssize(terms), count, [&](Index i, Index point) {
      return values[terms[i]][point] * std::sqrt(octant[point].weight);
    }));
    for (Index i = 0; i < std::ssize(terms); ++i) {
      for (Index j = 0; j <= i; ++j) polynomials_[terms[i]][terms[j]] = mix[i][j];
      for (Index point = 0; point < 8 * count; ++point) {
        analysis_[terms[i]][point] = harmonics.signs(to_int(point / count))[terms[i]] *
                                     rows[i][point % count] * std::sqrt(octant[point % count].weight) / 8;
      }
    }
  }
}

Matrix SurfaceFit::equivalent_charges() const {
  return product(products_, polynomials_.transposed(), analysis_);
}

Matrix SurfaceFit::moved_harmonics(std::span<const Position> moved) const {
  Matrix factors = product(products_, harmonics_.at(moved), analysis_.transposed());
  // A move raises no degree. Rounding there would leak a large potential into a small box's gradient.
  for (Index i = 0; i < factors.rows(); ++i)
    std::fill(factors[i] + cosine_index(Harmonics::degree_of(i) + 1, 0), factors[i] + factors.columns(), 0);
  return product(products_, factors, polynomials_);
}

Matrix SurfaceFit::shift_to_child() const {
  std::vector<Position> in_parent = points_;
  for (Position& at : in_parent) at = {at[0] / 2 + 0.25, at[1] / 2 + 0.25, at[2] / 2 + 0.25};
  return moved_harmonics(in_parent);
}

/// The lower a degree, the less of the error goes with it. The rate is fitted to measured errors.
std::vector<double> SurfaceFit::error_weights() const {
  constexpr double fall_with_each_degree = 0.75;
  const Matrix values = harmonics_.at(points_);
  std::vector<double> weights;
  for (Index term = 0; term < harmonics_.terms(); ++term) {
    const double* row = values[term];
    const double mean_square =
        std::inner_product(row, row + values.columns(), row, 0.0) / real(values.columns());
    weights.push_back(std::pow(fall_with_each_degree, harmonics_.degree() - Harmonics::degree_of(term)) /
                      mean_square);
  }
  return weights;
}

}  // namespace roofbeam::fmm
