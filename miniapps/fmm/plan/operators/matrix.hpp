#pragma once

// Dense matrices for building the operators, and their packed form for applying them.

#include <array>
#include <concepts>
#include <vector>

#include "common/system/array.hpp"
#include "miniapps/fmm/plan/operators/products.hpp"

namespace roofbeam::fmm {

/// The distance between rows of this many values, which leaves room for whole vectors.
constexpr Index row_stride(Index values) { return round_up(values, widest_vector); }

class Matrix {
 public:
  Matrix() = default;
  /// Of zeros.
  Matrix(Index rows, Index columns) : rows_(rows), columns_(columns), values_(rows * row_stride(columns)) {}
  template <class Entry>
  Matrix(Index rows, Index columns, Entry entry) : Matrix(rows, columns) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j) (*this)[i][j] = entry(i, j);
    }
  }

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  double* operator[](Index row) { return values_.data() + row * row_stride(columns_); }
  const double* operator[](Index row) const { return values_.data() + row * row_stride(columns_); }
  Matrix transposed() const;
  /// The top left corner.
  Matrix corner(Index rows, Index columns) const;

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> values_;
};

inline auto entries_of(const Matrix& matrix) {
  return [&matrix](Index i, Index j) { return matrix[i][j]; };
}

/// A matrix as the kernels take it, to multiply rows from the right.
template <class Real>
class Packed {
 public:
  Packed() = default;
  template <class Entry>
  Packed(const ProductKernels<Real>& products, Index depth, Index width, Entry entry) {
    assign(products, depth, width, entry);
  }
  Packed(const ProductKernels<Real>& products, const Matrix& matrix)
      : Packed(products, matrix.rows(), matrix.columns(), entries_of(matrix)) {}

  template <class Entry>
  void assign(const ProductKernels<Real>& products, Index depth, Index width, Entry entry) {
    lie_at(own_values_.hold(shape(products, depth, width)));
    fill(entry);
  }

  // The steps of `assign`, for a matrix in memory that is not its own.

  /// Returns how many values it takes.
  Index shape(const ProductKernels<Real>& products, Index depth, Index width) {
    products_ = products;
    depth_ = depth;
    width_ = width;
    return depth * round_up(width, products.lanes);
  }
  void lie_at(Real* values) { values_ = values; }
  void fill(const Matrix& matrix) { fill(entries_of(matrix)); }
  template <std::invocable<Index, Index> Entry>
  void fill(Entry entry) {
    Real* value = values_;
    for (Index first = 0; first < width_; first += products_.lanes) {
      for (Index i = 0; i < depth_; ++i) {
        for (Index j = first; j < first + products_.lanes; ++j)
          *value++ = j < width_ ? static_cast<Real>(entry(i, j)) : 0;
      }
    }
  }

  Index depth() const { return depth_; }
  Index width() const { return width_; }
  Index flops_for_a_row() const { return 2 * depth_ * width_; }
  Strips<Real> strips() const { return {values_, depth_, ceil_div(width_, products_.lanes)}; }

  /// Multiplies rows that follow each other at their `row_stride`, and stores or adds the results likewise.
  void apply(const Real* from, Index rows, Real* to, bool add = false) const {
    constexpr Index batch = 48;
    std::array<const Real*, batch> inputs{};
    std::array<Real*, batch> outputs{};
    for (Index first = 0; first < rows; first += batch) {
      const Index count = std::min(batch, rows - first);
      for (Index i = 0; i < count; ++i) {
        inputs[i] = from + (first + i) * row_stride(depth_);
        outputs[i] = to + (first + i) * row_stride(width_);
      }
      products_.multiply(inputs.data(), count, strips(), outputs.data(), add);
    }
  }

 private:
  ProductKernels<Real> products_{};
  Index depth_ = 0;
  Index width_ = 0;
  Real* values_ = nullptr;
  Buffer<Real> own_values_;
};

Matrix operator*(const Matrix& left, const Packed<double>& right);
Matrix product(const Products& products, const Matrix& left, const Matrix& right);

/// rows = mix * given, with `mix` lower triangular.
struct Orthonormal {
  Matrix rows;
  Matrix mix;
};

/// There are no more rows than columns. `mix` means something only if the rows are independent.
Orthonormal orthonormalise(const Products& products, Matrix given);

}  // namespace roofbeam::fmm
