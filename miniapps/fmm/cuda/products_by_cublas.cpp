#include <cublas_v2.h>
#include <fmt/format.h>

#include "common/gpu/cuda_stream.hpp"
#include "miniapps/fmm/cuda/products.hpp"

namespace roofbeam::fmm::cuda {
namespace {

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("{} failed: {}", call, cublasGetStatusString(status)));
}

}  // namespace

Multiply make_multiply() {
  cublasHandle_t made = nullptr;
  check(cublasCreate(&made), "cublasCreate");
  const std::shared_ptr<cublasContext> handle(made, cublasDestroy);
  check(cublasSetStream(made, cudaStreamPerThread), "cublasSetStream");
  return [handle](DenseRows from, Index rows, const MatrixOnGpu& matrix, DenseRows to, bool adds) {
    if (rows == 0) return;
    const double one = 1;
    const double kept = adds ? 1 : 0;
    gpu::note_work();
    // It goes by columns, so it sees the transpose of the whole equation.
    check(cublasDgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, to_int(matrix.width), to_int(rows),
                      to_int(matrix.depth), &one, matrix.values.data(), to_int(row_stride(matrix.width)),
                      from.first, to_int(from.stride), &kept, to.first, to_int(to.stride)),
          "cublasDgemm");
  };
}

}  // namespace roofbeam::fmm::cuda
