#include "miniapps/fmm/backend.hpp"

#include "common/system/gpu.hpp"
#include "miniapps/fmm/cpu/operations.hpp"
#include "miniapps/fmm/cuda/operations.hpp"

namespace roofbeam::fmm {

Backend backend_for(const Target& target) {
  if (!target.is_gpu()) return kernels(target.instruction_set);
#if ROOFBEAM_HAS_CUDA
  return cuda::backend(cpu::kernels(target.instruction_set).double_products, kernels(target.instruction_set));
#else
  refuse_without_cuda();
#endif
}

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set)); }

}  // namespace roofbeam::fmm
