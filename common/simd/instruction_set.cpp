#include "common/simd/instruction_set.hpp"

namespace roofbeam {

std::vector<InstructionSet> supported_instruction_sets() {
  std::vector sets{InstructionSet::baseline};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back(InstructionSet::avx2);
    if (__builtin_cpu_supports("avx512f")) sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

}  // namespace roofbeam
