#include "miniapps/mg/aggregates/stopping.hpp"

#include <algorithm>

namespace roofbeam::mg::aggregates {
namespace {

/// The error is taken to be at most this many times its estimate. The tests hold that against direct solves.
constexpr double error_per_estimate = 30;
constexpr double estimate_per_tolerance = 100;
/// What the rounding of k itself may cause, which no residual shows.
constexpr double least_error = 1e-13;
constexpr double fall_between_refreshes = 1e-4;
constexpr Index most_cycles_between_refreshes = 40;
constexpr int most_idle_refreshes = 4;

}  // namespace

void StoppingRule::take_fresh_residual(double residual, double rounding, double largest_u) {
  residual_ = residual;
  rounding_ = rounding;
  largest_u_ = largest_u;
  cycles_since_fresh_ = 0;
  peak_correction_ = 0;
}

void StoppingRule::take_running_residual(double residual, double largest_u) {
  residual_ = residual;
  largest_u_ = largest_u;
  ++cycles_;
  ++cycles_since_fresh_;
}

void StoppingRule::take_correction(double largest) {
  correction_ = largest;
  peak_correction_ = std::max(peak_correction_, largest);
  estimate_ = largest == 0 ? 0 : largest / std::max(largest, largest_u_);
  estimated_residual_ = residual_;
}

double StoppingRule::wanted_estimate() const {
  return std::clamp(estimate_per_tolerance * goal_.tolerance, least_error,
                    goal_.allowed_error() / (2 * error_per_estimate));
}

double StoppingRule::foreseen_estimate() const {
  return residual_ < estimated_residual_ ? estimate_ * residual_ / estimated_residual_ : estimate_;
}

/// The true rounding is about a tenth of its bound, so a tolerance above that is worth a try.
bool StoppingRule::is_small(double share_of_rounding) const {
  const bool is_hopeless = goal_.tolerance < rounding_ / 10 || idle_ > 0;
  return residual_ <= goal_.tolerance || (is_hopeless && residual_ <= share_of_rounding * rounding_);
}

std::optional<Ending> StoppingRule::ending_by_residual() const {
  if (!std::isfinite(residual_)) return Ending::diverged;
  if (cycles_since_fresh_ > 0) return std::nullopt;
  const bool is_done = is_small(0.5) && foreseen_estimate() <= wanted_estimate();
  if (hides_errors_ || (!is_done && !is_out_of_cycles())) return std::nullopt;
  if (residual_ <= goal_.tolerance) return Ending::converged;
  return is_done ? Ending::stalled : Ending::out_of_cycles;
}

std::optional<Ending> StoppingRule::ending_by_correction() {
  if (cycles_since_fresh_ > 0) return std::nullopt;
  const double shortfall = std::max(residual_ / goal_.tolerance, estimate_ / wanted_estimate());
  idle_ = shortfall < best_shortfall_ / 2 ? 0 : idle_ + 1;
  best_shortfall_ = std::min(best_shortfall_, shortfall);
  const bool is_done = is_small(0.5) && estimate_ <= wanted_estimate();
  if (!is_done && !is_out_of_cycles() && idle_ < most_idle_refreshes) return std::nullopt;
  if (residual_ > goal_.tolerance) return is_out_of_cycles() ? Ending::out_of_cycles : Ending::stalled;
  return error_bound().value_or(0) <= goal_.allowed_error() ? Ending::converged : Ending::unsure;
}

bool StoppingRule::needs_fresh_residual() const {
  // The fresh one will have the rounding on top of it.
  return (is_small(0.35) && foreseen_estimate() <= wanted_estimate()) || is_out_of_cycles() ||
         correction_ < fall_between_refreshes * peak_correction_ ||
         cycles_since_fresh_ >= most_cycles_between_refreshes;
}

std::optional<double> StoppingRule::error_bound() const {
  if (!hides_errors_) return std::nullopt;
  return error_per_estimate * estimate_ + least_error;
}

}  // namespace roofbeam::mg::aggregates
