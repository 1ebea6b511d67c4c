#include "models/fitting/prediction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/measure/statistics.hpp"
#include "models/fitting/extrapolation.hpp"
#include "models/fitting/interval.hpp"
#include "models/fitting/warnings.hpp"

namespace roofbeam::models {
namespace {

/// What each term is a demand on.
constexpr std::array<std::string_view, term_count> resources{"cores",
                                                             "cores",
                                                             "memory bandwidth",
                                                             "memory bandwidth",
                                                             "threads",
                                                             "threads",
                                                             "threads",
                                                             "meetings of threads",
                                                             "remote memory",
                                                             "overhead of calls",
                                                             "launches of kernels",
                                                             "the GPU's link",
                                                             "latency",
                                                             "copies through shared memory",
                                                             "waiting for a node's ranks",
                                                             "latency",
                                                             "latency of hops",
                                                             "message bandwidth",
                                                             "contention for a node's link",
                                                             "bisection bandwidth",
                                                             "congestion of all-to-alls"};

Runs runs_for_a_model(const std::string& app, const std::vector<Run>& runs) {
  Runs usable = usable_runs_of(app, runs);
  std::string obstacle = obstacle_to_fitting(usable);
  if (obstacle.empty()) return usable;
  const auto left_out =
      std::ranges::find_if(runs, [&](const Run& run) { return run.app == app && !run.excluded.empty(); });
  if (left_out != runs.end())
    obstacle += fmt::format("; {} is left out, since {}", left_out->file, left_out->excluded);
  throw InputError(fmt::format("there is no model of {}: {}", app, obstacle));
}

Json interval_of(const Estimate& estimate) { return {estimate.low, estimate.high}; }

/// At the machine's own rates.
double least_seconds(Demands demands) {
  demands[congestion_term] = 0;
  return seconds(demands);
}

struct ResourceTimes {
  std::map<std::string_view, double> seconds;

  void add(const Terms& terms) {
    for (int term = 0; term < term_count; ++term) {
      if (terms[term] > 0) seconds[resources.at(term)] += terms[term];
    }
  }
  std::string limit() const {
    const auto most = std::ranges::max_element(seconds, {}, [](const auto& each) { return each.second; });
    return std::string(most == seconds.end() ? resources.front() : most->first);
  }
};

}  // namespace

Predictor::Predictor(const std::string& app, const std::vector<Run>& runs, const Machine& fitted_on)
    : fitted_on_(fitted_on),
      runs_(runs_for_a_model(app, runs)),
      model_(runs_, fitted_on),
      validation_(runs_, fitted_on),
      whole_(runs_, fitted_on) {}

Run Predictor::like_the_runs(const Run& dry_run) const {
  return runs_.front()->is_imported ? as_one_region(dry_run) : dry_run;
}

double Predictor::cycles_factor(const Run& target) const {
  const Run* largest = nullptr;
  for (const Run* run : runs_) {
    const bool is_like =
        run->assumed_cycles == target.assumed_cycles && unseen_choices({run}, target).empty();
    if (is_like && (largest == nullptr || run->work > largest->work)) largest = run;
  }
  return largest == nullptr ? 1 : real(largest->cycles) / real(largest->assumed_cycles);
}

/// The program and MPI take as much as in the runs with the smallest arrays.
Index Predictor::memory_of(const Run& target) const {
  Runs smaller = runs_;
  std::ranges::sort(smaller, {}, &Run::array_bytes);
  smaller.resize((smaller.size() + 1) / 2);
  std::vector<double> rest;
  for (const Run* run : smaller) rest.push_back(real(run->peak_memory_bytes - run->array_bytes));
  return target.array_bytes + std::max<Index>(0, std::llround(median(rest)));
}

Json Predictor::fits(const Run& target, const Machine& machine) const {
  if (const auto& gpus = machine.gpus;
      gpus && gpus->memory_bytes &&
      real(gpus->ranks_on_each(target.layout.ranks_per_node)) * real(target.gpu_bytes) >
          real(*gpus->memory_bytes))
    return false;
  if (!machine.memory_bytes) return nullptr;
  return real(target.layout.ranks_per_node) * real(memory_of(target)) <= real(*machine.memory_bytes);
}

Json Predictor::predict(const Run& dry_run, const Machine& machine) const {
  const Run target = like_the_runs(dry_run);
  const double cycles = cycles_factor(target);
  const double scale = cycles * model_.job_factor();
  const Doubt doubt(runs_, validation_, fitted_on_, target, machine);
  Json regions = Json::array();
  ResourceTimes of_job;
  Terms job_terms{};
  double least = 0;
  double variance_of_kernels = 0;
  double uncertainty_of_exchanges = 0;  // They share one network, so they err together.
  for (const FittedRegion& region : target.regions) {
    const RegionFit& fit = model_.fit_of(region);
    const double uncertainty = scale * fit.uncertainty_of(region.observation.demands);
    if (region.observation.demands[latency_term] > 0) {
      uncertainty_of_exchanges += uncertainty;
    } else {
      variance_of_kernels += uncertainty * uncertainty;
    }
    for (const auto& [path, demands] : region.parts) {
      Terms terms = seconds_by_term(demands, fit.factors);
      for (double& term : terms) term *= scale;
      const Estimate time =
          doubt.around(terms, scale * fit.uncertainty_of(demands), cycles * least_seconds(demands));
      least += cycles * least_seconds(demands);
      ResourceTimes of_region;
      of_region.add(terms);
      regions.push_back({{"path", path},
                         {"seconds", time.seconds},
                         {"interval", interval_of(time)},
                         {"limit", of_region.limit()}});
      std::ranges::transform(job_terms, terms, job_terms.begin(), std::plus{});
    }
  }
  of_job.add(job_terms);
  const Estimate job =
      doubt.around(job_terms, std::hypot(std::sqrt(variance_of_kernels), uncertainty_of_exchanges), least);
  std::vector<std::string> notes = extrapolations(runs_, model_, target, machine);
  if (machine.cpu != fitted_on_.cpu)
    notes.push_back(fmt::format("The efficiencies were fitted on another machine: {}.", fitted_on_.cpu));
  std::vector<std::string> warnings = warnings_about(runs_, model_, fitted_on_);
  for (const std::string& caveat : machine.caveats) {
    if (std::ranges::count(warnings, caveat) == 0) warnings.push_back(caveat);
  }
  Json prediction{{"seconds", job.seconds},
                  {"interval", interval_of(job)},
                  {"confidence", Doubt::confidence},
                  {"whole", whole_.predict(target, job)},
                  {"memory_bytes_per_rank", memory_of(target)},
                  {"memory_bytes_per_node", real(target.layout.ranks_per_node) * real(memory_of(target))},
                  {"fits", fits(target, machine)},
                  {"limit", of_job.limit()},
                  {"seconds_by_resource", of_job.seconds},
                  {"regions", regions},
                  {"runs", runs_.size()},
                  {"extrapolations", notes},
                  {"warnings", warnings}};
  if (target.assumed_cycles > 1) prediction["cycles"] = std::llround(cycles * real(target.assumed_cycles));
  return prediction;
}

Json Predictor::scaling(const std::vector<Run>& ladder, const Machine& machine) const {
  // Where computing takes no time, a second rank only ever adds some.
  if (fitted_on_.peak_on(1) >= unlimited_rate) return nullptr;
  std::vector<Json> points;
  points.reserve(ladder.size());
  for (const Run& run : ladder) {
    points.push_back({{"ranks", run.layout.ranks},
                      {"seconds", cycles_factor(run) * model_.seconds_of(like_the_runs(run))},
                      {"fits", fits(run, machine)}});
  }
  // Beyond the least of time times the root of the ranks, twice the ranks are less than 1.41 times as fast.
  const auto best = std::ranges::min_element(points, {}, [](const Json& point) {
    return std::pair(point["fits"] == false,
                     point["seconds"].get<double>() * std::sqrt(point["ranks"].get<double>()));
  });
  const bool is_found = best + 1 != points.end() && (*best)["fits"] != false;
  return {{"stops_paying_at", is_found ? (*best)["ranks"] : Json()}, {"points", points}};
}

}  // namespace roofbeam::models
