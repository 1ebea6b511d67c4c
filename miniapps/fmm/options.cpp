#include "miniapps/fmm/options.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/or_null.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam::fmm {

double parse_side(const std::string& text) {
  const auto sides = parse_per_axis(text, [](std::string_view side) {
    return parse_real(side, poisson::shortest_length, poisson::longest_length);
  });
  if (sides[0] != sides[1] || sides[0] != sides[2]) throw InputError(fmt::format("'{}' is not a cube", text));
  return sides[0];
}

std::vector<Option> SolverOptions::options() {
  return {{"tolerance", "T", "For the relative 2-norm errors of potential and gradient [1e-6]",
           [this](const std::string& text) { choices.tolerance = parse_real(text, least_tolerance, 0.5); }},
          {"periodic", "L", "The side of a periodic cube [free space]",
           [this](const std::string& text) { choices.period = parse_side(text); }},
          {"m2l", "NAME", "compressed, fft (equivalent charges) or taylor (Cartesian) [compressed]",
           choice_into(choices.m2l, m2l_names)},
          {"order", "K", "Of the expansions [from the tolerance]",
           integer_into(choices.order, lowest_order, 100)},
          {"leaf-size", "Q", "The most points in a leaf [from the order and the precision]",
           integer_into(choices.leaf_size, 1, 1'000'000)},
          {"precision", "NAME", "single or double, for P2P and M2L [from the tolerance]",
           choice_into(choices.precision, precision_names)}};
}

std::string_view SolverOptions::remedy(const DirectCheck::Errors& errors) const {
  if (std::isinf(errors.bound())) return "Scale the charges or the coordinates";
  if (errors.rounding < choices.tolerance) {
    if (choices.order) return "Raise --order, or leave it out";
    if (choices.precision == Precision::single_precision) return "Leave out --precision";
    if (choices.m2l != M2l::compressed) return "The default --m2l reaches further";
  }
  return "The exact values cancel down to rounding; ask for a larger --tolerance";
}

Json SolverOptions::parameters(const Plan& plan, Index sources) {
  return {{"particles", sources},
          {"tolerance", plan.asked.tolerance},
          {"periodic", or_null(plan.period)},
          {"m2l", name_of(plan.method.m2l, m2l_names)},
          {"order", plan.method.order},
          {"leaf_size", plan.leaf_size},
          {"precision", name_of(plan.is_single() ? Precision::single_precision : Precision::double_precision,
                                precision_names)}};
}

}  // namespace roofbeam::fmm
