#include "models/fitting/study_fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "common/base/text.hpp"
#include "common/io/json_file.hpp"
#include "common/measure/statistics.hpp"

namespace roofbeam::models {
namespace {

constexpr std::size_t least_runs = 3;
constexpr std::array<std::string_view, term_count> parameter_names{
    "flop_efficiency", "memory_efficiency", "latency_efficiency", "transfer_efficiency", "seconds_per_call"};
constexpr std::array<std::string_view, 4> evidence_names{"unused", "undetermined", "confounded",
                                                         "determined"};

using Runs = std::vector<const Run*>;
using Model = std::map<std::string, RegionFit>;
/// Runs with the same key are held out together.
using Key = std::array<Index, 3>;

Key size_of(const Run* run) { return {run->unknowns, 0, 0}; }
Key size_and_layout_of(const Run* run) { return {run->unknowns, run->layout.ranks, run->layout.threads}; }

std::set<Key> keys_of(const Runs& runs, Key (*key_of)(const Run*)) {
  std::set<Key> keys;
  std::ranges::transform(runs, std::inserter(keys, keys.end()), key_of);
  return keys;
}

Model fit_model(const Runs& runs) {
  std::map<std::string, std::vector<Observation>> observations;
  for (const Run* run : runs) {
    for (const auto& [path, observation, counted, parts] : run->regions)
      observations[path].push_back(observation);
  }
  Model model;
  for (const auto& [path, of_region] : observations) model[path] = fit_region(of_region);
  return model;
}

/// Writes each region's time under `name`, and their sum. A region that the model has never seen stays ideal.
void add_prediction(Json& described, const char* name, const Run& run, const Model& model) {
  double total = 0;
  for (const auto& [path, observation, counted, parts] : run.regions) {
    const auto fit = model.find(path);
    const double time =
        seconds(observation.demands, fit == model.end() ? ideal_factors : fit->second.factors);
    described["regions"][path][name] = time;
    total += time;
  }
  described[name] = total;
}

Json describe_run(const Run& run) {
  Json described{{"file", run.file},
                 {"unknowns", run.unknowns},
                 {"ranks", run.layout.ranks},
                 {"threads", run.layout.threads},
                 {"measured", run.seconds}};
  if (!run.excluded.empty()) described["excluded"] = run.excluded;
  described["regions"] = Json::object();
  for (const auto& [path, observation, counted, parts] : run.regions) {
    described["regions"][path] = {{"counted", describe(counted)}, {"measured", observation.seconds}};
    for (const auto& [part, time] : parts) described["parts"][part]["machine"] = time;
  }
  add_prediction(described, "machine", run, {});
  return described;
}

/// For each prediction, the median and the worst relative error of the times under `place` in the runs.
Json describe_errors(const Json& runs, const Json::json_pointer& place) {
  Json described = Json::object();
  for (const char* prediction : {"machine", "fitted", "held_out"}) {
    std::vector<double> errors;
    for (const Json& run : runs) {
      if (run.contains("excluded") || !run.contains(place / prediction) || run[place / "measured"] <= 0)
        continue;
      errors.push_back(
          std::abs(run[place / prediction].get<double>() / run[place / "measured"].get<double>() - 1));
    }
    if (!errors.empty())
      described[prediction] = {{"median", median(errors)}, {"worst", std::ranges::max(errors)}};
  }
  return described;
}

Json describe_parameters(const RegionFit& fit) {
  Json parameters = Json::object();
  for (int term = 0; term < term_count; ++term) {
    const Evidence evidence = fit.evidence[term];
    if (evidence == Evidence::unused) continue;
    const double value = term == overhead_term ? fit.factors[term] : 1 / fit.factors[term];
    const std::optional<double>& uncertainty = fit.uncertainty[term];
    parameters[name_of(term, parameter_names)] = {
        {"status", name_of(evidence, evidence_names)},
        {"value", evidence == Evidence::undetermined ? Json() : Json(value)},
        {"relative_error", uncertainty ? Json(*uncertainty) : Json()}};
  }
  return parameters;
}

Json notes_on(const Machine& machine, const Runs& runs) {
  std::set<std::string> notes;
  std::set<std::string> builds;
  for (const Run* run : runs) {
    builds.insert(run->build);
    for (const std::string& gap : gaps_in_probe(machine, run->layout)) notes.insert(gap);
  }
  if (builds.size() > 1)
    notes.insert(fmt::format("The runs come from different builds: {}.", fmt::join(builds, "; ")));
  return notes;
}

void add_held_out_predictions(Json& described, const Runs& all, const Runs& usable,
                              Key (*key_of)(const Run*)) {
  for (const Key& key : keys_of(usable, key_of)) {
    Runs others = usable;
    std::erase_if(others, [&](const Run* run) { return key_of(run) == key; });
    const Model blind = fit_model(others);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i]->excluded.empty() && key_of(all[i]) == key)
        add_prediction(described[i], "held_out", *all[i], blind);
    }
  }
}

Json fit_app(const Machine& machine, const Runs& all) {
  Runs usable;
  std::ranges::copy_if(all, std::back_inserter(usable), [](const Run* run) { return run->excluded.empty(); });
  const std::size_t different = keys_of(usable, size_and_layout_of).size();
  Json app{{"fitted", different >= least_runs}, {"notes", notes_on(machine, usable)}};
  Json runs = Json::array();
  for (const Run* run : all) runs.push_back(describe_run(*run));

  Model model;
  if (different < least_runs) {
    app["notes"].push_back(fmt::format(
        "No model was fitted: that needs {} usable runs that differ in size, ranks or threads, and "
        "there are {}.",
        least_runs, different));
  } else {
    model = fit_model(usable);
    for (std::size_t i = 0; i < all.size(); ++i) add_prediction(runs[i], "fitted", *all[i], model);
    const bool by_size = keys_of(usable, size_of).size() > 1;
    app["held_out_by"] = by_size ? "size" : "layout";
    if (!by_size) app["notes"].push_back("All runs have one size, so the error at other sizes is unknown.");
    add_held_out_predictions(runs, all, usable, by_size ? size_of : size_and_layout_of);
  }
  app["errors"] = describe_errors(runs, Json::json_pointer());
  app["regions"] = Json::object();
  for (const Run* run : usable) {
    for (const auto& [path, observation, counted, parts] : run->regions) {
      if (app["regions"].contains(path) || !model.contains(path)) continue;
      app["regions"][path] = {{"parameters", describe_parameters(model[path])},
                              {"errors", describe_errors(runs, Json::json_pointer("/regions") / path)}};
    }
  }
  app["runs"] = runs;
  return app;
}

/// For each number of cores that a run used on a node: the ceilings of that node.
Json describe_rooflines(const Machine& machine, const std::vector<Run>& runs) {
  std::set<Index> core_counts;
  for (const Run& run : runs) core_counts.insert(run.layout.ranks_per_node * run.layout.threads);
  Json rooflines = Json::array();
  for (const Index count : core_counts) {
    const auto cores = static_cast<double>(count);
    const double peak = machine.peak_flops.at(cores);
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
  for (const auto& [name, of_app] : by_app) fit["apps"][name] = fit_app(machine, of_app);
  fit["rooflines"] = describe_rooflines(machine, runs);
  return fit;
}

}  // namespace roofbeam::models
