#include "miniapps/fmm/backend.hpp"

#include "miniapps/fmm/cpu/operations.hpp"

namespace roofbeam::fmm {

Backend backend_for(const Target& target) { return kernels(target.instruction_set); }

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set)); }

}  // namespace roofbeam::fmm
