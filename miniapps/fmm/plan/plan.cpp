#include "miniapps/fmm/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "miniapps/fmm/plan/costs.hpp"

namespace roofbeam::fmm {
namespace {

Choices validated(const Choices& choices, Index points) {
  const auto require = [](std::string_view name, auto value, auto least, auto most) {
    if (!(value >= least && value <= most))
      throw InputError(fmt::format("the {} is {}, and must be from {} to {}", name, value, least, most));
  };
  require("tolerance", choices.tolerance, least_tolerance, 0.5);
  require("period", choices.period.value_or(1), 1 / largest_magnitude, largest_magnitude);
  require("order", choices.order.value_or(lowest_order), lowest_order, 100);
  require("leaf size", choices.leaf_size.value_or(1), 1, 1'000'000);
  if (points < 0) throw InputError(fmt::format("the number of points is {}", points));
  return choices;
}

ExpansionMethod method_for(const Choices& choices) {
  ExpansionMethod method = ExpansionMethod::for_tolerance(choices.m2l, choices.tolerance);
  if (choices.order > method.highest_order()) {
    throw InputError(fmt::format("the order is {}, and the limit for {} M2L is {}", choices.order.value_or(0),
                                 name_of(choices.m2l, m2l_names), method.highest_order()));
  }
  method.order = to_int(choices.order.value_or(method.order));
  return method;
}

Arithmetic arithmetic_for(std::optional<Precision> precision, double aim) {
  if (precision ? precision == Precision::single_precision : aim >= 1e-6) return Arithmetic::single;
  return aim >= 1e-9 ? Arithmetic::short_double : Arithmetic::full_double;
}

Arithmetic first_arithmetic(const Choices& choices, Index points) {
  // So few take no time, and one pair's rounding could be most of their error.
  constexpr Index few_points = 2000;
  return arithmetic_for(choices.precision, points <= few_points ? 0 : choices.tolerance);
}

}  // namespace

Plan::Plan(const Choices& choices, Index points, bool is_mutual, const Target& computed_on)
    : asked(validated(choices, points)),
      target(computed_on),
      aim(choices.tolerance),
      period(choices.period),
      method(method_for(choices)),
      arithmetic(first_arithmetic(choices, points)),
      mutual(is_mutual) {
  if (target.is_gpu() && method.m2l != M2l::compressed)
    throw InputError(fmt::format("--m2l {} needs --device cpu", name_of(method.m2l, m2l_names)));
  size_leaves();
}

void Plan::size_leaves() {
  const KernelCosts costs(*this);
  leaf_size = asked.leaf_size.value_or(costs.best_leaf_size(period.has_value()));
  direct_limit = costs.direct_limit;
}

Plan Plan::with(double new_aim, const ExpansionMethod& new_method, Arithmetic new_arithmetic) const {
  Plan next = *this;
  next.aim = new_aim;
  next.method = new_method;
  next.arithmetic = new_arithmetic;
  next.size_leaves();
  return next;
}

bool Plan::may_be_direct(Index points) const {
  // Who chooses any of these wants to see expansions at work.
  const bool asks_for_tree = asked.order || asked.leaf_size || method.m2l != M2l::compressed;
  return !period && !asks_for_tree && !is_single() && points <= 16 * leaf_size;
}

Plan Plan::for_points(const Choices& choices, Index sources, Index targets, bool is_mutual,
                      const Target& computed_on) {
  Plan plan(choices, sources, is_mutual, computed_on);
  plan.is_direct = plan.may_be_direct(std::max(sources, targets));
  return plan;
}

bool Plan::can_be_raised() const {
  return !asked.order &&
         (method.order < method.highest_order() || arithmetic < arithmetic_for(asked.precision, 0));
}

Plan Plan::raised(double gain) const {
  const double next_aim = std::max(least_tolerance, aim / gain);
  const bool is_highest = method.order == method.highest_order();
  const Arithmetic better = arithmetic_for(asked.precision, is_highest ? 0 : next_aim);
  if (better <= arithmetic) return with(next_aim, method.raised(gain), arithmetic);

  // A first near miss tries one of the two alone. In a periodic cube it is mostly rounding, and elsewhere the
  // order, which costs less than double precision does.
  if (is_single() && aim == asked.tolerance && gain < 10 && !is_highest)
    return period ? with(next_aim, method, better) : with(next_aim, method.raised(gain), arithmetic);

  // A large miss may be all rounding, which the better arithmetic cures by itself.
  return with(next_aim, method.raised(std::min(gain, 1e3)), better);
}

Plan Plan::improved(double gain, bool rounds_too_much) const {
  const Arithmetic next = arithmetic_for(asked.precision, is_single() ? 1e-7 : 0);
  return with(std::max(least_tolerance, aim / gain), gain > 1 ? method.raised(gain) : method,
              rounds_too_much ? next : arithmetic);
}

Plan Plan::as_accurate_as(const Plan& other) const {
  return with(other.aim, other.method, std::max(arithmetic, other.arithmetic));
}

bool Plan::suits(Index points, bool is_mutual) const {
  // A number that hovers around the change of precision must not cost new operators each time.
  return mutual == is_mutual &&
         (arithmetic == first_arithmetic(asked, points) || arithmetic == first_arithmetic(asked, points / 2));
}

bool Plan::shares_operators_with(const Plan& other) const {
  return method == other.method && period.has_value() == other.period.has_value() &&
         has_single_m2l() == other.has_single_m2l() && top_levels_in_double() == other.top_levels_in_double();
}

/// The images of a periodic cube give the largest boxes local expansions that nearly cancel.
int Plan::top_levels_in_double() const { return period && has_single_m2l() && aim < 1e-5 ? 2 : 0; }

/// The sort reads a piece and writes it elsewhere, at 32 bytes for a point.
Index Plan::points_in_a_piece() const {
  return std::clamp<Index>(target.core_cache_bytes / 64, 4096, 65'536);
}

/// A box takes about 5 kB at the usual orders, with its sums and its share of the sources.
Index Plan::boxes_in_a_chunk() const {
  return std::clamp<Index>(target.core_cache_bytes / 5400 / 8 * 8, 48, most_chunk_boxes);
}

/// They fill a third of the first cache. A longer block would gather more rounding.
Index Plan::sources_in_a_direct_block() const {
  return std::clamp<Index>(target.first_cache_bytes / 96 / 16 * 16, 128, 512);
}

}  // namespace roofbeam::fmm
