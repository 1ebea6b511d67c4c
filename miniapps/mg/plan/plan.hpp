#pragma once

// The levels, and who owns what on each: no MPI and no data.
//
// Every level is a uniform grid on the whole box. An axis of n cells coarsens to ceil(n / 2), so for odd n
// the cells do not nest, but coarse cell K always lies within fine cells 2K - 1 to 2K + 1.

#include <algorithm>
#include <vector>

#include "common/poisson/problem.hpp"
#include "common/system/target.hpp"
#include "miniapps/mg/plan/choices.hpp"
#include "miniapps/mg/plan/field_layout.hpp"

namespace roofbeam::mg {

inline constexpr Index most_direct_cells = 64;
inline constexpr std::string_view small_levels_region = "small_levels";

/// One axis of one level. The vectors go by position on the process grid, and a range may be empty.
struct LevelAxis {
  poisson::Axis grid;
  std::vector<Range> owned;
  bool coarsens = false;
  std::vector<Range> image;  ///< The next level's cells that lie over each range.
  Index depth = 0;           ///< Of the ghost cells of u and f.
  Index margin = 0;          ///< How far restriction reaches beyond a rank's own cells.
  Index image_depth = 0;     ///< How far interpolation reaches beyond the image.

  bool periodic() const { return grid.boundary == poisson::Boundary::periodic; }
  /// Around such an axis, the first and the last cell have the same colour.
  bool is_odd_ring() const { return periodic() && grid.cells % 2 == 1; }
  bool is_beyond_wall(Index cell) const { return !periodic() && (cell < 0 || cell >= grid.cells); }
  /// `range` grown at both ends, but not through a wall.
  Range grown(Range range, Index by) const;
};

/// How many of a fused leg's steps share a pass. All but a GPU take the whole leg.
enum class LegPasses : std::uint8_t { whole, sweeps, each_step };

struct LevelPlan {
  std::array<LevelAxis, 3> axes;
  /// Each leg of the cycle is one pass over memory, with one deep exchange before it.
  bool fused = false;
  LegPasses legs = LegPasses::whole;
  /// The GPU's blocks take its sweeps side by side, and so leave their u in another field.
  bool marches = false;
  /// The next level has other owners than the images, so data move on the way down and up.
  bool gathers = false;
  double omega = 1;  ///< The smoother's weight.

  Shape shape() const { return {axes[0].grid.cells, axes[1].grid.cells, axes[2].grid.cells}; }
  /// How many ranks along each axis have cells.
  Shape active_ranks() const;
  Shape margins() const { return {axes[0].margin, axes[1].margin, axes[2].margin}; }
  /// A fused leg colours the ghosts of an odd ring unlike their originals, so the two part ways.
  bool ghosts_drift() const;
  Box owned(const Shape& position) const;
  Box grown(const Box& box, const Shape& depth) const {
    return {axes[0].grown(box[0], depth[0]), axes[1].grown(box[1], depth[1]),
            axes[2].grown(box[2], depth[2])};
  }
  /// The cells under a coarse one.
  Index children() const { return Index{1} << std::ranges::count_if(axes, &LevelAxis::coarsens); }
};

/// The same on every rank. Its axes are the solver's own: `order` says which of the user's each one is.
class Plan {
 public:
  /// Throws InputError for a problem or choices that cannot work.
  Plan(const poisson::Problem& problem, const Choices& choices, Index ranks, const Target& target = {});

  const poisson::Problem& problem() const { return problem_; }
  const Choices& choices() const { return choices_; }
  const Target& target() const { return target_; }
  Method method() const { return method_; }
  Interpolation interpolation() const { return interpolation_; }
  /// With aggregates, only the ranks' boxes on the finest of `levels` are used.
  Coarsening coarsening() const { return coarsening_; }
  bool singular() const { return problem_.is_singular(); }
  /// A small residual may then go with a wrong u, so the solver keeps what it needs to bound the error.
  bool may_hide_errors() const;
  /// The cycles find corrections in single precision, and only u, f and their residual are in double.
  bool is_mixed() const { return is_mixed_; }
  /// Of a value on the levels of a cycle.
  Index value_bytes() const { return is_mixed_ ? single_bytes : double_bytes; }
  /// Whether a cycle's last leg also finds the residual. With drifting ghosts, that is only an estimate,
  /// which is all that a mixed plan asks of it.
  bool measures_in_leg() const {
    return levels_.front().fused && (is_mixed_ || !levels_.front().ghosts_drift());
  }
  const std::array<int, 3>& order() const { return order_; }
  Index ranks() const { return ranks_; }
  /// Of the first ranks, which may be fewer than all.
  const Shape& grid() const { return grid_; }
  bool is_on_grid(Index rank) const { return rank < volume(grid_); }
  /// Those that have no cells, on the grid or off it.
  Index idle_ranks() const { return ranks_ - volume(levels_.front().active_ranks()); }
  /// The finest first. The last lies on rank 0, and is solved directly.
  const std::vector<LevelPlan>& levels() const { return levels_; }

  /// On a GPU, the levels from this one on lie on rank 0 and are launched as one. Elsewhere there are none.
  std::size_t first_small_level() const { return first_small_level_; }

  /// The ranks off the grid share one further position along x, which has no cells.
  Shape position_of(Index rank) const {
    if (!is_on_grid(rank)) return {grid_[0], 0, 0};
    return {rank / grid_[2] / grid_[1], rank / grid_[2] % grid_[1], rank % grid_[2]};
  }
  Index rank_at(const Shape& position) const {
    return (position[0] * grid_[1] + position[1]) * grid_[2] + position[2];
  }

  /// From the solver's axes to the user's.
  template <class Value>
  std::array<Value, 3> for_user(const std::array<Value, 3>& values) const {
    std::array<Value, 3> theirs{};
    for (int axis = 0; axis < 3; ++axis) theirs[order_[axis]] = values[axis];
    return theirs;
  }
  /// How far apart neighbours along each of the solver's axes lie in the user's array of this box.
  Shape strides_for_user(const Box& box) const;

 private:
  void set_grid(const LevelPlan& finest);
  std::vector<Range> owners(int axis, Index cells, Index parts) const;
  LevelPlan coarsen(LevelPlan& fine) const;
  bool single_precision_serves() const;
  void choose_depths(LevelPlan& level) const;
  void choose_launches();

  poisson::Problem problem_;
  Choices choices_;
  Target target_;
  Method method_;
  Interpolation interpolation_;
  Coarsening coarsening_;
  std::array<int, 3> order_;
  Index ranks_;
  bool is_mixed_ = false;
  Shape grid_{};
  std::vector<LevelPlan> levels_;
  std::size_t first_small_level_ = 0;
};

}  // namespace roofbeam::mg
