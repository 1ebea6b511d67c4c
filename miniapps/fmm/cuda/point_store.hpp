#pragma once

// A rank's points in the tree's order, with the sums at its targets. The functions are those of `Operations`.

#include "common/gpu/table.hpp"
#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cuda/views.hpp"

namespace roofbeam::fmm::cuda {

class PointsOnGpu {
 public:
  const PointView& view() const { return view_; }

  void take_points(const Region& region, const EssentialTree& tree, std::span<const Records> sets);
  double take_charges(const Region& region, const Strided& charges);
  void begin_sums(const Region& region, double unit);
  void give_results(const Region& region, double unit, const Results& results);

  Moments moments(const Region& region, double period);
  void add_background(const Region& region, double period, const Moments& all) const;

 private:
  PointView view_;
  std::array<gpu::Room<Point>, 2> points_;
  std::array<gpu::Room<Index>, 2> origins_;
  const Index* origins_of_targets_ = nullptr;
  gpu::Room<double> sums_;
  gpu::Room<double> partials_;
  gpu::Table<std::array<Range, 2>> coincident_;  ///< All points of such leaves, by the set.
};

}  // namespace roofbeam::fmm::cuda
