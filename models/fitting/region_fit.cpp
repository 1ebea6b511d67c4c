#include "models/fitting/region_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "common/measure/statistics.hpp"

namespace roofbeam::models {
namespace {

using Vector = Eigen::Matrix<double, term_count, 1>;
/// Of the terms that some run demands.
using ShortVector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, term_count, 1>;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, term_count, term_count>;

/// The model's own faults are alike from run to run, so many runs say no more than this many would.
constexpr double most_independent_runs = 8;
/// A run is wild beyond this many scatters, and never within `least_wild`.
constexpr double wild_scatters = 5;
/// In units of -2 log likelihood: what overlap must gain to be believed, where it is not expected.
constexpr double significant = 4;

/// Of the modelled time, with respect to the logarithm of each factor.
Vector slopes_of(const Demands& demands, const Factors& factors) {
  Terms terms = seconds_by_term(demands, factors);
  double growth = 1;
  for (const Term term : loss_terms) growth += demands[term] * factors.values[term];
  for (const Term term : work_terms) terms[term] *= growth;
  return Eigen::Map<Vector>(terms.data());
}

/// Gauss and Newton's method. The unknowns are the logarithms of the factors over the expected ones, in
/// units of their widths.
class Solution {
 public:
  Solution(std::span<const Observation> runs, const Expectation& expected, bool overlaps)
      : runs_(runs), expected_(expected), factors_{expected.factors.values, overlaps} {
    for (int term = 0; term < term_count; ++term) {
      const auto demands_it = [term](const Observation& run) { return run.demands[term] > 0; };
      if (expected.widths[term] > 0 && std::ranges::any_of(runs, demands_it)) terms_.push_back(term);
    }
    widths_ = shortened(Vector(expected.widths.data()));
    unknowns_.setZero(widths_.size());
    for (const Observation& run : runs) total_weight_ += run.weight;
    independent_runs_ = std::min(most_independent_runs, real(std::ssize(runs)));
    constexpr int most_steps = 60;
    for (const bool drops_wild_runs : {false, true}) {
      for (int step = 0; step < most_steps && improve(drops_wild_runs) > 1e-4; ++step) {
      }
    }
  }

  /// Lower is better.
  double score() const {
    return 2 * independent_runs_ * std::log(scatter_) + misfit_ + unknowns_.squaredNorm();
  }

  RegionFit fit() const {
    RegionFit fit(expected_);
    fit.factors = factors_;
    if (terms_.empty()) return fit;
    const Matrix covariance = normal_.ldlt().solve(Matrix::Identity(widths_.size(), widths_.size()));
    for (Index i = 0; i < widths_.size(); ++i) {
      const int term = terms_[i];
      for (Index other = 0; other < widths_.size(); ++other)
        fit.covariance[term][terms_[other]] = widths_[i] * covariance(i, other) * widths_[other];
      const double left = std::sqrt(covariance(i, i));
      fit.evidence[term] = left < 0.85 ? Evidence::confounded : Evidence::undetermined;
      if (left < 0.5 && left * widths_[i] < 0.25) fit.evidence[term] = Evidence::determined;
    }
    return fit;
  }

 private:
  ShortVector shortened(const Vector& all) const {
    ShortVector some(std::ssize(terms_));
    for (Index i = 0; i < some.size(); ++i) some[i] = all[terms_[i]];
    return some;
  }

  double error_of(const Observation& run) const {
    return std::log((seconds(run.demands, factors_) + run.negligible) / (run.seconds + run.negligible));
  }

  /// Returns the length of the step.
  double improve(bool drops_wild_runs) {
    std::vector<double> sizes;
    for (const Observation& run : runs_) sizes.push_back(error_of(run));
    // At first all runs may be off alike, by any factor. Taken for scatter, that would silence them.
    const double common = drops_wild_runs ? 0 : median(sizes);
    for (double& size : sizes) size = std::abs(size - common);
    scatter_ = std::hypot(1.5 * median(sizes), expected_.least_scatter);
    const double wild = std::max(wild_scatters * scatter_, least_wild);
    normal_.setIdentity(widths_.size(), widths_.size());
    ShortVector gradient = unknowns_;
    misfit_ = 0;
    for (const Observation& run : runs_) {
      const double error = error_of(run);
      // Huber's weights, and then Tukey's on top.
      double weight =
          independent_runs_ * run.weight / total_weight_ / std::max(scatter_, std::abs(error) / 2) / scatter_;
      misfit_ += weight * std::min(error * error, wild * std::abs(error));
      if (drops_wild_runs) weight *= std::pow(std::max(0.0, 1 - std::pow(error / wild, 2)), 2);
      const ShortVector slopes = shortened(slopes_of(run.demands, factors_)).cwiseProduct(widths_) /
                                 (seconds(run.demands, factors_) + run.negligible);
      normal_ += weight * slopes * slopes.transpose();
      gradient += weight * error * slopes;
    }
    if (terms_.empty()) return 0;
    const ShortVector step = normal_.ldlt().solve(gradient);
    const double length = step.cwiseProduct(widths_).cwiseAbs().maxCoeff();
    unknowns_ -= step * std::min(0.7, 0.5 / std::max(length, 1e-9));
    for (Index i = 0; i < widths_.size(); ++i)
      factors_.values[terms_[i]] = expected_.factors.values[terms_[i]] * std::exp(unknowns_[i] * widths_[i]);
    return length;
  }

  std::span<const Observation> runs_;
  const Expectation& expected_;
  Factors factors_;
  std::vector<int> terms_;
  ShortVector widths_;
  ShortVector unknowns_;
  Matrix normal_;
  double total_weight_ = 0;
  double independent_runs_ = 0;
  double scatter_ = 1;
  double misfit_ = 0;
};

}  // namespace

Expectation Expectation::usual(bool computes, const Machine& machine) {
  Expectation expected;
  const auto expect = [&](Term term, double factor, double width) {
    expected.factors.values[term] = factor;
    expected.widths[term] = width;
  };
  // A simulated network of known shape has just the rates that the probe finds.
  const bool is_known = machine.is_simulated && machine.network.shape != NetworkShape::unknown;
  for (int term = latency_term; term < term_count; ++term) expected.widths[term] = is_known ? 0.05 : 0.7;
  if (machine.is_simulated) {
    // A rank that is through an exchange early waits in the next, so single regions say less than their sum.
    expected.least_scatter = 0.2;
    expect(flop_term, 1, 0.1);
    expect(memory_term, 1, 0.1);
    return expected;
  }
  expected.factors.overlaps = false;
  expect(flop_term, 2.5, 1.2);
  expect(step_term, usual_seconds_per_step, 2);
  // Runs that straddle a cache say more about its edge than about the memory, so a kernel keeps near the
  // probe.
  expect(memory_term, computes ? 1.1 : 3, computes ? 0.3 : 1);
  expect(saturation_term, 1.2, computes ? 0.2 : 1);
  expect(idle_term, 1, 0.3);
  expect(team_term, 0.1, 1);
  expect(serial_term, 0.01, 2);
  // The probe times a barrier of spinning cores. Starting a team takes several, and waking one takes many.
  expect(meeting_term, 4, 1.2);
  expect(remote_term, 1, 0.7);
  expect(hand_over_term, 1, 0.7);
  expect(pipe_term, 1, 0.7);
  expect(in_place_term, 0.1, 1.5);
  expect(call_term, 3e-7, 1.5);
  expect(launch_term, 1.5, 0.5);
  // Memory that is not pinned takes several times as long.
  expect(link_term, 2, 1);
  return expected;
}

RegionFit::RegionFit(const Expectation& expected) : factors(expected.factors) {
  for (int term = 0; term < term_count; ++term) covariance[term][term] = std::pow(expected.widths[term], 2);
}

double RegionFit::uncertainty_of(const Demands& demands) const {
  const Vector slopes = slopes_of(demands, factors);
  double variance = 0;
  for (int term = 0; term < term_count; ++term)
    variance += slopes[term] * slopes.dot(Eigen::Map<const Vector>(covariance[term].data()));
  return std::sqrt(std::max(0.0, variance));
}

RegionFit fit_region(std::span<const Observation> observations, const Expectation& expected) {
  std::vector<Observation> runs;
  std::ranges::copy_if(observations, std::back_inserter(runs), [&](const Observation& run) {
    return std::min(run.seconds, seconds(run.demands, expected.factors)) + run.negligible > 0;
  });
  if (runs.empty()) return RegionFit(expected);
  const Solution usual(runs, expected, expected.factors.overlaps);
  const Solution other(runs, expected, !expected.factors.overlaps);
  return (other.score() + significant < usual.score() ? other : usual).fit();
}

}  // namespace roofbeam::models
