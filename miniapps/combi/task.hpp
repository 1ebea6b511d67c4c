#pragma once

#include <deque>

#include "miniapps/combi/grid.hpp"

namespace roofbeam::combi {

/// A solver on full grids. Each group calls it for each of its grids in turn, on all its ranks. All that a
/// grid needs to go on is in its values, so that another group can take it over.
class Task {
 public:
  virtual ~Task() = default;

  /// Sets the values at the start, which are zero until then.
  virtual void first_run(Grid& grid) const = 0;
  /// Takes these time steps, counted from zero.
  virtual void next_run(Grid& grid, Range steps) const = 0;
  /// As `next_run_together`, and the values are then not cleared.
  virtual bool first_run_together(const Region& /*region*/, std::deque<Grid>& /*grids*/) const {
    return false;
  }
  /// May take them on all of a rank's grids at once, as with a thread for each small one, and says whether it
  /// did. Only a task without a guard is asked, and only where all grids lie on the host.
  virtual bool next_run_together(const Region& /*region*/, std::deque<Grid>& /*grids*/,
                                 Range /*steps*/) const {
    return false;
  }
  /// In any unit, to assign the grids by.
  virtual double cost(const Level& /*level*/, Index points) const { return static_cast<double>(points); }
  /// If so, a run may throw on some ranks only. Those get their exception back, and all others a RunError.
  /// All get a RunError for a value that is not finite, in a grid or from `evaluate`. The guard costs a small
  /// reduction for each grid and each call of `lines`.
  virtual bool needs_guard() const { return false; }
};

/// By a grid's member.
inline auto costs_of(const Task& task, const Scheme& scheme) {
  return [&](int member) { return task.cost(scheme.levels()[member], scheme.grid_points(member)); };
}

/// By member: the greatest that any rank gives, since all must share out the grids by the same numbers. Those
/// of grids that are not chosen are zero. Collective. Throws InputError, or what `cost` throws.
std::vector<double> agreed_costs(const Scheme& scheme, GridChoice choice,
                                 const std::function<double(int)>& cost, const Communicator& ranks);

}  // namespace roofbeam::combi
