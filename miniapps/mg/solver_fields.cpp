// The solver's set-up, and its fields on their way in and out.

#include <algorithm>
#include <cmath>
#include <limits>

#include "miniapps/mg/coefficients.hpp"
#include "miniapps/mg/plain_residual.hpp"
#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {
namespace {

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
      unit_(unit_length(plan_.levels().front())),
      states_(profiler.threads()),
      levels_(plan_.levels().size()) {
  world.agree([&] {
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

/// Divides by a power of two near the largest value, which is exact, and returns it.
double Solver::import_scaled(const Fill& fill, const Field& lent, const Field& field) const {
  const std::span<double> values = lent.values.span().first(volume(box()));
  fill(values);
  std::ranges::fill(field.values.span(), 0);
  double largest = std::numeric_limits<double>::min();
  for (const double value : values) largest = std::max(largest, std::abs(value));
  const double scale = std::ldexp(1.0, std::ilogb(team_.world.reduced(largest, Reduction::max)));
  for_each_own_cell([&](const Shape& cell, Index position) { field.at(cell) = values[position] / scale; });
  std::ranges::fill(lent.values.span(), 0);
  return scale;
}

void Solver::set_coefficient(const Fill& k) {
  k_scale_ = import_scaled(k, finest().f, finest().u);
  spread_coefficients(levels_);
  direct_ = DirectSolver(*levels_.back(), plan_.singular());
}

void Solver::set_right_hand_side(const Fill& f) {
  const Field& b = rhs();
  f_scale_ = import_scaled(f, solution(), b);
  // Twice, since the first leaves the rounding of a mean that may dwarf the rest.
  for (int round = 0; plan_.singular() && round < 2; ++round) {
    const double mean = mean_of(b);
    for_each_cell(b.layout.owned, [&](const Shape& cell) { b.at(cell) -= mean; });
  }
  finest().fill_ghosts(b);
  f_norm_ = std::sqrt(team_.world.reduced(finest().run("norm", finest().stages.dot(b, b)), Reduction::sum));
}

std::span<const double> Solver::take_solution() {
  const std::span<double> u = rhs().values.span().first(volume(box()));
  const double mean = plan_.singular() ? mean_of(solution()) : 0;
  const long double scale = static_cast<long double>(f_scale_) / k_scale_ * unit_ * unit_;
  for_each_own_cell([&](const Shape& cell, Index position) {
    u[position] = static_cast<double>((solution().at(cell) - mean) * scale);
  });
  return u;
}

Solver::Check Solver::check() {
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
  return {std::sqrt(squares[0]) / f_norm_,
          std::numeric_limits<double>::epsilon() * std::sqrt(squares[1]) / f_norm_};
}

}  // namespace roofbeam::mg
