#include "miniapps/fmm/plan/operators/matrix.hpp"

// Callers share the work among threads themselves.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/QR>

namespace roofbeam::fmm {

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

Orthonormal orthonormalise(const Matrix& given) {
  const Index count = given.rows();
  const Index length = given.columns();
  Eigen::MatrixXd columns(length, count);
  for (Index i = 0; i < count; ++i) std::copy_n(given[i], length, &columns(0, i));
  const Eigen::HouseholderQR<Eigen::MatrixXd> factors(columns);
  columns.setIdentity();
  columns.applyOnTheLeft(factors.householderQ());
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(count, count);
  factors.matrixQR().topRows(count).triangularView<Eigen::Upper>().solveInPlace(inverse);
  return {{count, length, [&](Index i, Index j) { return columns(j, i); }},
          {count, count, [&](Index i, Index j) { return inverse(j, i); }}};
}

}  // namespace roofbeam::fmm
