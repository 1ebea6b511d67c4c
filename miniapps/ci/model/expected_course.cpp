#include "miniapps/ci/model/expected_course.hpp"

#include <algorithm>
#include <cmath>

#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

/// The constants here and below best fit searches with published forces in the sd and pf shells. The gaps
/// between the levels decide the rest, and only the search can find those.
double products_for_one_state(const Plan& plan, Index states) {
  // The spectrum widens with the basis.
  const double of_size = 37 * std::pow(std::log(real(plan.dimension())) / 10, 0.68);
  // Nucleons that cannot all pair leave the lowest levels close together.
  const std::array<int, 2>& valence = plan.problem.nucleus.valence;
  const double unpaired = valence[proton] % 2 + valence[neutron] % 2;
  // Each restart loses some of what the search has learnt.
  const double restarts = 1 / real(plan.vectors - states) - 1 / real(usual_vectors(states) - states);
  return of_size * std::exp(0.39 * unpaired / real(states) + 3.2 * restarts);
}

/// A recurrence is purged about this often.
constexpr Index steps_between_purges = 10;
/// The spectrum of a shell is about this wide, in MeV.
constexpr double usual_width = 100;

/// The cycles of a first round.
void add_round(const Plan& plan, Index states, Index products, SearchCourse& course) {
  const Care care = care_for(plan.dimension(), states);
  const bool rounds = care == Care::three_terms &&
                      packs_vectors(states, plan.vectors - 1, !plan.choices.checkpoint.empty()) &&
                      plan.problem.lawson == 0 && 6e-8 * usual_width <= plan.choices.tolerance;
  const Index beyond = care == Care::three_terms && states > 1 ? left_for_check(states, plan.vectors - 1) : 0;
  // With three terms, a state that converges forces a restart.
  const Index longest = care == Care::three_terms ? 45 : plan.vectors;
  for (Index kept = 0; products > 0; kept = course.cycles.back().leaves) {
    const Index room = plan.vectors - kept - 1;
    const Index steps = std::min({products, longest, rounds ? 2 * room - 2 : room});
    products -= steps;
    const Index leaves = products == 0 ? states + beyond : kept_at_restart(states, plan.vectors - 1);
    course.cycles.push_back(
        {.care = care,
         .kept = kept,
         .products = steps,
         .rounded = rounds ? steps - 1 : 0,
         .purges = care == Care::three_terms && kept > 0 ? ceil_div(steps, steps_between_purges) : 0,
         .leaves = std::min(leaves, kept + steps),
         .new_states = products == 0 ? states : 0});
  }
}

}  // namespace

SearchCourse expected_course(const Plan& plan) {
  const Index states = std::min(plan.choices.states, plan.dimension());
  const double for_one = products_for_one_state(plan, states);
  // Lanczos converges ever faster, until rounding stops it.
  const double digits = std::clamp(1 - std::log10(plan.choices.tolerance), 1.0, 14.0);
  const double for_all = for_one * std::pow(real(states), 0.65) * std::pow(digits / 6, 0.46);

  SearchCourse course{.levels = states};
  const Index in_round = std::clamp<Index>(std::llround(for_all), states, plan.dimension());
  add_round(plan, states, in_round, course);
  course.products = in_round + states;
  // A check makes sure that no copy of a lower level is missing.
  if (states > 1 && states < plan.dimension()) {
    const Index in_check = std::clamp<Index>(std::llround(0.7 * for_one), 1, plan.dimension() - states);
    course.cycles.push_back({.found = states,
                             .kept = course.cycles.back().leaves - states,
                             .products = in_check,
                             .purges = in_check / steps_between_purges,
                             .is_check = true});
    course.products += in_check;
  }
  // Each symmetry is measured in all states at once, and the energy in each alone.
  course.observables = symmetries_of(plan.problem.space);
  course.measured.assign(course.observables, states);
  course.measured.insert(course.measured.end(), states, 1);
  if (!plan.choices.checkpoint.empty())
    std::tie(course.checkpoints, course.saved_vectors) = std::pair(1, states);
  return course;
}

}  // namespace roofbeam::ci
