#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "common/record/forecast.hpp"

namespace roofbeam {

/// The model of loops outside the job, which take so many steps on each rank, shared among its threads.
inline models::OutsideModel threaded_pass(models::RunPart part, std::string path, double steps) {
  return {part, {.path = std::move(path), .steps = std::llround(std::min(1e18, steps)), .meetings = 1}};
}

/// The same, where one thread runs them while the others wait.
inline models::OutsideModel serial_pass(models::RunPart part, std::string path, double steps,
                                        const Resources& resources) {
  models::OutsideModel model = threaded_pass(part, std::move(path), steps);
  model.region.thread_use = 1.0 / resources.threads;
  return model;
}

/// The model of one copy between each rank's host and its GPU, of so many bytes on the largest and on all.
inline models::OutsideModel gpu_transfer(models::RunPart part, std::string path, Index bytes,
                                         Index all_bytes) {
  return {part,
          {.path = std::move(path),
           .total = {.bytes = all_bytes},
           .busiest = {.bytes = bytes},
           .device = Device::cuda,
           .is_transfer = true}};
}

}  // namespace roofbeam
