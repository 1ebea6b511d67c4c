// Stands in for cuBLAS in emulation.

#include <algorithm>

#include "common/gpu/emulation/emulation.hpp"
#include "miniapps/fmm/cuda/products.hpp"

namespace roofbeam::fmm::cuda {

Multiply make_multiply() {
  return [](DenseRows from, Index rows, const MatrixOnGpu& matrix, DenseRows to, bool adds) {
    gpu::emulation::queue([=, depth = matrix.depth, width = matrix.width, values = matrix.values.data()] {
      for (Index row = 0; row < rows; ++row) {
        double* const sums = to[row];
        if (!adds) std::fill_n(sums, width, 0);
        for (Index k = 0; k < depth; ++k) {
          const double factor = from[row][k];
          const double* const of_matrix = values + k * row_stride(width);
          for (Index j = 0; factor != 0 && j < width; ++j) sums[j] += factor * of_matrix[j];
        }
      }
    });
  };
}

}  // namespace roofbeam::fmm::cuda
