#pragma once

#include "miniapps/mg/backend.hpp"

namespace roofbeam::mg::cuda {

/// On the calling thread's current GPU, for a plan whose target is one.
Backend backend();

}  // namespace roofbeam::mg::cuda
