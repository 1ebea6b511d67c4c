#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "common/record/forecast.hpp"

namespace roofbeam {

/// The model of loops outside the job, which take so many steps on each rank, shared among its threads.
inline models::OutsideModel threaded_pass(models::RunPart part, std::string path, double steps) {
  return {part, {.path = std::move(path), .steps = std::llround(std::min(1e18, steps))}};
}

/// The same, where one thread runs them while the others wait, so that they count once for each thread.
inline models::OutsideModel serial_pass(models::RunPart part, std::string path, double steps,
                                        const Resources& resources) {
  return threaded_pass(part, std::move(path), steps * resources.threads);
}

}  // namespace roofbeam
