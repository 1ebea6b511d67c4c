#include "miniapps/fmm/plan/operators/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace roofbeam::fmm {
namespace {

/// Of Householder's reflection that clears a row beyond `first`. Its squared length is 2, or else 0.
void find_normal(const double* row, Index first, Index length, double* normal) {
  const double norm = std::sqrt(std::transform_reduce(row + first, row + length, row + first, 0.0));
  if (norm == 0) return;
  const double scale = 1 / (std::sqrt(norm) * std::sqrt(norm + std::abs(row[first])));
  for (Index j = first; j < length; ++j) normal[j] = scale * row[j];
  normal[first] += scale * std::copysign(norm, row[first]);
}

Matrix inverse_of_lower_triangle(const Matrix& lower) {
  Matrix inverse(lower.rows(), lower.rows());
  for (Index i = 0; i < lower.rows(); ++i) {
    double* row = inverse[i];
    row[i] = 1;
    for (Index k = 0; k < i; ++k) {
      const double factor = lower[i][k];
      for (Index j = 0; j <= k; ++j) row[j] -= factor * inverse[k][j];
    }
    for (Index j = 0; j <= i; ++j) row[j] /= lower[i][i];
  }
  return inverse;
}

}  // namespace

Matrix Matrix::transposed() const {
  return {columns_, rows_, [this](Index i, Index j) { return (*this)[j][i]; }};
}

Matrix Matrix::corner(Index rows, Index columns) const {
  return {rows, columns, [this](Index i, Index j) { return (*this)[i][j]; }};
}

Matrix operator*(const Matrix& left, const Packed<double>& right) {
  Matrix result(left.rows(), right.width());
  right.apply(left[0], left.rows(), result[0]);
  return result;
}

Matrix product(const Products& products, const Matrix& left, const Matrix& right) {
  return left * Packed<double>(products, right);
}

Orthonormal orthonormalise(const Products& products, Matrix given) {
  const Index count = given.rows();
  const Index length = given.columns();
  Matrix normals(count, length);
  const auto reflect_from = [&](Index i, Matrix& matrix) {
    const Index first = i / widest_vector * widest_vector;
    const Index stride = row_stride(length);
    products.reflect_rows(normals[i] + first, stride - first, matrix[i] + first, count - i, stride);
  };
  for (Index i = 0; i < count; ++i) {
    find_normal(given[i], i, length, normals[i]);
    reflect_from(i, given);
  }
  Matrix rows(count, length);
  for (Index i = count - 1; i >= 0; --i) {
    rows[i][i] = 1;
    reflect_from(i, rows);
  }
  return {std::move(rows), inverse_of_lower_triangle(given)};
}

}  // namespace roofbeam::fmm
