#pragma once

#include <vector>

#include "miniapps/fmm/cpu/kernels/kernels.hpp"

namespace roofbeam::fmm::cpu {

/// As `Operations` describes them.
std::vector<ReferenceSum> reference_sums(const Kernels& kernels, const Plan& plan, double accuracy,
                                         const Strided& sources, const Strided& charges,
                                         const Strided& targets);

}  // namespace roofbeam::fmm::cpu
