#include "common/poisson/built_in.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "common/parallel/loops.hpp"
#include "common/parallel/scans.hpp"

namespace roofbeam::poisson {
namespace {

/// The mode with the least eigenvalue above zero.
Shape lowest_mode(const Problem& problem, Operator op) {
  Shape modes{};
  if (!problem.is_singular()) return modes;
  const auto lowest = [op](const Axis& axis) {
    return axis.cells > 1 ? axis.eigenvalue(op, 1) : std::numeric_limits<double>::infinity();
  };
  modes[std::ranges::min_element(problem.axes, {}, lowest) - problem.axes.begin()] = 1;
  return modes;
}

/// Their sums stay in the nearest cache.
constexpr Index cells_at_once = 1024;

/// At the walls the bump is e^-40 of its height, so it meets every boundary condition.
constexpr double steepness = 20;

double angle_at(Index cell, Index cells) { return 2 * std::numbers::pi * (real(cell) + 0.5) / real(cells); }
double bump_at(double angle) { return std::exp(-steepness * (1 + std::cos(angle))); }

/// The midpoint rule is exact to rounding for it.
double mean_of_bump() {
  constexpr Index cells = 128;
  double sum = 0;
  for (Index cell = 0; cell < cells; ++cell) sum += bump_at(angle_at(cell, cells));
  return sum / cells;
}

}  // namespace

BuiltInProblem::BuiltInProblem(Example example, const Problem& problem, Operator op, const Box& box)
    : shape_(shape_of(box)) {
  if (example == Example::bump) {
    add_bump(problem, box);
  } else {
    add_modes(problem, op, box);
  }
}

void BuiltInProblem::add_bump(const Problem& problem, const Box& box) {
  Term bump{.in_u = 1};
  Term mean{.in_u = -1};
  std::array<std::vector<double>, 3> curvatures;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = problem.axes[axis];
    // A plane or a line has a bump of fewer dimensions.
    const bool is_flat = along.cells == 1 && along.boundary != Boundary::dirichlet;
    if (!is_flat) mean.in_u *= mean_of_bump();
    for (Index cell = box[axis].begin; cell < box[axis].end; ++cell) {
      const double angle = angle_at(cell, along.cells);
      const double value = bump.factors[axis].emplace_back(bump_at(angle));
      curvatures[axis].push_back(
          is_flat ? 0
                  : value * std::pow(2 * std::numbers::pi / along.length, 2) *
                        (steepness * std::cos(angle) + std::pow(steepness * std::sin(angle), 2)));
    }
    mean.factors[axis].assign(box[axis].size(), 1);
  }
  terms_.assign(3, {.factors = bump.factors, .in_f = -1});
  for (int axis = 0; axis < 3; ++axis) terms_[axis].factors[axis] = curvatures[axis];
  terms_.push_back(bump);
  if (problem.is_singular()) terms_.push_back(mean);
}

void BuiltInProblem::add_modes(const Problem& problem, Operator op, const Box& box) {
  const auto [nx, ny, nz] = problem.shape();
  // Rounding errors grow most in the lowest mode. With that mode in u, the relative error stays near
  // the rounding unit on any box.
  for (const Shape& modes :
       {lowest_mode(problem, op), Shape{1, 2, 3}, Shape{nx / 3, ny / 4, nz / 5}, Shape{nx, ny, nz}}) {
    Term term{.in_f = 1};
    double eigenvalue = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Axis& along = problem.axes[axis];
      const Index mode = std::min(modes[axis], along.cells - 1);
      term.factors[axis] = along.eigenvector(mode, box[axis]);
      eigenvalue += along.eigenvalue(op, mode);
    }
    if (eigenvalue == 0) continue;
    term.in_u = 1 / eigenvalue;
    terms_.push_back(std::move(term));
  }
}

void BuiltInProblem::evaluate(double Term::* weight, Index first, std::span<double> values) const {
  std::ranges::fill(values, 0.0);
  for (const Term& term : terms_) {
    if (term.*weight == 0) continue;
    for_each_stretch(shape_, {first, first + std::ssize(values)}, [&](const Shape& cell, Range stretch) {
      const double across = term.factors[0][cell[0]] * term.factors[1][cell[1]] * term.*weight;
      const double* along = &term.factors[2][cell[2]];
      double* sums = &values[stretch.begin - first];
      for (Index i = 0; i < stretch.size(); ++i) sums[i] += across * along[i];
    });
  }
}

void BuiltInProblem::fill(std::span<double> f) const {
  share_among_threads(volume(shape_), values_worth_a_thread, [&](Range part, int /*thread*/) {
    for (Index at = part.begin; at < part.end; at += cells_at_once)
      evaluate(&Term::in_f, at, f.subspan(at, std::min(cells_at_once, part.end - at)));
  });
}

double BuiltInProblem::error(const Communicator& world, std::span<const double> u) const {
  std::array largest{0.0, std::numeric_limits<double>::min()};  // Error and solution.
  std::vector of_threads(omp_get_max_threads(), largest);
  share_among_threads(volume(shape_), values_worth_a_thread, [&](Range part, int thread) {
    std::array<double, cells_at_once> room{};
    std::array found{0.0, 0.0};
    for (Index at = part.begin; at < part.end; at += cells_at_once) {
      const std::span values = std::span(room).first(std::min(cells_at_once, part.end - at));
      evaluate(&Term::in_u, at, values);
      found[1] = std::max(found[1], largest_magnitude_in_block(values));
      std::ranges::transform(values, u.subspan(at, values.size()), values.begin(), std::minus());
      found[0] = std::max(found[0], largest_magnitude_in_block(values));
    }
    of_threads[thread] = found;
  });
  for (const auto& [worst, greatest] : of_threads)
    largest = {std::max(largest[0], worst), std::max(largest[1], greatest)};
  world.all_reduce(largest, Reduction::max);
  return largest[0] / largest[1];
}

}  // namespace roofbeam::poisson
