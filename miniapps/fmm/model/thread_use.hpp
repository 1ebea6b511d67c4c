#pragma once

#include <span>

#include "common/base/region_model.hpp"
#include "miniapps/fmm/model/census.hpp"
#include "miniapps/fmm/plan/tasks.hpp"

namespace roofbeam::fmm {

/// A region's passes, each on its own team. Costs have any one unit.
class TeamPasses {
 public:
  explicit TeamPasses(int threads) : phases_(threads) {}

  /// In equal shares.
  TeamPasses& add(double cost, int team, Index times = 1);
  TeamPasses& add(double cost, const Tasks& tasks);
  void write_to(models::RegionModel& region) const;

 private:
  ThreadPhases phases_;
  Index meetings_ = 0;
};

/// Sets the thread use and the meetings of the job's compute regions, for a rank with this much work.
void model_thread_use(const Plan& plan, const Census& own, int threads,
                      std::span<models::RegionModel> regions);

}  // namespace roofbeam::fmm
