#pragma once

#include <algorithm>

#include "miniapps/fft/plan/plan.hpp"

namespace roofbeam::fft {

/// How a field's axes lie on the solver's. Lines of one cell along z would leave its vectors idle, so
/// trailing axes of one cell go to the front, which moves no value. A grid that splits the field's y forbids
/// that.
class AxisOrder {
 public:
  AxisOrder(const Shape& shape, const std::optional<PencilGrid>& grid) {
    if (shape[2] > 1 || volume(shape) == 1 || (grid && grid->columns > 1)) return;
    moved_ = shape[1] > 1 ? 1 : 2;
  }

  bool is_turned() const { return moved_ > 0; }

  template <class Value>
  std::array<Value, 3> for_solver(std::array<Value, 3> values) const {
    std::ranges::rotate(values, values.end() - moved_);
    return values;
  }

  template <class Value>
  std::array<Value, 3> for_field(std::array<Value, 3> values) const {
    std::ranges::rotate(values, values.begin() + moved_);
    return values;
  }

  /// Turned, the solver's x has one cell, and so the plan stands the ranks along its y. A line stays on one.
  Plan plan(const poisson::Problem& problem, Choices choices, Index ranks, const Target& target) const {
    const poisson::Problem turned{for_solver(problem.axes)};
    if (is_turned()) {
      if (choices.grid) poisson::check_grid(std::array{choices.grid->rows, choices.grid->columns}, ranks);
      choices.grid.reset();
    }
    return {turned, choices, ranks, target};
  }

 private:
  Index moved_ = 0;
};

}  // namespace roofbeam::fft
