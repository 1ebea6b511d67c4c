#include "miniapps/mg/app/request.hpp"

#include "common/base/errors.hpp"

namespace roofbeam::mg {

std::vector<Option> Request::options() {
  return joined({field.options(),
                 {file_option("coefficient", "Read k from a .npy array of the same shape [1]", coefficient)},
                 solver.options()});
}

void Request::resolve() {
  solver.choices.variable = !coefficient.empty();
  if (!solver.choices.variable && solver.choices.coarsening == Coarsening::aggregates)
    throw InputError("--coarsening aggregates follows a coefficient, and needs --coefficient");
  if (!solver.grid.empty()) solver.choices.grid = Shape{solver.grid[0], solver.grid[1], solver.grid[2]};
  if (solver.choices.variable) coefficient_header = field.add_field(coefficient);
  field.resolve();
}

}  // namespace roofbeam::mg
