#pragma once

#include "miniapps/mg/grid_level.hpp"

namespace roofbeam::mg {

/// The levels from `Plan::first_small_level` on. Their steps are too short to be launched or timed one by
/// one, so they are repeated as a whole, in one region.
class SmallLevels {
 public:
  explicit SmallLevels(const RankContext& outer)
      : outer_(outer), context_{outer.plan, outer.world, counter_, outer.operations} {}

  /// What those levels are made with.
  const RankContext& context() const { return context_; }

  /// `work` depends on nothing but `start`.
  void run(Start start, CallableRef<> work) {
    if (outer_.world.rank() != 0) return;
    const Region region(outer_.profiler, small_levels_region, Activity::compute);
    Work& counted = counts_[static_cast<int>(start)];
    outer_.operations.repeat(static_cast<int>(start), [&] {
      {
        const Region all(counter_, small_levels_region);
        work();
      }
      const std::vector<RegionSample> samples = counter_.take();
      counted = std::ranges::find(samples, small_levels_region, &RegionSample::path)->work;
    });
    region.count(counted);
  }

 private:
  const RankContext& outer_;
  Profiler counter_{1};
  RankContext context_;
  std::array<Work, 3> counts_{};
};

}  // namespace roofbeam::mg
