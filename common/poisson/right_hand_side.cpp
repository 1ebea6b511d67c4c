#include "common/poisson/right_hand_side.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"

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

}  // namespace

double read_right_hand_side(const Communicator& world, const FieldOptions& options, const Box& box,
                            std::span<double> f) {
  read_field(world, options.rhs(), options.rhs_header(), box, f);
  const Problem& problem = options.problem();
  if (!problem.is_singular()) return 0;

  long double sum = 0;
  long double magnitude = 0;
  for (const double value : f.first(volume(box))) {
    sum += value;
    magnitude += std::abs(value);
  }
  const auto cells = static_cast<long double>(volume(problem.shape()));
  std::array means{static_cast<double>(sum / cells), static_cast<double>(magnitude / cells)};
  world.all_reduce(means, Reduction::sum);

  // What subtracting the mean in the file's own precision leaves behind, with room for an offset that was
  // larger than the field.
  const double rounding = options.rhs_header().element_bytes == double_bytes
                              ? 1024 * std::numeric_limits<double>::epsilon()
                              : 16 * double{std::numeric_limits<float>::epsilon()};
  if (problem.has(Boundary::neumann) && std::abs(means[0]) > rounding * means[1]) {
    throw InputError(
        fmt::format("'{}' is incompatible with Neumann walls and no Dirichlet axis: f needs zero mean, and "
                    "has {:.6g}. Subtract its mean",
                    options.rhs(), means[0]));
  }
  return means[0];
}

std::array<double, 2> range_of(const Communicator& world, std::span<const double> field) {
  constexpr double nothing = std::numeric_limits<double>::lowest();
  std::array extremes{nothing, nothing};
  for (const double value : field) extremes = {std::max(extremes[0], -value), std::max(extremes[1], value)};
  world.all_reduce(extremes, Reduction::max);
  return {-extremes[0], extremes[1]};
}

Json describe_solution(const Communicator& world, std::span<const double> u, double rhs_mean) {
  const auto [least, most] = range_of(world, u);
  return {{"min", least}, {"max", most}, {"rhs_mean", rhs_mean}};
}

BuiltInProblem::BuiltInProblem(const Problem& problem, Operator op, const Box& box) : shape_(shape_of(box)) {
  const auto [nx, ny, nz] = problem.shape();
  // Rounding errors grow most in the lowest mode. With that mode in u, the relative error stays near
  // the rounding unit on any box.
  for (const Shape& modes :
       {lowest_mode(problem, op), Shape{1, 2, 3}, Shape{nx / 3, ny / 4, nz / 5}, Shape{nx, ny, nz}}) {
    Term term;
    double eigenvalue = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Axis& along = problem.axes[axis];
      const Index mode = std::min(modes[axis], along.cells - 1);
      term.factors[axis] = along.eigenvector(mode, box[axis]);
      eigenvalue += along.eigenvalue(op, mode);
    }
    if (eigenvalue == 0) continue;
    term.amplitude = 1 / eigenvalue;
    terms_.push_back(std::move(term));
  }
}

template <class Visit>
void BuiltInProblem::for_each_cell(Visit visit) const {
  Index position = 0;
  for (Index x = 0; x < shape_[0]; ++x) {
    for (Index y = 0; y < shape_[1]; ++y) {
      for (Index z = 0; z < shape_[2]; ++z) {
        double f = 0;
        double u = 0;
        for (const Term& term : terms_) {
          const double value = term.factors[0][x] * term.factors[1][y] * term.factors[2][z];
          f += value;
          u += value * term.amplitude;
        }
        visit(position++, f, u);
      }
    }
  }
}

void BuiltInProblem::fill(std::span<double> f) const {
  for_each_cell([&](Index position, double value, double /*u*/) { f[position] = value; });
}

double BuiltInProblem::error(const Communicator& world, std::span<const double> u) const {
  std::array largest{0.0, std::numeric_limits<double>::min()};  // Error and solution.
  for_each_cell([&](Index position, double /*f*/, double exact) {
    const double error =
        std::isnan(u[position]) ? std::numeric_limits<double>::infinity() : std::abs(u[position] - exact);
    largest = {std::max(largest[0], error), std::max(largest[1], std::abs(exact))};
  });
  world.all_reduce(largest, Reduction::max);
  return largest[0] / largest[1];
}

}  // namespace roofbeam::poisson
