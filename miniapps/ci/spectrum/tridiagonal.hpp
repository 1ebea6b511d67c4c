#pragma once

// A small symmetric tridiagonal matrix under plane rotations, which also turn the columns of a second matrix.

#include <span>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::ci {

struct Tridiagonal {
  std::vector<double> diagonal;
  /// Of each row to the next. The last leads out of the matrix.
  std::vector<double> couplings;
  /// Of each row in turn, its vector in some other basis, or a few of that vector's components.
  std::vector<double> columns;

  Index size() const { return std::ssize(diagonal); }
  Index height() const { return diagonal.empty() ? 0 : std::ssize(columns) / size(); }
  std::span<const double> column(Index i) const { return std::span(columns).subspan(i * height(), height()); }
  /// The column that has it.
  Index greatest_first_component() const;
};

/// Of a diagonal matrix whose rows all have couplings to one outside it. Only the last row then has one, and
/// the columns are in the basis of the rows given.
Tridiagonal tridiagonalised(std::span<const double> values, std::span<const double> couplings);

/// Leaves the eigenvalues on the diagonal, in rising order, and their vectors in the columns.
Tridiagonal diagonalised(Tridiagonal matrix);

}  // namespace roofbeam::ci
