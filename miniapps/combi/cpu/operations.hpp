#pragma once

#include "miniapps/combi/backend.hpp"
#include "miniapps/combi/cpu/kernels/kernels.hpp"

namespace roofbeam::combi::cpu {

/// The operations on a rank's threads, with these kernels.
Backend backend(const Kernels& kernels);

}  // namespace roofbeam::combi::cpu
