#pragma once

#include <cmath>
#include <map>
#include <random>

#include "miniapps/ci/app/direct_row.hpp"
#include "miniapps/ci/plan/plan.hpp"
#include "miniapps/ci/plan/stored_vector.hpp"

namespace roofbeam::ci {

inline Problem with_random_force(Problem problem, int seed) {
  std::mt19937 chance(seed);
  std::uniform_real_distribution<double> value(-1, 1);
  for (int a = 0; a < problem.space.size(); ++a) {
    for (int b = a; b < problem.space.size(); ++b) {
      if (problem.space.orbits[a].mixes_with(problem.space.orbits[b]))
        problem.interaction.one_body[{a, b}] = value(chance);
    }
  }
  const Truncation truncation(problem.space, problem.nucleus);
  for_each_element(
      problem.space, 1, [&](int a, int b) { return truncation.may_hold_pair(a, b); },
      [&](const Element& element) { problem.interaction.two_body[element] = value(chance); });
  return problem;
}

inline Problem random_problem(int seed) {
  std::mt19937 chance(seed);
  const auto pick = [&](int least, int most) { return std::uniform_int_distribution(least, most)(chance); };
  const bool is_truncated = seed % 2 == 0;
  Problem problem{.space = is_truncated ? oscillator_shells(0, 3) : oscillator_shells(2, 2)};
  Nucleus& nucleus = problem.nucleus;
  nucleus.valence = {pick(0, 3), pick(seed % 3, 3)};
  if (seed % 6 == 5) nucleus.valence[seed % 4 / 2] = pick(10, 12);
  if (is_truncated) nucleus.max_excitation = pick(2, 3);
  nucleus.twice_m = (nucleus.valence[proton] + nucleus.valence[neutron]) % 2;
  nucleus.parity = is_truncated && nucleus.valence != std::array{0, 0} ? pick(0, 1) : 0;
  return with_random_force(problem, seed);
}

/// Rows of the product by direct sums, which are made once for all kernels.
class DirectProduct {
 public:
  /// Of every `stride`-th state.
  explicit DirectProduct(Index stride = 1) : stride_(stride) {}

  double distance_from(const Plan& plan, Range slice, const double* y) {
    double squares = 0;
    for (Index state = round_up(slice.begin, stride_); state < slice.end; state += stride_) {
      const auto [row, is_new] = rows_.try_emplace(state);
      double& sum = row->second;
      if (is_new)
        for_each_in_row(plan.problem, plan.structure.basis, state,
                        [&](Index column, double value) { sum += value * random_entry(1, column); });
      squares += std::pow(y[state - slice.begin] - sum, 2);
    }
    return std::sqrt(squares);
  }

 private:
  Index stride_;
  std::map<Index, double> rows_;
};

}  // namespace roofbeam::ci
