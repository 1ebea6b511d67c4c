#pragma once

#include "common/gpu/table.hpp"
#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cuda/views.hpp"

namespace roofbeam::fmm::cuda {

/// Some of a list's targets, which one warp takes.
struct TargetSlice {
  int list;
  int begin;
  int end;
};

/// Cuts each list's targets into as few slices of at most so many as it can, at multiples of eight.
std::vector<TargetSlice> slices_of(const Tree& tree, const SourceLists& lists, Index most);

/// A `Source` with its points.
struct SourceRun {
  int begin;
  int end;
  std::uint8_t image;
  bool mutual;
};

class NearField {
 public:
  void arrange(const Plan& plan, const EssentialTree& tree, const TreeView& boxes);
  /// Returns the pairs of a target and a source.
  Index sum(const Region& region, const Plan& plan, const TreeView& boxes, const PointView& points) const;

 private:
  gpu::Table<TargetSlice> slices_;
  gpu::Room<SourceRun> runs_;
  gpu::Room<double> partials_;
  Index pairs_ = 0;
  Index flops_ = 0;
};

}  // namespace roofbeam::fmm::cuda
