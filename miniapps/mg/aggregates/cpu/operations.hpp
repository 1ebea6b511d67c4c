#pragma once

#include "miniapps/mg/aggregates/cpu/kernels/kernels.hpp"

namespace roofbeam::mg::aggregates::cpu {

/// The memory must outlive the operations.
Backend backend(const Kernels& kernels, const MemorySpace& memory = host_memory());

}  // namespace roofbeam::mg::aggregates::cpu
