#pragma once

// The built-in tasks. Axes count from k = 1.

#include "miniapps/combi/app/line_steps.hpp"
#include "miniapps/combi/app/separable.hpp"
#include "miniapps/combi/model/stepping.hpp"
#include "miniapps/combi/task.hpp"

namespace roofbeam::combi {

class KnownTask : public Task {
 public:
  /// The exact solution after these steps.
  virtual Separable solution(Index steps) const = 0;
  /// What it does for each point. The schedule is left to the caller.
  virtual Stepping stepping() const = 0;
  void first_run(Grid& grid) const override { solution(0).fill(grid.field()); }
  bool first_run_together(const Region& region, std::deque<Grid>& grids) const override;
};

/// Π 4x(1 - x), 1/(1 + Σ x/k), Π (1 + kx) and exp Σ x/k.
enum class Function : std::uint8_t { poly, rational, multilinear, exp };
inline constexpr std::array<std::string_view, 4> function_names{"poly", "rational", "multilinear", "exp"};

class InterpolationTask : public KnownTask {
 public:
  explicit InterpolationTask(Function function) : function_(function) {}

  Separable solution(Index steps) const override;
  Stepping stepping() const override;
  void next_run(Grid& /*grid*/, Range /*steps*/) const override {}

 private:
  Function function_;
};

/// u_t + a·∇u = κΔu on a periodic cube, with a = 1/k, by Lax and Wendroff's scheme along each axis in turn.
class Advection : public KnownTask {
 public:
  Advection(double time_step, double diffusivity) : time_step_(time_step), diffusivity_(diffusivity) {}

  /// The longest that is stable on every grid.
  static double longest_time_step(const Scheme& scheme, double diffusivity);

  Separable solution(Index steps) const override;
  Stepping stepping() const override;
  void next_run(Grid& grid, Range steps) const override;
  bool next_run_together(const Region& region, std::deque<Grid>& grids, Range steps) const override;

 private:
  LineWeights weights_along(const Grid& grid, int axis) const;
  /// All threads share each sweep of all grids, which are not split.
  void share_steps(Worker& worker, std::deque<Grid>& grids, Index values, Index steps) const;
  /// Returns its work. It starts threads or sends messages only where the grid is large or split.
  Work take_steps(Grid& grid, Index steps, bool may_start_threads) const;

  double time_step_;
  double diffusivity_;
};

}  // namespace roofbeam::combi
