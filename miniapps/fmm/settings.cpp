#include "miniapps/fmm/settings.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"

namespace roofbeam::fmm {
namespace {

models::FmmMethod method_for(const Choices& choices) {
  models::FmmMethod method = models::FmmMethod::for_tolerance(choices.m2l, choices.tolerance);
  if (choices.order > method.highest_order()) {
    throw InputError(fmt::format("--order {} is above {}, the limit of --m2l {}", choices.order.value_or(0),
                                 method.highest_order(), name_of(choices.m2l, models::m2l_names)));
  }
  method.order = to_int(choices.order.value_or(method.order));
  return method;
}

Arithmetic arithmetic_for(const Choices& choices, Index points) {
  // So few take no time, and one pair's rounding could be most of their error.
  constexpr Index few_points = 2000;
  const bool few = points <= few_points;
  if (choices.precision ? choices.precision == Precision::single_precision
                        : !few && choices.tolerance >= 1e-6)
    return Arithmetic::single;
  return !few && choices.tolerance >= 1e-9 ? Arithmetic::short_double : Arithmetic::full_double;
}

}  // namespace

Settings::Settings(const Choices& choices, Index points, bool is_mutual)
    : tolerance(choices.tolerance),
      period(choices.period),
      method(method_for(choices)),
      arithmetic(arithmetic_for(choices, points)),
      mutual(is_mutual),
      leaf_size(choices.leaf_size.value_or(models::FmmCosts(modelled()).best_leaf_size(period.has_value()))) {
}

}  // namespace roofbeam::fmm
