#include "miniapps/mg/convergence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace roofbeam::mg {

double Goal::allowed_error() const { return std::clamp(10 * tolerance, 1e-5, 0.1); }

std::optional<double> Progress::factor() const {
  if (residuals.empty()) return std::nullopt;
  return std::pow(residuals.back() / first_residual, 1 / static_cast<double>(cycles()));
}

std::optional<Index> Progress::cycles_for(double tolerance) const {
  const double rate = factor().value_or(1);
  if (!(rate < 1)) return std::nullopt;
  return std::max<Index>(1, std::llround(std::ceil(std::log(tolerance) / std::log(rate))));
}

std::string Progress::describe(const Goal& goal) const {
  return fmt::format("cycle {}: the residual is {:.2g}, and must fall to {:.2g}", cycles(), residual(),
                     goal.tolerance);
}

std::optional<Ending> reason_to_stop(const std::vector<double>& residuals, const Goal& goal, bool steady) {
  constexpr Index patience = 3;
  constexpr double least_gain = 0.9;
  constexpr double runaway = 1e12;
  const double latest = residuals.back();
  if (latest <= goal.tolerance) return Ending::converged;
  if (!(latest < runaway)) return Ending::diverged;
  if (steady && std::ssize(residuals) > patience) {
    const auto recent = residuals.end() - patience;
    const double best_before = *std::min_element(residuals.begin(), recent);
    if (*std::min_element(recent, residuals.end()) > least_gain * best_before)
      return latest > 2 * best_before ? Ending::diverged : Ending::stalled;
  }
  if (std::ssize(residuals) >= goal.most_cycles) return Ending::out_of_cycles;
  return std::nullopt;
}

}  // namespace roofbeam::mg
