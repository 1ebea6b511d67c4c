#include "miniapps/fft/backend.hpp"

#include "miniapps/fft/cpu/operations.hpp"

namespace roofbeam::fft {

Backend backend_for(const Target& target) { return kernels(target.instruction_set); }

Backend kernels(InstructionSet set) { return cpu::backend(cpu::kernels(set)); }

}  // namespace roofbeam::fft
