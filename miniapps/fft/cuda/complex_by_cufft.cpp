#include <cufft.h>
#include <fmt/format.h>

#include <memory>

#include "common/gpu/cuda_stream.hpp"
#include "miniapps/fft/cuda/complex_transforms.hpp"

namespace roofbeam::fft::cuda {
namespace {

void check(cufftResult code, const char* call) {
  if (code == CUFFT_ALLOC_FAILED) throw std::bad_alloc();
  if (code != CUFFT_SUCCESS)
    throw std::runtime_error(fmt::format("{} failed with the code {}", call, int{code}));
}

}  // namespace

ComplexTransforms plan_complex_transforms(int cells, const ComplexBatch& batch, bool is_contiguous) {
  const int step = is_contiguous ? 1 : batch.complex_lines;
  const int apart = is_contiguous ? cells : 1;
  cufftHandle handle = 0;
  check(cufftPlanMany(&handle, 1, &cells, &cells, step, apart, &cells, step, apart, CUFFT_Z2Z,
                      batch.complex_lines),
        "cufftPlanMany");
  const std::shared_ptr<void> owner(nullptr, [handle](void*) { cufftDestroy(handle); });
  check(cufftSetStream(handle, cudaStreamPerThread), "cufftSetStream");
  return [owner, handle, values = reinterpret_cast<cufftDoubleComplex*>(batch.values)](bool is_forward) {
    gpu::note_work();
    check(cufftExecZ2Z(handle, values, values, is_forward ? CUFFT_FORWARD : CUFFT_INVERSE), "cufftExecZ2Z");
  };
}

}  // namespace roofbeam::fft::cuda
