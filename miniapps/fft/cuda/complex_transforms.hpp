#pragma once

#include <functional>

#include "miniapps/fft/cuda/kernels.hpp"

namespace roofbeam::fft::cuda {

/// Queues the transforms of a whole batch, in place and without a factor.
using ComplexTransforms = std::function<void(bool is_forward)>;

/// By cuFFT or, in emulation, by FFTW. Throws std::bad_alloc.
ComplexTransforms plan_complex_transforms(int cells, const ComplexBatch& batch, bool is_contiguous);

}  // namespace roofbeam::fft::cuda
