#include "miniapps/fmm/accuracy/foresight.hpp"

#include <algorithm>
#include <cmath>

#include "miniapps/fmm/accuracy/acceptance.hpp"

namespace roofbeam::fmm {
namespace {

/// Of one target, as the sample has it.
struct TypicalField {
  Norms exact{};
  long double sum_of_parts = 0;  ///< Of the potential.

  explicit TypicalField(std::span<const ReferenceSum> sums) {
    const auto count = static_cast<long double>(sums.size());
    for (const ReferenceSum& sum : sums) {
      for (int which = 0; which < 4; ++which) exact[std::min(which, 1)] += squared(sum.field[which]) / count;
      sum_of_parts += sum.sum_of_parts[0] / count;
    }
    exact = {std::sqrt(exact[0]), std::sqrt(exact[1])};
  }
};

/// Relative errors, over those of usual input. The factors are fitted to measured errors.
ByCause<double> growth_of_errors(const Communicator& world, const std::shared_ptr<Operations>& operations,
                                 Plan plan, const Strided& sources, const Strided& charges) {
  const double count = real(world.reduced(sources.count, Reduction::sum));
  const long double by_chance = roots_of_sums(world, operations->even_powers_of(charges))[0];
  const double net = std::abs(world.reduced(operations->sum_of(charges), Reduction::sum));
  const bool is_neutral = net < 0.1 * by_chance;
  const bool has_background = plan.period && net > 20 * by_chance;
  if (!std::isfinite(by_chance) || (!is_neutral && !has_background)) return {};

  plan.aim = foresight_aim;
  const DirectCheck pilot(
      world, operations, plan, sources, sources,
      {.size = foresight_sample, .wanted = {false, false}, .charges = charges, .has_merged_images = true});
  const TypicalField field(pilot.sums());
  const long double charge = by_chance / std::sqrt(count);
  // That of a cube in which the parts would add up to as much.
  const long double side = plan.period ? *plan.period : 1.9 * count * charge / field.sum_of_parts;
  const long double spacing = side / std::cbrt(count);
  const Norms of_a_neighbour{charge / spacing, charge / spacing / spacing};
  // Random charges leave far more, and so do pairs that are much closer than the spacing.
  if (is_neutral && !(field.exact[0] < 4 * of_a_neighbour[0])) return {};

  const Norms of_all{net / side, net / side / side};
  const Norms& scales = is_neutral ? of_a_neighbour : of_all;
  const auto factors =
      is_neutral ? ByCause<Norms>{{2, 1.2}, {12, 4}} : ByCause<Norms>{{0.03, 0.07}, {0.08, 0.03}};
  ByCause<double> growth{};
  for (int kind = 0; kind < (plan.asked.checks_gradient ? 2 : 1); ++kind) {
    // What is so small may vanish, and then needs no more accuracy.
    if (!(field.exact[kind] > 0.01 * of_a_neighbour[kind])) continue;
    const long double cancelling = scales[kind] / field.exact[kind];
    growth = {std::max(growth.truncation, static_cast<double>(factors.truncation[kind] * cancelling)),
              std::max(growth.rounding, static_cast<double>(factors.rounding[kind] * cancelling))};
  }
  return growth;
}

}  // namespace

std::optional<Plan> foreseen_plan(const Communicator& world, const std::shared_ptr<Operations>& operations,
                                  const Plan& plan, const Strided& sources, const Strided& charges) {
  const ByCause<double> growth = growth_of_errors(world, operations, plan, sources, charges);
  const double allowed = 0.6 * plan.asked.tolerance;
  const double truncation = growth.truncation * plan.method.tolerance_met();
  const Plan next =
      plan.improved(truncation > allowed ? margin_of_a_raise * truncation / plan.asked.tolerance : 1,
                    growth.rounding * rounding_of(plan.arithmetic) > allowed);
  if (next.method == plan.method && next.arithmetic == plan.arithmetic) return std::nullopt;
  return next;
}

}  // namespace roofbeam::fmm
