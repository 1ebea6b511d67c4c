#pragma once

#include "miniapps/fft/backend.hpp"

namespace roofbeam::fft::cuda {

/// On the calling thread's current GPU.
Backend backend();

}  // namespace roofbeam::fft::cuda
