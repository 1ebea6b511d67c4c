#include "miniapps/ci/backend.hpp"

#include "common/system/gpu.hpp"
#include "miniapps/ci/cpu/operations.hpp"
#include "miniapps/ci/cuda/operations.hpp"

namespace roofbeam::ci {

Backend backend_for(const Target& target) {
  if (!target.is_gpu()) return kernels(target.instruction_set);
#if ROOFBEAM_HAS_CUDA
  return cuda::backend();
#else
  refuse_without_cuda();
#endif
}

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set), cpu::vector_kernels(set)); }

}  // namespace roofbeam::ci
