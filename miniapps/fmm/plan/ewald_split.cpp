#include "miniapps/fmm/plan/ewald_split.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace roofbeam::fmm {
namespace {

using PowerSeries = std::vector<long double>;

/// The first wave beyond the window's band keeps 2β exp(-β) of its size.
double beta_for(double accuracy) {
  double beta = -std::log(accuracy);
  for (int step = 0; step < 4; ++step) beta = std::log(2 * beta / accuracy);
  return beta;
}

/// A spline of n points takes wave m - k of a mesh of m for wave k, with the weight (k / (m - k))ⁿ.
double largest_alias(const EwaldSplit& split) {
  double largest = 0;
  for (Index wave = 1; wave <= split.highest_wave; ++wave) {
    const double weight = std::pow(real(wave) / real(split.mesh - wave), real(split.spline_points));
    largest = std::max(largest, 2 * weight * split.damping(real(wave)));
  }
  return largest;
}

/// The window's mean from 0 to r, over that to 1, in powers of 1 - r². All terms are positive.
PowerSeries mean_of_window(double beta) {
  PowerSeries series{1};
  for (int k = 1; k < 2 * beta + 20; ++k) series.push_back(series.back() * beta * beta / (4 * k * k));
  for (Index k = std::ssize(series) - 2; k >= 0; --k) series[k] += series[k + 1] * (2 * k + 2) / (2 * k + 3);
  for (Index k = std::ssize(series) - 1; k >= 0; --k) series[k] /= series[0] * (2 * k + 1);
  return series;
}

/// From powers of 1 - r² to those of t = 2r² - 1. Chebyshev's polynomials then take the highest powers away,
/// as long as each changes the sum by less than `accuracy`.
PowerSeries economised(const PowerSeries& given, double accuracy) {
  PowerSeries series(given.size());
  for (Index power = std::ssize(given) - 1; power >= 0; --power) {
    for (Index k = std::ssize(series) - 1; k > 0; --k) series[k] = (series[k] - series[k - 1]) / 2;
    series[0] = series[0] / 2 + given[power];
  }
  for (int n = to_int(series.size()) - 1; n > 1 && std::ldexp(std::abs(series[n]), 1 - n) < accuracy; --n) {
    long double term = series[n];
    for (int k = 0; 2 * k + 2 <= n; ++k) {
      term *= -static_cast<long double>((n - 2 * k) * (n - 2 * k - 1)) / (4 * (k + 1) * (n - k - 1));
      series[n - 2 * k - 2] -= term;
    }
    series.pop_back();
  }
  return series;
}

}  // namespace

double ewald_accuracy_for(double aim, Index sources) {
  // Many charges of one sign leave out terms that add up, while their field cancels.
  return std::max(best_ewald_accuracy, std::min(aim, 0.03) / 1000 / std::cbrt(real(1 + sources)));
}

// The shorter cutoff leaves a seventh of the pairs, and takes a mesh of several megabytes.
// That is for ranks that hold as much in sources, or that have many pairs.
EwaldSplit::EwaldSplit(double asked_accuracy, double sources, double targets)
    : accuracy(asked_accuracy),
      cutoff(sources * (targets + pairs_like_spreading) > 2e7 ? 0.25 : 0.5),
      beta(beta_for(accuracy)),
      highest_wave(static_cast<Index>(beta / (2 * std::numbers::pi * cutoff))),
      mesh(4 * highest_wave + 2) {
  while (largest_alias(*this) > accuracy) ++spline_points;
}

double EwaldSplit::damping(double wave) const {
  const long double rate = 2 * std::numbers::pi_v<long double> * cutoff * wave;
  if (rate >= beta) return 0;
  const long double root = std::sqrt((beta - rate) * (beta + rate));
  return static_cast<double>(std::sinh(root) / root * beta / std::sinh(static_cast<long double>(beta)));
}

long double EwaldSplit::near_integral() const {
  const long double b = beta;
  return 2 * std::numbers::pi_v<long double> * cutoff * cutoff * (1 / std::tanh(b) - 1 / b) / b;
}

std::vector<std::array<double, 2>> EwaldSplit::smeared_series() const {
  const PowerSeries potential = mean_of_window(beta);
  PowerSeries slope;
  for (std::size_t power = 1; power < potential.size(); ++power)
    slope.push_back(2 * power * potential[power]);
  const std::array both{economised(potential, accuracy / 30), economised(slope, accuracy)};
  std::vector<std::array<double, 2>> series(std::max(both[0].size(), both[1].size()));
  for (int kind = 0; kind < 2; ++kind) {
    for (std::size_t power = 0; power < both[kind].size(); ++power)
      series[power][kind] = static_cast<double>(both[kind][power]);
  }
  return series;
}

}  // namespace roofbeam::fmm
