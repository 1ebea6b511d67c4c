#pragma once

// A Poisson solver by dense matrices, written from the definitions and sharing no code with the project's.

#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <vector>

#include "common/poisson/problem.hpp"

namespace roofbeam::plain {

struct Basis {
  std::vector<std::vector<double>> vectors;  ///< Orthonormal.
  std::vector<double> eigenvalues;
};

inline Basis basis_of(const poisson::Axis& axis, poisson::Operator op) {
  using poisson::Boundary;
  const auto n = static_cast<double>(axis.cells);
  const double h = axis.length / n;
  Basis basis;
  for (Index mode = 0; mode < axis.cells; ++mode) {
    const auto m = static_cast<double>(mode);
    double waves = axis.boundary == Boundary::dirichlet ? (m + 1) / 2 : m / 2;
    if (axis.boundary == Boundary::periodic) waves = 2 * m > n ? m - n : m;
    const double k = 2 * std::numbers::pi * waves / axis.length;
    std::vector<double> vector(axis.cells);
    double norm = 0;
    for (Index i = 0; i < axis.cells; ++i) {
      const double angle = k * h * (static_cast<double>(i) + (axis.boundary == Boundary::periodic ? 0 : 0.5));
      vector[i] = (axis.boundary != Boundary::dirichlet ? std::cos(angle) : 0) +
                  (axis.boundary != Boundary::neumann ? std::sin(angle) : 0);
      norm += vector[i] * vector[i];
    }
    for (double& value : vector) value /= std::sqrt(norm);
    basis.vectors.push_back(vector);
    basis.eigenvalues.push_back(op == poisson::Operator::spectral ? k * k
                                                                  : std::pow(2 * std::sin(k * h / 2) / h, 2));
  }
  return basis;
}

inline std::vector<double> change_basis(const std::vector<double>& field, const Basis& basis, Index stride,
                                        bool to_modes) {
  const Index n = std::ssize(basis.vectors);
  std::vector<double> result(field.size());
  for (Index at = 0; at < std::ssize(field); ++at) {
    const Index i = at / stride % n;
    for (Index j = 0; j < n; ++j)
      result[at] += field[at + (j - i) * stride] * (to_modes ? basis.vectors[i][j] : basis.vectors[j][i]);
  }
  return result;
}

inline std::vector<double> solve(const poisson::Problem& problem, poisson::Operator op,
                                 std::vector<double> field) {
  const auto [nx, ny, nz] = problem.shape();
  const Shape strides{ny * nz, nz, 1};
  const std::array bases{basis_of(problem.axes[0], op), basis_of(problem.axes[1], op),
                         basis_of(problem.axes[2], op)};
  for (int axis = 0; axis < 3; ++axis) field = change_basis(field, bases[axis], strides[axis], true);
  for (Index at = 0; at < std::ssize(field); ++at) {
    const double eigenvalue = bases[0].eigenvalues[at / (ny * nz)] + bases[1].eigenvalues[at / nz % ny] +
                              bases[2].eigenvalues[at % nz];
    field[at] = eigenvalue > 0 ? field[at] / eigenvalue : 0;
  }
  for (int axis = 0; axis < 3; ++axis) field = change_basis(field, bases[axis], strides[axis], false);
  return field;
}

inline std::vector<double> random_field(Index size, unsigned seed = 1) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> field(size);
  for (double& value : field) value = uniform(engine);
  return field;
}

inline std::vector<double> part_of(const std::vector<double>& field, const Shape& shape, const Box& box) {
  std::vector<double> part;
  for (Index x = box[0].begin; x < box[0].end; ++x) {
    for (Index y = box[1].begin; y < box[1].end; ++y) {
      for (Index z = box[2].begin; z < box[2].end; ++z)
        part.push_back(field[(x * shape[1] + y) * shape[2] + z]);
    }
  }
  return part;
}

/// The largest error in one rank's part, relative to the largest value of the whole. NaN counts as infinite.
inline double relative_error(std::span<const double> part, const std::vector<double>& whole,
                             const Shape& shape, const Box& box) {
  double largest = 1e-300;
  for (const double value : whole) largest = std::max(largest, std::abs(value));
  const std::vector<double> expected = part_of(whole, shape, box);
  double error = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error = std::max(error, std::isnan(part[i]) ? HUGE_VAL : std::abs(part[i] - expected[i]));
  }
  return error / largest;
}

}  // namespace roofbeam::plain
