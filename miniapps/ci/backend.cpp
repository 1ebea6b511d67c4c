#include "miniapps/ci/backend.hpp"

#include "miniapps/ci/cpu/operations.hpp"

namespace roofbeam::ci {

Backend backend_for(const Target& target) { return kernels(target.instruction_set); }

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set), cpu::vector_kernels(set)); }

}  // namespace roofbeam::ci
