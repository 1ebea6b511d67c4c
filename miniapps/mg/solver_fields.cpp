// The solver's set-up, and its fields on their way in and out.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/mg/coefficients.hpp"
#include "miniapps/mg/plain_residual.hpp"
#include "miniapps/mg/verdict.hpp"

namespace roofbeam::mg {
namespace {

constexpr double greatest_contrast = 1e12;
/// Where the error has no bound, a residual beyond this is too large even if rounding causes it.
constexpr double largest_excused = 1e-5;

/// The shortest spacing that couples cells.
double unit_length(const LevelPlan& level) {
  double unit = std::numeric_limits<double>::max();
  for (const LevelAxis& axis : level.axes) {
    if (coupling_of(axis.grid, 1) > 0) unit = std::min(unit, axis.grid.spacing());
  }
  return unit < std::numeric_limits<double>::max() ? unit : 1;
}

}  // namespace

Solver::Solver(Plan plan, const Communicator& world, Profiler& profiler, const KernelSets& kernels)
    : plan_(std::move(plan)),
      team_{plan_, world, profiler, plan_.position_of(world.rank())},
      kernels_(plan_.choices().variable ? kernels.variable : kernels.constant),
      spectrum_(plan_.problem()),
      error_per_residual_(error_per_residual(plan_.problem())),
      unit_(unit_length(plan_.levels().front())),
      states_(profiler.threads()),
      levels_(plan_.levels().size()) {
  world.agree([&] {
    poisson::require_ranks(volume(plan_.grid()), world.size());
    Index longest_row = 0;
    Level* coarser = nullptr;
    for (std::size_t index = levels_.size(); index-- > 0; coarser = levels_[index].get()) {
      levels_[index] = std::make_unique<Level>(team_, index, unit_, kernels_, states_, coarser);
      longest_row = std::max(longest_row, levels_[index]->layout.row_pitch);
      if (coarser != nullptr)
        longest_row = std::max(longest_row, image_layout(plan_, index, team_.position).row_pitch);
    }
    const Index per_thread = Scratch::size_for(longest_row);
    scratch_ = Array(profiler.threads() * per_thread);
    for (int thread = 0; thread < profiler.threads(); ++thread)
      states_[thread].scratch = {scratch_.data() + thread * per_thread};
    const Layout& layout = finest().layout;
    if (plan_.method() == Method::cg) krylov_ = {Field(layout), Field(layout), Field(layout), Field(layout)};
    if (plan_.may_hide_errors()) std::tie(given_f_, refined_) = std::pair(Field(layout), Field(layout));
  });
  if (!plan_.choices().variable) direct_ = DirectSolver(*levels_.back(), plan_.singular());
}

/// Calls `visit(cell, its position in the user's array)`.
template <class Visit>
void Solver::for_each_own_cell(Visit visit) const {
  const Box& owned = finest().layout.owned;
  const Shape extents = shape_of(box());
  const Shape their_strides{extents[1] * extents[2], extents[2], 1};
  const Shape strides{their_strides[plan_.order()[0]], their_strides[plan_.order()[1]],
                      their_strides[plan_.order()[2]]};
  for_each_cell(owned, [&](const Shape& cell) {
    visit(cell, (cell[0] - owned[0].begin) * strides[0] + (cell[1] - owned[1].begin) * strides[1] +
                    (cell[2] - owned[2].begin) * strides[2]);
  });
}

double Solver::mean_of(const Field& field) const {
  long double sum = 0;
  for_each_cell(field.layout.owned, [&](const Shape& cell) { sum += field.at(cell); });
  return team_.world.reduced(static_cast<double>(sum), Reduction::sum) /
         static_cast<double>(volume(finest().plan.shape()));
}

/// Has the user's field written into the start of `lent`.
std::span<double> Solver::receive(const Fill& fill, std::string_view name, const Field& lent) const {
  const std::span<double> values = lent.values.span().first(volume(box()));
  std::ranges::fill(values, 0);
  team_.world.agree([&] {
    if (!fill) throw InputError(fmt::format("no function was given to write {}", name));
  });
  team_.world.agree([&] {
    fill(values);
    poisson::require_finite(name, box(), values);
  });
  return values;
}

/// Divides by a power of two near the largest value, which is exact, and returns it.
double Solver::import_scaled(const Field& lent, const Field& field) const {
  const std::span<double> values = lent.values.span().first(volume(box()));
  std::ranges::fill(field.values.span(), 0);
  double largest = std::numeric_limits<double>::min();
  for (const double value : values) largest = std::max(largest, std::abs(value));
  const double scale = std::ldexp(1.0, std::ilogb(team_.world.reduced(largest, Reduction::max)));
  for_each_own_cell([&](const Shape& cell, Index position) { field.at(cell) = values[position] / scale; });
  std::ranges::fill(lent.values.span(), 0);
  return scale;
}

void Solver::set_coefficient(const Fill& k, std::string_view name) {
  if (!plan_.choices().variable)
    throw InputError("the plan has no coefficient: make it with `variable` set in its choices");
  has_coefficient_ = false;
  progress_.reset();
  const std::span<const double> values = receive(k, name, refined_);
  team_.world.agree([&] {
    const auto bad = std::ranges::find_if(values, [](double value) { return value <= 0; });
    if (bad == values.end()) return;
    throw InputError(fmt::format("{} must be positive, and holds {} at {}", name, *bad,
                                 format_position(box(), bad - values.begin())));
  });
  const auto [least, most] = poisson::range_of(team_.world, values);
  // A ratio at the limit may have been rounded to single precision.
  if (most / least > greatest_contrast * (1 + 1e-6)) {
    throw InputError(fmt::format("{} ranges from {:.3g} to {:.3g}, and the limit is a ratio of {:g}", name,
                                 least, most, greatest_contrast));
  }
  k_scale_ = import_scaled(refined_, finest().u);
  k_range_ = {least / k_scale_, most / k_scale_};
  spread_coefficients(levels_);
  direct_ = DirectSolver(*levels_.back(), plan_.singular());
  if (has_rhs_) restore_right_hand_side();
  has_coefficient_ = true;
}

void Solver::set_right_hand_side(const Fill& f) {
  has_rhs_ = false;
  progress_.reset();
  const Field& b = rhs();
  receive(f, "f", solution());
  f_scale_ = import_scaled(solution(), b);
  if (plan_.may_hide_errors()) std::ranges::copy(b.values.span(), given_f_.values.data());
  // Twice, since the first leaves the rounding of a mean that may dwarf the rest.
  for (int round = 0; plan_.singular() && round < 2; ++round) {
    f_means_[round] = mean_of(b);
    for_each_cell(b.layout.owned, [&](const Shape& cell) { b.at(cell) -= f_means_[round]; });
  }
  finest().fill_ghosts(b);
  f_norm_ = std::sqrt(team_.world.reduced(finest().run("norm", finest().stages.dot(b, b)), Reduction::sum));
  has_rhs_ = true;
}

void Solver::require_fields() const {
  if (plan_.choices().variable && !has_coefficient_)
    throw InputError("the plan has a coefficient, so call set_coefficient first");
  if (!has_rhs_) throw InputError("there is no f: call set_right_hand_side first, and again after taking u");
}

const Progress& Solver::last_solve() const {
  if (!progress_) throw InputError("there is no u: call solve after setting k and f");
  return *progress_;
}

std::span<const double> Solver::take_solution() {
  require_success();
  const std::span<const double> u = take_iterate();
  if (overflows()) throw RunError(std::string(overflow_message));
  return u;
}

Progress Solver::take_guess(std::span<const double> guess) {
  team_.world.agree([&] { poisson::require_finite("the guess", box(), guess); });
  const Region region(team_.profiler, "guess");
  const Field& u = solution();
  const long double scale = static_cast<long double>(f_scale_) / k_scale_ * unit_ * unit_;
  for_each_own_cell([&](const Shape& cell, Index position) {
    u.at(cell) = static_cast<double>(std::clamp(guess[position] / scale, -1e100L, 1e100L));
  });
  const double mean = plan_.singular() ? mean_of(u) : 0;
  for_each_cell(u.layout.owned, [&](const Shape& cell) { u.at(cell) -= mean; });
  finest().fill_ghosts(u);
  const double residual =
      (plan_.method() == Method::cg
           ? replace_residual()
           : norm_over_ranks(finest().run("residual", finest().stages.residual_squares(u, rhs(), 2)))) /
      f_norm_;
  if (!(residual < (plan_.method() == Method::fmg ? 0.01 : 1))) return {};
  return {.effort = {.guessed = true}, .first_residual = residual};
}

Verification Solver::solve(std::span<const double> f, std::span<double> u,
                           std::optional<std::span<const double>> guess, const Goal& goal) {
  set_right_hand_side([&](std::span<double> to) { std::ranges::copy(f, to.begin()); });
  solve_from(guess ? take_guess(*guess) : Progress(), goal);
  Verification found = require_success();
  std::ranges::copy(take_iterate(), u.begin());
  if (overflows()) throw RunError(std::string(overflow_message));
  return found;
}

std::span<const double> Solver::take_iterate() {
  last_solve();
  has_rhs_ = false;
  const std::span<double> u = rhs().values.span().first(volume(box()));
  const double mean = plan_.singular() ? mean_of(solution()) : 0;
  const long double scale = static_cast<long double>(f_scale_) / k_scale_ * unit_ * unit_;
  for_each_own_cell([&](const Shape& cell, Index position) {
    u[position] = static_cast<double>((solution().at(cell) - mean) * scale);
  });
  u_range_ = poisson::range_of(team_.world, u);
  return u;
}

Solver::Check Solver::check() {
  const Progress& progress = last_solve();
  require_fields();
  if (f_norm_ == 0) return {};
  Level& level = finest();
  level.fill_ghosts(solution());
  std::array squares{0.0, 0.0};
  for_each_cell(level.layout.owned, [&](const Shape& cell) {
    const CellResidual residual = plain_residual(level.plan, level.stencil, solution(), rhs().at(cell), cell);
    squares = {squares[0] + residual.value * residual.value,
               squares[1] + residual.magnitude * residual.magnitude};
  });
  team_.world.all_reduce(squares, Reduction::sum);
  const double rounding = std::numeric_limits<double>::epsilon() * std::sqrt(squares[1]) / f_norm_;
  const double with_bound = progress.is_sure(goal_) ? rounding : 0;
  return {std::sqrt(squares[0]) / f_norm_, rounding,
          bounds_error() ? with_bound : std::min(rounding, largest_excused)};
}

}  // namespace roofbeam::mg
