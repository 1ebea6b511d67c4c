#pragma once

#include "common/base/work.hpp"
#include "common/gpu/table.hpp"
#include "miniapps/fft/cuda/complex_transforms.hpp"
#include "miniapps/fft/plan/plan.hpp"

namespace roofbeam::fft::cuda {

/// The transforms along one axis, with their tables. Each returns the work that it has queued.
class AxisPass {
 public:
  /// For at most so many lines at a time.
  AxisPass(const Plan& plan, int axis, Index most_lines);

  const AxisView& view() const { return view_; }
  /// Of so many lines, in one direction.
  Work work_of(Index lines) const { return {lines * line_flops_, 2 * double_bytes * lines * view_.cells}; }

  Work transform(const LinesInPlanes& lines, Direction way) const;
  Work solve(const LinesInPlanes& lines, const Across& across) const;

 private:
  void plan_stages(const std::vector<int>& radices);
  template <class Run>
  void in_batches(LinesInPlanes lines, const Run& run) const;

  AxisView view_;
  gpu::Table<gpu::Two<double>> roots_;
  gpu::Table<gpu::Two<double>> turns_;
  gpu::Table<int> places_;
  gpu::Table<double> eigenvalues_;
  Index line_flops_ = 0;
  Index dividing_flops_ = 0;
  // Where the axis has no stages:
  gpu::Room<gpu::Two<double>> scratch_;
  ComplexBatch batch_;
  ComplexTransforms complex_;
};

}  // namespace roofbeam::fft::cuda
