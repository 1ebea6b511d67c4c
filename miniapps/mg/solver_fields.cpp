// The solver's set-up, and its fields on their way in and out.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/mg/coefficients.hpp"
#include "miniapps/mg/plan/couplings.hpp"
#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {
namespace {

constexpr double greatest_contrast = 1e12;
/// An f whose sum of squares lies between this and its inverse needs no scaling.
constexpr double largest_plain_squares = 1e40;
/// No u of a scaled f has a larger sum of squares, and the residual of such a guess would not overflow.
constexpr double largest_squares_of_guess = 1e280;
/// About what one pass of full multigrid leaves.
constexpr double residual_of_full_pass = 0.01;

}  // namespace

Solver::Solver(Plan plan, const Communicator& world, Profiler& profiler, const Backend& backend,
               const aggregates::Backend& for_aggregates)
    : plan_(std::move(plan)),
      world_(world),
      profiler_(profiler),
      spectrum_(plan_.problem()),
      error_per_residual_(error_per_residual(plan_.problem())),
      unit_(unit_length(plan_)) {
  const bool has_boxes = plan_.coarsening() == Coarsening::boxes;
  world.agree([&] {
    poisson::require_ranks(plan_.ranks(), world.size());
    if (!backend) throw InputError("the solver was given no back end");
    if (has_boxes) operations_ = backend(plan_, world.rank(), profiler.threads());
  });
  if (!has_boxes) {
    aggregated_ = std::make_unique<aggregates::Solver>(
        plan_, world, profiler, for_aggregates ? for_aggregates : aggregates::backend_for(plan_.target()));
    return;
  }
  context_ = std::make_unique<RankContext>(RankContext{plan_, world, profiler, *operations_});
  levels_.resize(plan_.levels().size());
  world.agree([&] {
    if (plan_.first_small_level() < levels_.size()) small_levels_ = std::make_unique<SmallLevels>(*context_);
    GridLevel* coarser = nullptr;
    for (std::size_t index = levels_.size(); index-- > 0; coarser = levels_[index].get())
      levels_[index] = std::make_unique<GridLevel>(context_of(index), index, coarser);
    if (plan_.is_mixed()) {
      outer_ = std::make_unique<GridLevel>(*context_);
      correction_faces_ =
          std::make_unique<CellExchange>(*context_, face_routes(outer_->plan), true, single_bytes);
    }
    const auto field = [&] { return context_->make_field(finest().layout); };
    if (plan_.method() == Method::cg) krylov_ = {field(), field(), field(), field()};
    if (plan_.may_hide_errors()) std::tie(given_f_, refined_) = std::pair(field(), field());
  });
  context_->post->open();
  if (!plan_.choices().variable) direct_ = DirectSolver(*context_, *levels_.back());
}

void Solver::require_fields() const {
  if (plan_.choices().variable && !has_coefficient_)
    throw InputError("the plan has a coefficient, so call set_coefficient first");
  if (!has_rhs_) throw InputError("there is no f: call set_right_hand_side first, and again after taking u");
}

void Solver::require_variable() const {
  if (!plan_.choices().variable)
    throw InputError("the plan has no coefficient: make it with `variable` set in its choices");
}

void Solver::require_sizes(std::initializer_list<Values> arrays) const {
  const bool fit =
      std::ranges::all_of(arrays, [&](Values array) { return std::ssize(array) == volume(box()); });
  std::array misfit{fit ? -1 : real(world_.rank())};
  reduce_over_ranks(misfit, Reduction::max);
  if (misfit[0] >= 0)
    throw InputError(fmt::format("an array on rank {} is not the size of its box", misfit[0]));
}

const Progress& Solver::progress() const {
  if (!has_solved_) throw InputError("there is no u: call solve after setting k and f");
  return progress_;
}

/// Has the user's field written into the start of `lent`, for `use`.
void Solver::lend(const Fill& fill, std::string_view name, std::span<double> lent,
                  const std::function<void(Values)>& use) {
  world_.agree([&] {
    if (!fill) throw InputError(fmt::format("no function was given to write {}", name));
  });
  has_solved_ = false;
  const std::span<double> values = lent.first(volume(box()));
  memory().fill_with_zeros(lent);
  try {
    world_.agree([&] { fill(values); });
    use(values);
  } catch (...) {
    memory().fill_with_zeros(lent);
    throw;
  }
  memory().fill_with_zeros(lent);
}

std::array<double, 2> Solver::range_over_ranks(const Findings& found) const {
  std::array extremes{-found.least, found.most};
  reduce_over_ranks(extremes, Reduction::max);
  return {-extremes[0], extremes[1]};
}

/// Throws InputError, naming the first value that is not as it must be. With boxes, it overwrites `room`.
std::array<double, 2> Solver::checked_range(std::string_view name, Values values, const GridField* room,
                                            bool must_be_positive) {
  const auto range = aggregated_ ? aggregated_->range_of(values)
                                 : range_over_ranks(finest().run(
                                       "cells", {step::CopyIn{values.data(), *room}, step::Extremes{*room}}));
  if (range[0] > (must_be_positive ? 0 : -HUGE_VAL) && range[1] < HUGE_VAL) return range;
  world_.agree([&] {
    std::vector<double> on_host(values.size());
    memory().copy(values.data(), on_host.data(), std::ssize(values) * double_bytes);
    poisson::require_finite(name, box(), on_host);
    const auto bad = std::ranges::find_if(on_host, [](double value) { return value <= 0; });
    if (!must_be_positive || bad == on_host.end()) return;
    throw InputError(fmt::format("{} must be positive, and holds {} at {}", name, *bad,
                                 format_position(box(), bad - on_host.begin())));
  });
  return range;
}

/// Runs steps that write a field, and in the same pass finds its sum and its squares over all ranks.
Findings Solver::measure_after(std::vector<Step> steps, const GridField& field, bool restricts) {
  if (plan_.singular()) steps.emplace_back(step::Sum{field});
  steps.emplace_back(step::Dot{field, field});
  if (restricts) steps.push_back(finest().restriction_of_f());
  const Findings found = finest().run("cells", steps);
  std::array sums{found.sum, found.products};
  reduce_over_ranks(sums);
  return {sums[0], sums[1]};
}

/// What turns the solver's u into the user's.
long double Solver::scale_of_u() const {
  return static_cast<long double>(f_scale_) / k_scale_ * unit_ * unit_;
}

void Solver::set_coefficient(const Fill& k, std::string_view name) {
  require_variable();
  lend(k, name, aggregated_ ? aggregated_->place_of_u() : refined_.values.span(),
       [&](Values values) { set_coefficient(values, name); });
}

void Solver::set_coefficient(Values k, std::string_view name) {
  require_variable();
  require_sizes({k});
  has_solved_ = false;
  const auto [least, most] = checked_range(name, k, aggregated_ ? nullptr : &finest().u, true);
  // A ratio at the limit may have been rounded to single precision.
  if (most / least > greatest_contrast * (1 + 1e-6)) {
    throw InputError(fmt::format("{} ranges from {:.3g} to {:.3g}, and the limit is a ratio of {:g}", name,
                                 least, most, greatest_contrast));
  }
  k_scale_ = power_of_two_near(most);
  k_range_ = {least / k_scale_, most / k_scale_};
  has_coefficient_ = false;  // Until the memory has sufficed.
  if (aggregated_) {
    aggregated_->set_coefficient(k, k_scale_);
  } else {
    finest().run("cells", {step::CopyIn{k.data(), finest().u, factors_of(1.0L / k_scale_)}});
    if (std::exchange(rhs_holds_u_, false)) rhs().clear();
    with_threads_standing_by([&] { spread_coefficients(levels_); });
    direct_ = DirectSolver(*context_, *levels_.back());
    if (has_rhs_) restore_right_hand_side();
  }
  has_coefficient_ = true;
}

void Solver::set_right_hand_side(const Fill& f) {
  has_rhs_ = false;
  Copies copies;
  lend(f, "f", aggregated_ ? aggregated_->place_of_u() : solution().values.span(),
       [&](Values values) { take_right_hand_side(values, copies); });
}

/// Most f need neither a scale nor a shift, and then take one pass.
void Solver::take_right_hand_side(Values f, Copies& copies) {
  has_rhs_ = false;
  has_solved_ = false;
  if (aggregated_) {
    const auto [least, most] = checked_range("f", f, nullptr);
    f_scale_ = power_of_two_near(std::max(-least, most));
    f_means_ = aggregated_->set_right_hand_side(f, f_scale_);
    ++copies.of_f;
    has_rhs_ = true;
    return;
  }
  const GridField& b = rhs();
  if (std::exchange(rhs_holds_u_, false)) b.clear();
  const auto copy_in = [&](double scale) {
    f_scale_ = scale;
    ++copies.of_f;
    std::vector<Step> steps{step::CopyIn{f.data(), b, factors_of(1.0L / scale)}};
    if (plan_.may_hide_errors()) steps.emplace_back(step::Shift{b, given_f_, 0});
    return measure_after(std::move(steps), b, copies.restrict_f);
  };
  Findings found = copy_in(1);
  if (const bool is_plain =
          found.products < largest_plain_squares && found.products > 1 / largest_plain_squares;
      !is_plain) {
    ++copies.ranges;
    const auto [least, most] = checked_range("f", f, &b);
    found = copy_in(power_of_two_near(std::max(-least, most)));
  }
  // Twice, since the first leaves the rounding of a mean that may dwarf the rest.
  f_means_ = {};
  for (int round = 0; plan_.singular() && round < 2; ++round) {
    const double mean = mean_from(found.sum);
    const double rounding = 4 * std::numeric_limits<double>::epsilon() * std::sqrt(mean_from(found.products));
    if (std::abs(mean) <= rounding && !plan_.may_hide_errors()) break;
    f_means_[round] = mean;
    ++copies.shifts_of_f;
    found = measure_after({step::Shift{b, b, mean}}, b, copies.restrict_f);
  }
  finest().fill_ghosts(b);
  f_norm_ = std::sqrt(found.products);
  has_rhs_ = true;
}

/// The relative residual below which a guess is better than none, since cycles gain a steady factor on that.
double Solver::residual_to_beat(const Goal& goal) const {
  if (plan_.method() != Method::fmg) return 1;
  if (goal.tolerance < residual_of_full_pass) return residual_of_full_pass;
  // One pass is as accurate as the stencil, which is far more than such a tolerance would ask of a guess.
  return std::min(residual_of_full_pass, 1 / spectrum_.condition());
}

void Solver::take_guess(Values guess, const Goal& goal, Progress& progress) {
  if (aggregated_) {
    aggregated_->take_guess(guess, checked_range("the guess", guess, nullptr), 1 / scale_of_u(), progress);
    return;
  }
  Copies& copies = progress.effort.copies;
  GridLevel& level = finest();
  const GridField& u = solution();
  copies.of_guess = true;
  const Findings found = measure_after({step::CopyIn{guess.data(), u, factors_of(1 / scale_of_u())}}, u);
  if (std::isnan(found.products) || found.products > largest_squares_of_guess) {
    ++copies.ranges;
    checked_range("the guess", guess, &u);
    return;
  }
  if (f_norm_ == 0) return;
  copies.tried_guess = true;
  // The rounding of a large mean would stay in the residual.
  if (plan_.singular()) level.run("cells", {step::Shift{u, u, mean_from(found.sum)}});
  level.fill_ghosts(u);
  const double residual = norm_over_ranks(residual_of_guess().products) / f_norm_;
  progress.effort.guessed = residual < residual_to_beat(goal);
  if (progress.effort.guessed) progress.first_residual = residual;
}

/// Also leaves it where the iteration will look for it.
Findings Solver::residual_of_guess() {
  const GridLevel& level = finest();
  if (plan_.is_mixed()) return level.run("cells", {narrowed_residual()});
  if (plan_.method() != Method::cg) return level.run("cells", {step::ResidualSquares{solution(), rhs()}});
  return level.run("cells", {step::Residual{solution(), rhs(), level.f}, step::Dot{level.f, level.f}});
}

Findings Solver::copy_out(std::span<double> u) {
  if (aggregated_) {
    const aggregates::Yield found = aggregated_->give_solution(u, scale_of_u());
    return {.least = found.least, .most = found.most};
  }
  std::array sum{0.0};
  if (plan_.singular()) {
    sum[0] = finest().run("cells", {step::Sum{solution()}}).sum;
    reduce_over_ranks(sum);
  }
  return finest().run("cells",
                      {step::CopyOut{solution(), u.data(), mean_from(sum[0]), factors_of(scale_of_u())}});
}

Verification Solver::solve(Values f, std::span<double> u, std::optional<Values> guess, const Goal& goal,
                           const std::function<void(double)>& accept_mean) {
  Verification verification;
  with_threads_standing_by([&] { verification = copy_and_solve(f, u, guess, goal, accept_mean); });
  return verification;
}

Verification Solver::copy_and_solve(Values f, std::span<double> u, std::optional<Values> guess,
                                    const Goal& goal, const std::function<void(double)>& accept_mean) {
  Progress progress;
  Copies& copies = progress.effort.copies;
  // Full multigrid is so short that its copies count, so they join its first and its last pass.
  const bool is_full = plan_.method() == Method::fmg && !guess && !plan_.target().is_gpu();
  copies.restrict_f = is_full && finest().plan.margins() == Shape{};
  copies.in_last_leg = is_full && finest().plan.fused && !plan_.singular() && !bounds_error() &&
                       goal.tolerance >= residual_of_full_pass;
  {
    const Region region(profiler_, "copy_in");
    require_sizes({f, u, guess.value_or(f)});
    take_right_hand_side(f, copies);
    require_fields();
    if (accept_mean) accept_mean(rhs_mean());
    if (guess) take_guess(*guess, goal, progress);
  }
  std::optional<step::CopyOut> copy;
  if (copies.in_last_leg) copy.emplace(step::CopyOut{solution(), u.data(), 0, factors_of(scale_of_u())});
  Findings found;
  solve_from(goal, progress, copy ? &*copy : nullptr, &found);
  Verification verification = require_success();

  const Region region(profiler_, "copy_out");
  const bool is_out = copies.in_last_leg && progress.cycles() == 1;
  progress_.effort.copies.of_u = !is_out;
  u_range_ = range_over_ranks(is_out ? found : copy_out(u));
  if (overflows()) throw RunError(std::string(overflow_message));
  return verification;
}

Solver::Values Solver::take_solution() {
  require_success();
  const Values u = take_iterate();
  if (overflows()) throw RunError(std::string(overflow_message));
  return u;
}

Solver::Values Solver::take_iterate() {
  progress();
  has_rhs_ = false;
  rhs_holds_u_ = true;
  const std::span<double> u =
      (aggregated_ ? aggregated_->place_of_f() : rhs().values.span()).first(volume(box()));
  u_range_ = range_over_ranks(copy_out(u));
  return u;
}

}  // namespace roofbeam::mg
