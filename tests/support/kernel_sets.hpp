#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/base/text.hpp"
#include "common/simd/instruction_set.hpp"

namespace roofbeam {

/// The kernels of every instruction set that this CPU has, and the eight-lane ones in emulation.
template <class Kernels>
std::vector<std::pair<std::string, Kernels>> kernel_sets(Kernels (*of_set)(InstructionSet),
                                                         Kernels emulated) {
  std::vector<std::pair<std::string, Kernels>> sets{{"emulated512", emulated}};
  for (const InstructionSet set : supported_instruction_sets())
    sets.emplace_back(name_of(set, instruction_set_names), of_set(set));
  return sets;
}

}  // namespace roofbeam
