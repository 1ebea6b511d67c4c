#include "miniapps/mg/aggregates/stopping.hpp"

#include <algorithm>

namespace roofbeam::mg::aggregates {
namespace {

/// The error is taken to be at most this many times its estimate. The tests hold that against direct solves.
constexpr double error_per_estimate = 30;
constexpr double estimate_per_tolerance = 100;
/// A cycle's sums may be off by this share of their terms, by their rounding to single precision.
constexpr double slip_of_cycle = 0x1p-24;
/// What the rounding of k itself may cause, which no residual shows.
constexpr double least_error = 1e-13;
constexpr double fall_between_refreshes = 1e-4;
/// Corrections level off where weak links amplify the drift of the running residual. Only a fresh one helps.
constexpr Index most_level_corrections = 3;
/// Without a gain, a solve settles for a u that is good enough after so many fresh residuals,
constexpr Index most_idle_refreshes = 4;
/// and gives up after so many cycles.
constexpr Index most_idle_cycles = 100;

}  // namespace

bool StoppingRule::Descent::gains(double size) {
  const bool has_halved = size < mark / 2;
  if (has_halved) mark = size;
  return has_halved;
}

void StoppingRule::take_fresh_residual(const FreshResidual& fresh) {
  residual_ = fresh.residual;
  rounding_ = fresh.rounding;
  largest_u_ = fresh.largest_u;
  peak_share_ = fresh.residual > 0 ? fresh.peak / fresh.residual : 1;
  cycles_since_fresh_ = 0;
  peak_correction_ = 0;
  corrections_ = {};
}

void StoppingRule::take_running_residual(double residual, double largest_u) {
  residual_ = residual;
  largest_u_ = largest_u;
  ++cycles_;
  ++cycles_since_fresh_;
}

std::optional<Ending> StoppingRule::take_correction(double largest) {
  correction_ = largest;
  peak_correction_ = std::max(peak_correction_, largest);
  level_corrections_ = corrections_.gains(largest) ? 0 : level_corrections_ + 1;
  // Random slips in all cells add up to about as much as the worst of them can cause alone.
  const double missed = slip_of_cycle * peak_share_ * residual_ * amplification_;
  const double size = largest + missed / error_per_estimate;
  estimate_ = size == 0 ? 0 : size / std::max(size, largest_u_);
  estimated_residual_ = residual_;
  if (!std::isfinite(residual_) || !std::isfinite(largest)) return Ending::diverged;
  return cycles_since_fresh_ == 0 ? ending() : std::nullopt;
}

std::optional<Ending> StoppingRule::ending() {
  // A residual at its rounding level says nothing of whether the error still falls.
  const bool residual_gains = fresh_residuals_.gains(residual_);
  const bool correction_gains = fresh_corrections_.gains(correction_);
  ++idle_refreshes_;
  if (residual_gains || (correction_gains && estimate_ > wanted_estimate())) {
    idle_refreshes_ = 0;
    last_gainful_cycle_ = cycles_;
  }
  const bool is_sure = error_bound() <= goal_.allowed_error();
  const bool is_done = is_small(0.5) && estimate_ <= wanted_estimate();
  const bool settles =
      idle_refreshes_ >= most_idle_refreshes && is_sure && residual_ <= std::max(goal_.tolerance, rounding_);
  const bool gives_up = is_out_of_cycles() || cycles_ - last_gainful_cycle_ >= most_idle_cycles;
  if (!is_done && !settles && !gives_up) return std::nullopt;
  if (residual_ > goal_.tolerance) return is_out_of_cycles() ? Ending::out_of_cycles : Ending::stalled;
  return is_sure ? Ending::converged : Ending::unsure;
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
  const bool yields = goal_.yields_to_rounding && (goal_.tolerance < rounding_ / 10 || idle_refreshes_ > 0);
  return residual_ <= goal_.tolerance || (yields && residual_ <= share_of_rounding * rounding_);
}

bool StoppingRule::needs_fresh_residual() const {
  // The fresh one will have the rounding on top of it.
  return (is_small(0.35) && foreseen_estimate() <= wanted_estimate()) || is_out_of_cycles() ||
         correction_ < fall_between_refreshes * peak_correction_ ||
         level_corrections_ >= most_level_corrections;
}

double StoppingRule::error_bound() const { return error_per_estimate * estimate_ + least_error; }

}  // namespace roofbeam::mg::aggregates
