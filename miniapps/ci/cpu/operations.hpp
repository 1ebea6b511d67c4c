#pragma once

#include "miniapps/ci/backend.hpp"
#include "miniapps/ci/cpu/kernels/kernels.hpp"

namespace roofbeam::ci::cpu {

Backend backend(const Kernels& kernels);

}  // namespace roofbeam::ci::cpu
