#include "miniapps/fft/backend.hpp"

#include "common/system/gpu.hpp"
#include "miniapps/fft/cpu/operations.hpp"
#include "miniapps/fft/cuda/operations.hpp"

namespace roofbeam::fft {

Backend backend_for(const Target& target) {
  if (!target.is_gpu()) return kernels(target.instruction_set);
#if ROOFBEAM_HAS_CUDA
  return cuda::backend();
#else
  refuse_without_cuda();
#endif
}

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set)); }

}  // namespace roofbeam::fft
