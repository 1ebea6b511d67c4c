#include "models/fitting/region_fit.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace roofbeam::models {
namespace {

/// Repeated runs differ by this much on the quietest machine. A closer fit is chance, and earns nothing.
constexpr double noise_floor = 0.02;
/// In units of -2 log likelihood: what a further factor must gain, and how much worse a rival must be.
constexpr double significant = 4;
constexpr double most_uncertainty = 0.5;
constexpr int most_factors = 3;

using TermSet = unsigned;
bool has(TermSet terms, int term) { return (terms >> term & 1U) != 0; }

struct Candidate {
  TermSet free = 0;
  RegionFit fit;
  double score = 0;  ///< Lower is better.
};

double squared_error(std::span<const Observation> observations, const Factors& factors) {
  double sum = 0;
  for (const Observation& run : observations)
    sum += std::pow(seconds(run.demands, factors) / run.seconds - 1, 2);
  return sum;
}

/// Once it is known which runs are bound by arithmetic and which by memory, the model is linear.
/// The first `flop_bound` are taken to be the former.
std::optional<Candidate> solve_linear(std::span<const Observation> observations, TermSet free,
                                      Index flop_bound) {
  const Index runs = std::ssize(observations);
  const int unknowns = std::popcount(free);
  Eigen::MatrixXd design(runs, unknowns);
  Eigen::VectorXd target = Eigen::VectorXd::Ones(runs);
  for (Index run = 0; run < runs; ++run) {
    Demands demands = observations[run].demands;
    demands[run < flop_bound ? memory_term : flop_term] = 0;
    for (int term = 0, column = 0; term < term_count; ++term) {
      const double relative = demands[term] / observations[run].seconds;
      if (has(free, term)) {
        design(run, column++) = relative;
      } else {
        target(run) -= relative * ideal_factors[term];
      }
    }
  }
  const Eigen::VectorXd scale = design.colwise().norm();
  if (scale.minCoeff() == 0) return std::nullopt;
  design *= scale.cwiseInverse().asDiagonal();
  const auto normal = (design.transpose() * design).eval().fullPivLu();
  if (!normal.isInvertible()) return std::nullopt;
  const Eigen::MatrixXd covariance = normal.inverse();
  const Eigen::VectorXd solution = covariance * (design.transpose() * target);
  if (solution.minCoeff() <= 0) return std::nullopt;

  Candidate candidate{.free = free};
  for (int term = 0, column = 0; term < term_count; ++term) {
    if (!has(free, term)) continue;
    candidate.fit.factors[term] = solution(column) / scale(column);
    ++column;
  }
  const double error = squared_error(observations, candidate.fit.factors);
  const auto count = static_cast<double>(runs);
  candidate.score = count * std::log(error / count + noise_floor * noise_floor) + significant * unknowns;
  const double variance = error / std::max(1.0, count - unknowns) + noise_floor * noise_floor;
  for (int term = 0, column = 0; term < term_count && runs > unknowns; ++term) {
    if (!has(free, term)) continue;
    const double uncertainty = std::sqrt(variance * covariance(column, column)) / solution(column);
    if (unknowns > 1 && !(uncertainty < most_uncertainty)) return std::nullopt;
    candidate.fit.uncertainty[term] = uncertainty;
    ++column;
  }
  return candidate;
}

/// The runs are in order of rising memory demand for each flop, so the memory-bound ones come last.
std::optional<Candidate> best_with(std::span<const Observation> observations, TermSet free) {
  constexpr Index most_splits = 32;
  const Index runs = std::ssize(observations);
  const Index splits = std::min(runs, most_splits);
  std::optional<Candidate> best;
  for (Index split = 0; split <= splits; ++split) {
    const auto candidate = solve_linear(observations, free, runs * split / splits);
    if (candidate && (!best || candidate->score < best->score)) best = candidate;
  }
  return best;
}

}  // namespace

RegionFit fit_region(std::span<const Observation> observations) {
  std::vector<Observation> runs;
  std::ranges::copy_if(observations, std::back_inserter(runs),
                       [](const Observation& run) { return run.seconds > 0; });
  std::ranges::sort(runs, {}, [](const Observation& run) {
    return std::atan2(run.demands[memory_term], run.demands[flop_term]);
  });
  TermSet used = 0;
  for (int term = 0; term < term_count; ++term) {
    if (std::ranges::any_of(runs, [term](const Observation& run) { return run.demands[term] > 0; }))
      used |= 1U << term;
  }

  // Two runs more than factors, or any curve would fit.
  const Index affordable = std::clamp<Index>(std::ssize(runs) - 2, 1, most_factors);
  std::vector<Candidate> candidates;
  for (TermSet free = 1; free <= used; ++free) {
    if ((free & ~used) != 0 || std::popcount(free) > affordable) continue;
    if (const auto candidate = best_with(runs, free)) candidates.push_back(*candidate);
  }
  // Among equals, such as all that fit one run exactly, the earlier term is the likelier cause.
  constexpr double tie = 1e-6;
  Candidate best;
  for (const Candidate& candidate : candidates) {
    if (best.free == 0 || candidate.score < best.score - tie) best = candidate;
  }
  for (int term = 0; term < term_count; ++term) {
    const bool has_rival = std::ranges::any_of(candidates, [&](const Candidate& rival) {
      return !has(rival.free, term) && rival.score < best.score + significant;
    });
    if (has(used, term)) best.fit.evidence[term] = Evidence::undetermined;
    if (has(best.free, term))
      best.fit.evidence[term] = has_rival ? Evidence::confounded : Evidence::determined;
  }
  return best.fit;
}

}  // namespace roofbeam::models
