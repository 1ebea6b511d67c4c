#pragma once

#include "models/fitting/runs.hpp"

namespace roofbeam::models {

/// The `roofline` of one of the machine's GPUs, and by file what the paper's models make of the `runs` on
/// them.
Json describe_gpu_models(const Gpus& gpus, const std::vector<Run>& runs);

}  // namespace roofbeam::models
