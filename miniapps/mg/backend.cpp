#include "miniapps/mg/backend.hpp"

#include "miniapps/mg/cpu/operations.hpp"

namespace roofbeam::mg {

Backend backend_for(const Target& target) { return kernels(target.instruction_set); }

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set)); }

}  // namespace roofbeam::mg
