#pragma once

#include "common/base/device.hpp"
#include "common/base/json.hpp"
#include "common/parallel/communicator.hpp"
#include "common/simd/instruction_set.hpp"
#include "common/system/placement.hpp"

namespace roofbeam {

/// roofbeam's version, and the program's name, commit, compiler and flags.
Json describe_build();

/// What a reader needs to repeat a run: the build, the first node's hardware, MPI and the placement.
/// Collective.
Json describe_environment(const Communicator& world, const Placement& placement,
                          InstructionSet instruction_set, Device device = Device::cpu);

/// How its times came about.
std::string kind_of_run();

}  // namespace roofbeam
