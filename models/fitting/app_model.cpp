#include "models/fitting/app_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/measure/statistics.hpp"

namespace roofbeam::models {
namespace {

constexpr std::size_t least_runs = 3;
constexpr double negligible_share = 0.01;

bool computes(const Observation& observation) { return observation.demands[flop_term] > 0; }

/// Predictions are mostly of larger runs, so the larger ones count for more.
double weight_of(const Run& run) { return std::cbrt(run.work * real(run.layout.ranks)); }

}  // namespace

std::string obstacle_to_fitting(const Runs& runs) {
  std::set<std::array<Index, 3>> different;
  std::map<std::string, std::map<std::string, int>> builds;
  for (const Run* run : runs) {
    different.insert({run->unknowns, run->layout.ranks, run->layout.threads});
    for (const auto& [part, value] : run->build.items()) ++builds[part][value.dump()];
  }
  for (const auto& [part, counts] : builds) {
    if (counts.size() == 1) continue;
    std::vector<std::string> each;
    for (const auto& [value, count] : counts) each.push_back(fmt::format("{} with {}", count, value));
    return fmt::format(
        "the runs come from different builds, whose {} differs: {}. Give each a folder of its own", part,
        fmt::join(each, " and "));
  }
  if (different.size() >= least_runs) return {};
  return fmt::format(
      "there are too few usable runs: a model needs {} that differ in size, ranks or threads, and has {}",
      least_runs, different.size());
}

AppModel::AppModel(const Runs& runs, const Machine& machine) {
  std::map<std::string, std::vector<Observation>> observations;
  std::set<std::string> with_stated_losses;
  for (const Run* run : runs) {
    for (const FittedRegion& region : run->regions) {
      if (region.states_its_losses) with_stated_losses.insert(region.path);
      observations[region.path].push_back({region.observation.demands, region.observation.seconds,
                                           negligible_share * run->seconds, weight_of(*run)});
    }
  }
  for (const auto& [path, of_region] : observations) {
    // Imported times may be of a program that passes over its data more often than the mini-app.
    const bool is_kernel = std::ranges::any_of(of_region, computes) && !runs.front()->is_imported;
    Expectation expected = Expectation::usual(is_kernel, machine);
    // The first release's formulas had fewer steps, so the other factors hold their time already.
    const auto has_steps = [](const Observation& run) { return run.demands[step_term] > 0; };
    if (runs.front()->about.empty() && is_kernel && std::ranges::none_of(of_region, has_steps))
      expected.factors.values[step_term] = expected.widths[step_term] = 0;
    // What is left of such a kernel runs near the peak. Runs of one kind could not tell that from its steps.
    if (with_stated_losses.contains(path) && !machine.is_simulated) {
      expected.factors.values[flop_term] = 1.1;
      expected.widths[flop_term] = 0.25;
    }
    regions_.emplace(path, fit_region(of_region, expected));
  }
  for (const Device device : {Device::cpu, Device::cuda}) {
    for (const bool computing : {false, true})
      unseen_[{device, computing}] =
          borrowed(runs, Expectation::usual(computing, machine), computing, device);
  }

  job_factor_ = factor_to_jobs(runs);
}

/// A geometric mean that the largest runs decide, since predictions go on from them. Wild runs have no say.
double AppModel::factor_to_jobs(const Runs& runs) const {
  std::vector<double> logarithms;
  std::vector<double> weights;
  for (const Run* run : runs) {
    if (const double sum = seconds_of(*run); sum > 0) {
      logarithms.push_back(std::log(run->seconds / sum));
      weights.push_back(std::pow(run->work, 2.0 / 3));
    }
  }
  if (logarithms.empty()) return 1;
  const double usual = median(logarithms);
  double sum = 0;
  double weight = 0;
  for (std::size_t i = 0; i < logarithms.size(); ++i) {
    if (std::abs(logarithms[i] - usual) > least_wild) continue;
    sum += weights[i] * logarithms[i];
    weight += weights[i];
  }
  return std::exp(weight > 0 ? sum / weight : usual);
}

/// Each factor is the geometric mean of like regions', by the time that it accounts for in them.
RegionFit AppModel::borrowed(const Runs& runs, Expectation expected, bool computing, Device device) const {
  Terms logarithms{};
  Terms weights{};
  for (const Run* run : runs) {
    for (const FittedRegion& region : run->regions) {
      if (computes(region.observation) != computing || region.device != device) continue;
      const Factors& factors = fit_of(region).factors;
      const Terms times = seconds_by_term(region.observation.demands, factors);
      for (int term = 0; term < term_count; ++term) {
        if (times[term] == 0) continue;
        logarithms[term] += times[term] * std::log(factors.values[term]);
        weights[term] += times[term];
      }
    }
  }
  constexpr double between_regions = 0.3;
  for (int term = 0; term < term_count; ++term) {
    if (weights[term] == 0) continue;
    expected.factors.values[term] = std::exp(logarithms[term] / weights[term]);
    expected.widths[term] = std::min(expected.widths[term], between_regions);
  }
  return RegionFit(expected);
}

const RegionFit& AppModel::fit_of(const FittedRegion& region) const {
  const auto fit = regions_.find(region.path);
  return fit != regions_.end() ? fit->second : unseen_.at({region.device, computes(region.observation)});
}

double AppModel::seconds_of(const FittedRegion& region) const {
  return seconds(region.observation.demands, fit_of(region).factors);
}

double AppModel::seconds_of(const Run& run) const {
  double sum = 0;
  for (const FittedRegion& region : run.regions) sum += seconds_of(region);
  return job_factor_ * sum;
}

}  // namespace roofbeam::models
