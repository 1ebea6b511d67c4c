// Stands in for cuFFT in emulation.

#include <fftw3.h>

#include <memory>

#include "common/gpu/emulation/emulation.hpp"
#include "common/system/fftw_lock.hpp"
#include "miniapps/fft/cuda/complex_transforms.hpp"

namespace roofbeam::fft::cuda {

ComplexTransforms plan_complex_transforms(int cells, const ComplexBatch& batch, bool is_contiguous) {
  return [=](bool is_forward) {
    gpu::emulation::queue([=] {
      const int step = is_contiguous ? 1 : batch.complex_lines;
      const int apart = is_contiguous ? cells : 1;
      auto* const values = reinterpret_cast<fftw_complex*>(batch.values);
      const auto lock = fftw_planner_lock();
      fftw_plan plan =
          fftw_plan_many_dft(1, &cells, batch.complex_lines, values, nullptr, step, apart, values, nullptr,
                             step, apart, is_forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
      fftw_execute(plan);
      fftw_destroy_plan(plan);
    });
  };
}

}  // namespace roofbeam::fft::cuda
