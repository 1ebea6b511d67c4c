#pragma once

#include "miniapps/mg/aggregates/cpu/kernels/kernels.hpp"

namespace roofbeam::mg::aggregates::cpu::emulated512 {

Kernels kernels();

}  // namespace roofbeam::mg::aggregates::cpu::emulated512
