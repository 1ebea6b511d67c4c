#include "miniapps/fmm/accuracy/acceptance.hpp"

#include <algorithm>

namespace roofbeam::fmm {
namespace {

/// Of the tolerance, for an error that is known well.
constexpr double largest_share = 0.8;

/// The share of the tolerance that a sample's bound may take. The rest is for targets that it has missed,
/// which weigh more in a small sample, and where a few carry the error.
double share_allowed(const DirectCheck& check, const DirectCheck::Errors& errors) {
  if (check.is_complete()) return largest_share;
  const bool is_large = check.sample_size() >= 2 * smallest_sample;
  if (errors.carriers >= 0.02 * real(check.all_targets())) return is_large ? largest_share : 0.6;
  return is_large ? 0.55 : 0.3;
}

/// An error within so many times the direct sum's rounding is rounding too.
constexpr double near_rounding = 20;

}  // namespace

Index first_sample_size(const Plan& plan, Index sources) {
  const Index cheap_pairs = plan.period ? 4'000'000 : 20'000'000;
  return std::clamp(cheap_pairs / (sources + 1), smallest_sample, largest_sample);
}

Verdict judge(const Plan& plan, const DirectCheck& check, const DirectCheck::Errors& errors, bool is_last,
              bool rather_raises) {
  const double tolerance = plan.asked.tolerance;
  const bool is_rounding =
      plan.arithmetic == Arithmetic::full_double && errors.larger() < near_rounding * errors.rounding;
  const bool can_raise = plan.can_be_raised() && !is_rounding;
  // With no raise left, or none that would lower mere rounding, the largest sample decides, and all the
  // margin that remains is its bound's own.
  const double share = is_last && !can_raise ? 1 : share_allowed(check, errors);
  if (errors.bound() <= share * tolerance) return Verdict::passed;
  const bool is_hopeless =
      std::max(errors.larger(), errors.rounding) > tolerance * (can_raise ? largest_share : 1);
  return is_last || is_hopeless || (can_raise && rather_raises) ? Verdict::missed : Verdict::in_doubt;
}

bool were_easy(const Plan& first, const Plan& raised, const DirectCheck::Errors& errors) {
  const double tolerance = first.asked.tolerance;
  const double gain = first.method.tolerance_met() / raised.method.tolerance_met();
  if (gain * errors.bound() <= 0.6 * tolerance) return true;
  // Rounding does not fall with the order, and hides how small the rest has become.
  const double rounding = raised.arithmetic == Arithmetic::full_double
                              ? std::max(least_tolerance, near_rounding * errors.rounding)
                              : rounding_of(raised.arithmetic);
  return errors.bound() <= std::min(rounding, 0.3 * tolerance);
}

}  // namespace roofbeam::fmm
