#pragma once

#include "miniapps/fft/backend.hpp"
#include "miniapps/fft/cpu/kernels/kernels.hpp"

namespace roofbeam::fft::cpu {

/// Shares each pass among the threads, which run these kernels.
Backend backend(const Kernels& kernels);

}  // namespace roofbeam::fft::cpu
