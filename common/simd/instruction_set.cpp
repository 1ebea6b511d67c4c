#include "common/simd/instruction_set.hpp"

#include <sys/prctl.h>

namespace roofbeam {

std::vector<InstructionSet> supported_instruction_sets() {
  std::vector sets{InstructionSet::baseline};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back(InstructionSet::avx2);
    if (__builtin_cpu_supports("avx512f")) sets.push_back(InstructionSet::avx512);
  }
#elif defined(ROOFBEAM_HAS_SVE_KERNELS)
  if (const int state = prctl(PR_SVE_GET_VL); state >= 0) {
    const int bits = 8 * (state & PR_SVE_VL_LEN_MASK);
    if (bits == 256) sets.push_back(InstructionSet::sve256);
    if (bits == 512) sets.push_back(InstructionSet::sve512);
  }
#endif
  return sets;
}

}  // namespace roofbeam
