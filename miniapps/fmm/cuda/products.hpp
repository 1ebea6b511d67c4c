#pragma once

// Products of dense matrices, by cuBLAS or its stand-in.

#include <functional>

#include "common/gpu/table.hpp"
#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cuda {

/// Rows on the GPU, so many values apart.
struct DenseRows {
  double* first;
  Index stride;

  constexpr double* operator[](Index row) const { return first + row * stride; }
};

class MatrixOnGpu {
 public:
  MatrixOnGpu() = default;
  explicit MatrixOnGpu(const Matrix& matrix)
      : depth(matrix.rows()), width(matrix.columns()), values({matrix[0], matrix[depth]}) {}

  Index flops_for_a_row() const { return 2 * depth * width; }

  Index depth = 0;
  Index width = 0;
  gpu::Table<double> values;  ///< By rows, which `row_stride` parts.
};

/// Queues `to` = so many rows times a matrix, or adds that to it.
using Multiply =
    std::function<void(DenseRows from, Index rows, const MatrixOnGpu& matrix, DenseRows to, bool adds)>;

/// For the current GPU.
Multiply make_multiply();

}  // namespace roofbeam::fmm::cuda
