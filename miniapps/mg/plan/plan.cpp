#include "miniapps/mg/plan/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/errors.hpp"
#include "miniapps/mg/plan/process_grid.hpp"
#include "miniapps/mg/plan/sensitivity.hpp"

namespace roofbeam::mg {
namespace {

using poisson::Boundary;

constexpr Index most_cells_for_one_rank = 4096;
constexpr Index deepest_halo = 10;

/// Vectors run along z, and threads divide x. A thin axis is moved out of their way.
std::array<int, 3> choose_order(const Shape& shape) {
  constexpr Index thin = 32;
  std::array order{0, 1, 2};
  const auto cells = [&](int axis) { return shape[order[axis]]; };
  const auto longest = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
  if (cells(2) < thin && cells(longest) >= 2 * cells(2)) std::swap(order[2], order[longest]);
  if (cells(0) < thin && cells(1) >= 2 * cells(0)) std::swap(order[0], order[1]);
  return order;
}

/// A single cell is its own neighbour, which comes to the same as having none.
poisson::Axis with_cells(poisson::Axis axis, Index cells) {
  axis.cells = cells;
  if (cells == 1 && axis.boundary == Boundary::periodic) axis.boundary = Boundary::neumann;
  return axis;
}

/// A smoother smooths only along the axes of strong coupling, so only those with the shortest cells coarsen.
void choose_coarsening(LevelPlan& level) {
  constexpr double alike = 1.4;
  double shortest = std::numeric_limits<double>::infinity();
  for (const LevelAxis& axis : level.axes) {
    if (axis.grid.cells > 1) shortest = std::min(shortest, axis.grid.spacing());
  }
  for (LevelAxis& axis : level.axes) {
    axis.coarsens = axis.grid.cells > 1 && axis.grid.spacing() < alike * shortest;
    axis.image = axis.owned;
    if (!axis.coarsens) continue;
    for (Range& range : axis.image) range = {ceil_div(range.begin, 2), ceil_div(range.end, 2)};
  }
}

/// Of those that may lie on several ranks.
LevelShapes shapes_of_levels(LevelPlan level) {
  LevelShapes shapes{{}, {level.axes[0].periodic(), level.axes[1].periodic(), level.axes[2].periodic()}};
  do {
    shapes.cells.push_back(level.shape());
    choose_coarsening(level);
    for (LevelAxis& axis : level.axes)
      axis.grid.cells = ceil_div(axis.grid.cells, Index{axis.coarsens ? 2 : 1});
  } while (volume(level.shape()) > most_cells_for_one_rank);
  return shapes;
}

/// The best weight depends on how many axes the smoother has to smooth. The red-black ones are measured.
double best_omega(const LevelPlan& level, Smoother smoother, Method method) {
  const auto axes = std::max<Index>(1, std::ranges::count_if(level.axes, &LevelAxis::coarsens));
  if (smoother == Smoother::chebyshev) return 1;
  if (smoother == Smoother::jacobi) return 1 - 1 / static_cast<double>(2 * axes + 1);
  double omega = std::array{0.7, 1.18, method == Method::cg ? 1.2 : 1.3}[axes - 1];
  if (level.ghosts_drift()) return std::min(omega, 1.24);
  // Neighbours of one colour relax at the same time, as under Jacobi, and so bear less.
  for (const LevelAxis& axis : level.axes) {
    if (axis.is_odd_ring()) omega = std::min(omega, axis.grid.cells == 3 ? 1.0 : 1.18);
  }
  return omega;
}

void check_choices(const Choices& choices) {
  const auto [fewest, most] = std::ranges::minmax(choices.sweeps);
  if (fewest < 0 || most < 1 || most > most_sweeps) {
    throw InputError(fmt::format("a cycle needs at least one sweep, and each leg takes 0 to {}, not {}",
                                 most_sweeps, fmt::join(choices.sweeps, " and ")));
  }
  if (const double omega = choices.omega.value_or(1); std::isnan(omega) || omega <= 0 || omega >= 2)
    throw InputError(fmt::format("omega must lie between 0 and 2, and is {}", omega));
}

Coarsening choose_coarsening_kind(const Choices& choices) {
  const Choices usual;
  const bool sets_cycle = choices.names_cycle_option || choices.smoother != usual.smoother ||
                          choices.sweeps != usual.sweeps || choices.omega || choices.interpolation ||
                          choices.passes != usual.passes || choices.coarse_ranks != usual.coarse_ranks;
  const bool is_cg = choices.method.value_or(Method::cg) == Method::cg;
  if (choices.coarsening == Coarsening::aggregates && !is_cg)
    throw InputError("--coarsening aggregates needs --method cg: v and fmg are the textbook cycle, on boxes");
  if (choices.coarsening == Coarsening::aggregates && sets_cycle) {
    throw InputError(
        "--coarsening aggregates has a cycle of its own: --smoother, --sweeps, --omega, --interpolation, "
        "--passes and --coarse-ranks go only with --coarsening boxes");
  }
  if (!choices.variable || !is_cg || sets_cycle) return Coarsening::boxes;
  return choices.coarsening.value_or(Coarsening::aggregates);
}

}  // namespace

Range LevelAxis::grown(Range range, Index by) const {
  if (periodic()) return {range.begin - by, range.end + by};
  return {std::max<Index>(0, range.begin - by), std::min(grid.cells, range.end + by)};
}

Shape LevelPlan::active_ranks() const {
  Shape active{};
  for (int axis = 0; axis < 3; ++axis) active[axis] = std::ranges::count_if(axes[axis].owned, &Range::size);
  return active;
}

bool LevelPlan::ghosts_drift() const { return fused && std::ranges::any_of(axes, &LevelAxis::is_odd_ring); }

Box LevelPlan::owned(const Shape& position) const {
  return {axes[0].owned[position[0]], axes[1].owned[position[1]], axes[2].owned[position[2]]};
}

Plan::Plan(const poisson::Problem& problem, const Choices& choices, Index ranks, const Target& target)
    : problem_(problem.checked()),
      choices_(choices),
      target_(target),
      // Across a jump in the coefficient, linear interpolation can make a cycle diverge. With constant
      // interpolation a cycle is symmetric and positive definite, so conjugate gradients cannot fail.
      method_(choices.method.value_or(choices.variable ? Method::cg : Method::v)),
      interpolation_(choices.interpolation.value_or(
          choices.variable && method_ == Method::cg ? Interpolation::constant : Interpolation::linear)),
      coarsening_(choose_coarsening_kind(choices)),
      order_(choose_order(problem.shape())),
      ranks_(ranks) {
  check_choices(choices);
  is_mixed_ = choices.precision == CyclePrecision::mixed && single_precision_serves();
  LevelPlan level;
  for (int axis = 0; axis < 3; ++axis)
    level.axes[axis].grid = with_cells(problem.axes[order_[axis]], problem.axes[order_[axis]].cells);
  set_grid(level);
  for (int axis = 0; axis < 3; ++axis)
    level.axes[axis].owned = owners(axis, level.shape()[axis], grid_[axis]);
  do {
    LevelPlan coarse = coarsen(level);
    choose_depths(level);
    level.omega = choices.omega.value_or(best_omega(level, choices.smoother, method_));
    levels_.push_back(std::exchange(level, std::move(coarse)));
  } while (volume(level.shape()) > most_direct_cells);
  for (LevelAxis& axis : level.axes) axis.depth = axis.periodic() ? 1 : 0;
  levels_.push_back(std::move(level));
  first_small_level_ = levels_.size();
  if (target.is_gpu()) choose_launches();
}

void Plan::choose_launches() {
  if (choices_.variable) throw InputError("a coefficient needs --device cpu: multigrid on a GPU has none");
  // A smaller level has too few planes to fill the pipeline of a march: 64 cubed, on an H100.
  const Index most_small_cells = 2000 * target_.gpu.multiprocessors;
  const auto halves_exactly = [](const LevelAxis& axis) {
    return axis.coarsens && std::ranges::all_of(axis.owned, [](Range range) { return range.end % 2 == 0; });
  };
  for (LevelPlan& level : levels_) {
    level.marches = level.fused && choices_.sweeps == std::array{2, 2} && method_ != Method::cg &&
                    volume(level.owned({})) > most_small_cells && level.owned({})[1].size() > 1;
    const bool is_whole =
        interpolation_ == Interpolation::linear && std::ranges::all_of(level.axes, halves_exactly);
    level.legs = is_whole ? LegPasses::whole : LegPasses::sweeps;
    if (!level.marches) level.legs = LegPasses::each_step;
  }
  // The other smoothers swap their fields, so that no two cycles need be alike.
  while (first_small_level_ > 1 && choices_.smoother == Smoother::sor) {
    const LevelPlan& level = levels_[first_small_level_ - 1];
    if (volume(level.shape()) > most_small_cells || shape_of(level.owned({})) != level.shape()) break;
    --first_small_level_;
  }
}

/// A given grid takes all ranks, unless it is the one that a record of this plan states.
void Plan::set_grid(const LevelPlan& finest) {
  poisson::check_grid(Shape{ranks_, 1, 1}, ranks_);
  grid_ = choose_grid(shapes_of_levels(finest), ranks_);
  if (!choices_.grid || *choices_.grid == for_user(grid_)) return;
  poisson::check_grid(*choices_.grid, ranks_);
  for (int axis = 0; axis < 3; ++axis) grid_[axis] = (*choices_.grid)[order_[axis]];
}

std::vector<Range> Plan::owners(int axis, Index cells, Index parts) const {
  std::vector<Range> ranges = distribute(cells, grid_[axis], parts);
  if (axis == 0 && volume(grid_) < ranks_) ranges.push_back({cells, cells});
  return ranges;
}

bool Plan::may_hide_errors() const {
  return choices_.variable || EigenvalueRange(problem_).condition() > mild_condition;
}

/// One pass of full multigrid is too short to repay the conversions. The textbook's settings stay as printed.
bool Plan::single_precision_serves() const {
  if (choices_.variable || method_ != Method::v || choices_.smoother != Smoother::sor ||
      choices_.passes != Passes::fused) {
    return false;
  }
  return bears_single_precision(problem_);
}

Shape Plan::strides_for_user(const Box& box) const {
  const Shape sides = for_user(shape_of(box));
  const Shape theirs{sides[1] * sides[2], sides[2], 1};
  return {theirs[order_[0]], theirs[order_[1]], theirs[order_[2]]};
}

LevelPlan Plan::coarsen(LevelPlan& fine) const {
  choose_coarsening(fine);
  LevelPlan coarse;
  for (int axis = 0; axis < 3; ++axis) {
    coarse.axes[axis].grid = with_cells(fine.axes[axis].grid, fine.axes[axis].image.back().end);
    coarse.axes[axis].owned = fine.axes[axis].image;
  }
  const bool naive = choices_.coarse_ranks == CoarseRanks::naive;
  const bool on_one_rank = volume(coarse.shape()) <= (naive ? most_direct_cells : most_cells_for_one_rank);
  const Shape active = coarse.active_ranks();
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = coarse.shape()[axis];
    if (on_one_rank || (!naive && cells < thinnest_block * active[axis])) {
      coarse.axes[axis].owned =
          owners(axis, cells, on_one_rank ? 1 : ranks_after_merging(cells, active[axis]));
    }
    // A rank that has fine cells but no coarse one still needs a place for the correction.
    fine.gathers |=
        coarse.axes[axis].owned != fine.axes[axis].image || active[axis] != fine.active_ranks()[axis];
  }
  return coarse;
}

void Plan::choose_depths(LevelPlan& level) const {
  // Each half sweep uses up one layer of ghosts, and so does the residual.
  const Index sweep_depth = 2 * std::ranges::max(choices_.sweeps) + 1;
  // Drifting ghosts make a cycle unsymmetric, and leave a seam that one sweep, or a large weight, does not
  // smooth. Only linear interpolation reaches them around an odd ring.
  const bool may_drift = !choices_.variable && method_ != Method::cg &&
                         std::ranges::min(choices_.sweeps) > 1 && choices_.omega.value_or(1) <= 1.3 &&
                         interpolation_ == Interpolation::linear;
  // A thin ring would be mostly ghosts, and one that coarsens to a single cell has no coarse ghosts to
  // correct them from. A ghost more than half way round an odd ring is out of reach of interpolation.
  const auto bars_deep_halo = [&](const LevelAxis& axis) {
    return (axis.periodic() && axis.grid.cells < thinnest_block) ||
           (axis.is_odd_ring() && (!may_drift || axis.grid.cells <= 2 * sweep_depth));
  };
  level.fused = choices_.passes == Passes::fused && choices_.smoother == Smoother::sor &&
                sweep_depth < deepest_halo && std::ranges::min(choices_.sweeps) > 0 &&
                std::ranges::none_of(level.axes, bars_deep_halo);
  const Shape active = level.active_ranks();
  for (int a = 0; a < 3; ++a) {
    LevelAxis& axis = level.axes[a];
    const bool has_odd_end = std::ranges::any_of(axis.owned, [](Range range) { return range.end % 2 == 1; });
    if (active[a] == 1 && !axis.periodic()) continue;
    axis.margin = axis.coarsens && active[a] > 1 && has_odd_end ? 1 : 0;
    axis.depth = level.fused ? axis.margin + sweep_depth : 1;
    const Index corrected = level.fused ? axis.depth : 0;
    axis.image_depth = axis.coarsens ? corrected / 2 + (has_odd_end ? 2 : 1) : corrected;
  }
}

}  // namespace roofbeam::mg
