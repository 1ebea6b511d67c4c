#include "miniapps/mg/grid_level.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace roofbeam::mg {
namespace {

Shape plus(Shape depth, Index layers) {
  for (Index& each : depth) each += layers;
  return depth;
}

/// Chebyshev's polynomial as a product of Jacobi steps: one for each root, on the part of the spectrum of
/// A over its diagonal that the next level cannot see.
double chebyshev_weight(int step, int steps) {
  constexpr double lowest = 0.28;
  constexpr double highest = 2;
  return 2 / (highest + lowest + (highest - lowest) * std::cos(std::numbers::pi * (step + 0.5) / steps));
}

}  // namespace

GridLevel::Link::Link(const RankContext& context, std::size_t index, const LevelPlan& fine, GridLevel& next)
    : coarser(next),
      margin(context, margin_routes(fine), true, context.plan.value_bytes()),
      down(context, down_routes(fine, next.plan), !fine.gathers, context.plan.value_bytes()),
      up(context, up_routes(fine, next.plan), !fine.gathers, context.plan.value_bytes()) {
  if (!fine.gathers) return;
  const FieldLayout image = image_layout(context.plan, index, context.position());
  correction = context.make_field(image, context.plan.value_bytes());
  restricted = context.make_field(image, context.plan.value_bytes());
}

GridLevel::GridLevel(const RankContext& context, std::size_t index, GridLevel* coarser)
    : name(fmt::format("level_{}", index)),
      plan(context.plan.levels()[index]),
      layout(level_layout(context.plan, index, context.position())),
      u(context.make_field(layout, context.plan.value_bytes())),
      f(context.make_field(layout, context.plan.value_bytes())),
      context_(context),
      index_(index),
      spare_(context.make_field(plan.fused && !plan.marches ? FieldLayout() : layout, u.value_bytes)),
      halo_(context, halo_routes(plan), true, u.value_bytes),
      link_(coarser != nullptr ? std::make_unique<Link>(context, index, plan, *coarser) : nullptr) {}

GridLevel::GridLevel(const RankContext& context)
    : name("level_0"),
      plan(context.plan.levels().front()),
      layout(outer_layout(context.plan, context.position())),
      u(context.make_field(layout)),
      f(context.make_field(layout)),
      context_(context),
      index_(0),
      halo_(context, face_routes(plan), true, double_bytes) {}

Findings GridLevel::run(std::string_view region, std::span<const Step> steps) const {
  if (layout.size == 0) return {};
  return context_.operations.run(Region(context_.profiler, region, Activity::compute), index_, steps);
}

/// As a preconditioner, the cycle must be symmetric. Otherwise it is better to keep the order.
int GridLevel::colour_of(int half_sweep, bool after) const {
  return (half_sweep + (after && context_.plan.method() == Method::cg ? 1 : 0)) % 2;
}

const GridField& GridLevel::fetch_correction() {
  const GridField& correction = plan.gathers ? link_->correction : link_->coarser.u;
  link_->up.run(link_->coarser.u, correction);
  return correction;
}

void GridLevel::restrict_field(const GridField& fine, const std::array<Weighting, 3>& sampling) {
  link_->margin.run(fine);
  run("restrict", {step::Restrict{fine, image_of_f(), sampling}});
  send_f_down();
}

void GridLevel::restrict_f(bool is_begun) {
  const Region region(context_.profiler, name);
  if (is_begun) {
    send_f_down();
  } else {
    restrict_field(f);
  }
}

void GridLevel::smooth(bool after, bool ghosts_are_filled) {
  const Choices& choices = context_.plan.choices();
  const int sweeps = choices.sweeps[after ? 1 : 0];
  for (int i = 0; i < (choices.smoother == Smoother::sor ? 2 * sweeps : sweeps); ++i) {
    if (i > 0 || !ghosts_are_filled) fill_ghosts(u);
    if (choices.smoother == Smoother::sor) {
      run("smooth", {step::Relax{u, f, colour_of(i, after), {}}});
    } else {
      const double weight =
          plan.omega * (choices.smoother == Smoother::chebyshev ? chebyshev_weight(i, sweeps) : 1);
      run("smooth", {step::Jacobi{u, f, spare_, weight}});
      std::swap(u, spare_);
    }
  }
}

void GridLevel::smooth_and_restrict(Start start) {
  const Region region(context_.profiler, name);
  if (plan.fused) {
    descend_fused(start);
    return;
  }
  if (start == Start::zero) run("smooth", {step::Zero{u, {1, 1, 1}}});
  if (start == Start::interpolated) run("interpolate", {step::Interpolate{fetch_correction(), u, false, {}}});
  smooth(false, start == Start::zero);
  fill_ghosts(u);
  run("residual", {step::Residual{u, f, spare_}});
  restrict_field(spare_);
}

Findings GridLevel::correct_and_smooth(const Finish& finish) {
  const Region region(context_.profiler, name);
  if (plan.fused && context_.plan.measures_in_leg()) return ascend_fused(finish);
  Findings found;
  if (plan.fused) {
    found = ascend_fused({.copy = finish.copy});
  } else {
    run("interpolate", {step::Interpolate{fetch_correction(), u, true, {}}});
    smooth(true, false);
  }
  if (!finish.measures) return found;
  fill_ghosts(u);
  found.products = run("residual", {step::ResidualSquares{u, f}}).products;
  return found;
}

/// Each half sweep leaves one layer of ghosts fewer up to date.
const GridField& GridLevel::add_sweeps(bool after, const Shape& last_depth) {
  const int half_sweeps = 2 * context_.plan.choices().sweeps[after ? 1 : 0];
  for (int i = 0; i < half_sweeps; ++i)
    leg_.emplace_back(step::Relax{u, f, colour_of(i, after), plus(last_depth, half_sweeps - 1 - i)});
  if (!plan.marches) return u;
  leg_.emplace_back(step::Relocate{u, spare_, last_depth});
  return spare_;
}

Findings GridLevel::run_leg(std::string_view region) {
  const Findings found = run(region, leg_);
  if (plan.marches) std::swap(u, spare_);
  return found;
}

void GridLevel::descend_fused(Start start) {
  const Shape residual_depth = plus(plan.margins(), 1);
  const Shape first_depth = plus(residual_depth, Index{2} * context_.plan.choices().sweeps[0]);
  leg_.clear();
  if (start == Start::current) fill_ghosts(u);
  if (start == Start::zero) leg_.emplace_back(step::Zero{u, first_depth});
  if (start == Start::interpolated)
    leg_.emplace_back(step::Interpolate{fetch_correction(), u, false, first_depth});
  const GridField& smoothed = add_sweeps(false, residual_depth);
  leg_.emplace_back(step::RestrictResidual{smoothed, f, image_of_f()});
  run_leg("smooth_restrict");
  send_f_down();
}

Findings GridLevel::ascend_fused(const Finish& finish) {
  const Shape last_depth = plus({}, finish.measures ? 1 : 0);
  const Shape first_depth = plus(last_depth, Index{2} * context_.plan.choices().sweeps[1]);
  leg_.clear();
  leg_.emplace_back(step::Interpolate{fetch_correction(), u, true, first_depth});
  fill_ghosts(u);
  const GridField& smoothed = add_sweeps(true, last_depth);
  if (finish.measures) leg_.emplace_back(step::ResidualSquares{smoothed, f});
  if (finish.copy != nullptr) leg_.emplace_back(*finish.copy);
  return run_leg("interpolate_smooth");
}

}  // namespace roofbeam::mg
