#pragma once

#include <mutex>

namespace roofbeam {

/// FFTW's planner serves the whole process, and solvers may be made on several threads at once. Hold this
/// while making or destroying a plan, and while reading or writing wisdom.
inline std::unique_lock<std::mutex> fftw_planner_lock() {
  static std::mutex planner;
  return std::unique_lock(planner);
}

}  // namespace roofbeam
