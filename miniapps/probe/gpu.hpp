#pragma once

#include "common/parallel/communicator.hpp"
#include "models/machine.hpp"

namespace roofbeam::probe {

/// Measures the current GPU, which stands for all of its node. `alone` has only this rank.
models::Gpus probe_gpu(const Communicator& alone);

}  // namespace roofbeam::probe
