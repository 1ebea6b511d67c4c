#include "miniapps/combi/backend.hpp"

#include "miniapps/combi/cpu/operations.hpp"

namespace roofbeam::combi {

Backend backend_for(const Target& target) { return kernels(target.instruction_set); }

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set)); }

}  // namespace roofbeam::combi
