#pragma once

#include "miniapps/ci/backend.hpp"

namespace roofbeam::ci::cuda {

/// On the calling thread's current GPU.
Backend backend();

}  // namespace roofbeam::ci::cuda
