#pragma once

// Lists of steps as launches.

#include "common/measure/profiler.hpp"
#include "miniapps/mg/cuda/level_view.hpp"

namespace roofbeam::mg::cuda {

class Launcher {
 public:
  explicit Launcher(const GpuTraits& gpu) : multiprocessors_(to_int(gpu.multiprocessors)) {}

  /// As `Operations::run`. It waits only for steps that find something.
  Findings run(const Region& region, const LevelView& level, std::span<const Step> steps);

 private:
  /// Each returns what it has found.
  template <class Real>
  Findings run_leg(const LevelView& level, std::span<const Step> steps);
  Findings run_kernel(const StepKernel& kernel, const Box& cells, bool finds);
  Findings fetch_findings(Index blocks) const;

  int multiprocessors_;
  gpu::Room<double> findings_;
};

}  // namespace roofbeam::mg::cuda
