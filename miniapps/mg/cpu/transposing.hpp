#pragma once

// Copies in and out where the plan has moved the user's contiguous axis. They go by tiles, so that whole
// cache lines are used on both sides. Each returns how many cells this worker did.

#include "common/measure/profiler.hpp"
#include "miniapps/mg/backend.hpp"

namespace roofbeam::mg::cpu {

Index transpose_in(const step::CopyIn& copy, const Shape& strides, const Worker& worker);
Index transpose_out(const step::CopyOut& copy, const Shape& strides, const Worker& worker, Findings& found);

}  // namespace roofbeam::mg::cpu
