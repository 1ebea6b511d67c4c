#pragma once

// What the models of a level's passes and of its exchanges have in common.

#include <vector>

#include "common/base/region_model.hpp"
#include "miniapps/mg/convergence.hpp"
#include "miniapps/mg/model/grid_sums.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg {

struct ModelledSolve {
  const Plan& plan;
  Index cycles;
  const Effort& effort;

  bool conjugate_gradients() const { return plan.method() == Method::cg; }
  bool full() const { return plan.method() == Method::fmg && !effort.guessed; }
  Index starts_from_zero() const { return (effort.guessed ? 0 : 1) + effort.corrections; }
};

/// How often each leg of a cycle runs on a level.
struct Visits {
  Index from_zero = 0;
  Index from_current = 0;
  Index from_coarser = 0;
  Index measured = 0;  ///< Those that end with the norm of the residual.

  Index all() const { return from_zero + from_current + from_coarser; }
};

/// How many arrays of its size a level's passes go through.
Index fields_on(const Plan& plan, std::size_t index);

/// Adds the regions of one level to a list.
class LevelRegions {
 public:
  LevelRegions(const ModelledSolve& solve, Index index, std::vector<models::RegionModel>& regions);

 protected:
  bool red_black() const { return plan_.choices().smoother == Smoother::sor; }
  Index steps_of(int leg) const { return Index{red_black() ? 2 : 1} * plan_.choices().sweeps[leg]; }
  Index restrictions_of_f() const { return solve_.full() ? 1 : 0; }
  /// The norms of the residual that take a pass of their own.
  Index measured_apart() const { return plan_.measures_in_leg() ? 0 : visits_.measured; }

  /// The regions that follow stand beside the levels, and work in double precision.
  void leave_level();
  /// Adds nothing if there are no calls.
  void add(const char* name, Index calls, const Load& load) const;

  const ModelledSolve& solve_;
  const Plan& plan_;
  Index word_;  ///< The bytes of a value.
  Index index_;
  const LevelPlan& level_;
  Visits visits_;
  Index working_set_bytes_;
  std::vector<models::RegionModel>& regions_;
  bool in_level_ = true;
};

}  // namespace roofbeam::mg
