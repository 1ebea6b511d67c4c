#include "models/fitting/study_fit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/base/text.hpp"
#include "common/io/json_file.hpp"
#include "common/measure/statistics.hpp"
#include "models/fitting/validation.hpp"
#include "models/fitting/warnings.hpp"
#include "models/whole/whole_fit.hpp"

namespace roofbeam::models {
namespace {

constexpr std::array<std::string_view, term_count> parameter_names{
    "flop_efficiency",      "seconds_per_step",    "memory_efficiency",     "saturation_efficiency",
    "schedule_efficiency",  "team_loss",           "serial_share",          "meeting_efficiency",
    "remote_efficiency",    "seconds_per_call",    "launch_efficiency",     "link_efficiency",
    "hand_over_efficiency", "pipe_efficiency",     "waiting_share",         "latency_efficiency",
    "hop_efficiency",       "transfer_efficiency", "contention_efficiency", "bisection_efficiency",
    "congestion_efficiency"};
constexpr std::array<std::string_view, 4> evidence_names{"unused", "undetermined", "confounded",
                                                         "determined"};

void add_trial(Json& described, const char* name, const Trial& trial) {
  described[name] = trial.seconds;
  for (std::size_t i = 0; i < trial.of_regions.size(); ++i)
    described["regions"][trial.run->regions[i].path][name] = trial.of_regions[i];
}

Json describe_run(const Run& run) {
  Json described{{"file", run.file},
                 {"unknowns", run.unknowns},
                 {"ranks", run.layout.ranks},
                 {"threads", run.layout.threads},
                 {"measured", run.seconds}};
  if (!run.excluded.empty()) described["excluded"] = run.excluded;
  described["regions"] = Json::object();
  double by_machine = 0;
  for (const auto& region : run.regions) {
    const double expected = seconds(region.observation.demands);
    by_machine += expected;
    described["regions"][region.path] = {{"counted", describe(region.counted)},
                                         {"measured", region.observation.seconds},
                                         {"machine", expected}};
    for (const auto& [part, demands] : region.parts) {
      if (part != region.path) described["parts"][part]["machine"] = seconds(demands);
    }
  }
  described["machine"] = by_machine;
  for (const auto& [path, time] : run.printed) {
    described["regions"][path]["printed"] = time;
    described["printed"] = described.value("printed", 0.0) + time;
  }
  return described;
}

/// For each prediction, the median and the worst relative error of the times under `place` in the runs.
Json describe_errors(const Json& runs, const Json::json_pointer& place) {
  Json described = Json::object();
  for (const char* prediction : {"printed", "machine", "fitted", "held_out", "ahead"}) {
    std::vector<double> errors;
    for (const Json& run : runs) {
      if (run.contains("excluded") || !run.contains(place / prediction) || run[place / "measured"] <= 0)
        continue;
      errors.push_back(
          std::abs(run[place / prediction].get<double>() / run[place / "measured"].get<double>() - 1));
    }
    if (!errors.empty())
      described[prediction] = {
          {"median", median(errors)}, {"worst", std::ranges::max(errors)}, {"runs", errors.size()}};
  }
  return described;
}

Json describe_parameters(const RegionFit& fit) {
  Json parameters = Json::object();
  for (int term = 0; term < term_count; ++term) {
    if (fit.evidence[term] == Evidence::unused) continue;
    const std::string name = name_of(term, parameter_names);
    const double factor = fit.factors.values[term];
    parameters[name] = {{"status", name_of(fit.evidence[term], evidence_names)},
                        {"value", name.ends_with("efficiency") ? 1 / factor : factor},
                        {"relative_error", std::sqrt(fit.covariance[term][term])}};
  }
  return parameters;
}

void add_model(Json& app, const Machine& machine, const Runs& all, const Runs& usable) {
  const AppModel model(usable, machine);
  const Validation validation(usable, machine);
  Json& runs = app["runs"];
  for (std::size_t i = 0; i < all.size(); ++i) add_trial(runs[i], "fitted", Trial(*all[i], model));
  for (const auto& [name, trials] :
       {std::pair{"held_out", &validation.held_out}, {"ahead", &validation.ahead}}) {
    for (const Trial& trial : *trials)
      add_trial(runs[std::ranges::find(all, trial.run) - all.begin()], name, trial);
  }
  Json regions = Json::object();
  const auto missed = missed_regions(usable, model);
  std::vector<double> noise;
  for (const Run* run : usable) {
    noise.push_back(run->noise);
    for (const FittedRegion& region : run->regions) {
      if (regions.contains(region.path)) continue;
      regions[region.path] = {
          {"parameters", describe_parameters(model.fit_of(region))},
          {"missed", missed.contains(region.path)},
          {"overlaps", model.fit_of(region).factors.overlaps},
          {"errors", describe_errors(runs, Json::json_pointer("/regions") / region.path)}};
    }
  }
  app.update(Json{{"held_out_by", validation.by_size ? "size" : "layout"},
                  {"noise", median(noise)},
                  {"job_factor", model.job_factor()},
                  {"regions", regions},
                  {"whole", describe_whole_fit(usable, machine, model, validation)}});
  for (const std::string& warning : warnings_about(usable, model, machine)) app["notes"].push_back(warning);
  if (!validation.by_size)
    app["notes"].push_back("All runs have one size, so the error at other sizes is unknown.");
}

Json fit_app(const Machine& machine, const Runs& all, const Runs& usable) {
  std::set<std::string> gaps;
  for (const Run* run : usable) {
    for (const std::string& gap : gaps_in_probe(machine, run->layout)) gaps.insert(gap);
  }
  const std::string obstacle = obstacle_to_fitting(usable);
  Json app{{"fitted", obstacle.empty()}, {"notes", gaps}, {"regions", Json::object()}};
  app["about"] = all.back()->about;
  if (!all.back()->laws.is_null()) app["laws"] = all.back()->laws;
  for (const Run* run : all) app["runs"].push_back(describe_run(*run));
  if (obstacle.empty()) {
    add_model(app, machine, all, usable);
  } else {
    app["obstacle"] = obstacle;
  }
  const Json errors = describe_errors(app["runs"], Json::json_pointer());
  app["errors"] = errors;
  return app;
}

/// For each number of cores that a run used on a node: the ceilings of that node.
Json describe_rooflines(const Machine& machine, const std::vector<Run>& runs) {
  std::set<Index> core_counts;
  for (const Run& run : runs) core_counts.insert(run.layout.ranks_per_node * run.layout.threads);
  Json rooflines = Json::array();
  for (const Index count : core_counts) {
    const auto cores = static_cast<double>(count);
    const double peak = machine.peak_on(count);
    Json& roofline = rooflines.emplace_back(Json{{"cores", count}, {"flops_per_second", peak}});
    for (const MemoryLevel& level : machine.levels) {
      const double bandwidth = level.bandwidth.at(cores);
      roofline["levels"].push_back(
          {{"name", level.name}, {"bytes_per_second", bandwidth}, {"ridge", peak / bandwidth}});
    }
  }
  return rooflines;
}

}  // namespace

Json fit_study(const Machine& machine, const std::vector<Run>& runs) {
  Json fit{{"schema", schema_version},
           {"cpu", machine.cpu},
           {"apps", Json::object()},
           {"excluded", Json::array()}};
  std::map<std::string, Runs> by_app;
  for (const Run& run : runs) {
    if (!run.app.empty()) by_app[run.app].push_back(&run);
    if (!run.excluded.empty()) fit["excluded"].push_back({{"file", run.file}, {"reason", run.excluded}});
  }
  for (const auto& [name, of_app] : by_app)
    fit["apps"][name] = fit_app(machine, of_app, usable_runs_of(name, runs));
  fit["rooflines"] = describe_rooflines(machine, runs);
  return fit;
}

}  // namespace roofbeam::models
