#include "analysis/predicting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/or_null.hpp"
#include "common/io/json_file.hpp"
#include "models/fitting/prediction.hpp"
#include "models/fitting/run_folder.hpp"
#include "models/laws/program_laws.hpp"
#include "models/projection/system.hpp"
#include "models/what_if.hpp"

namespace roofbeam::models {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const Json& request) { return request.at("folder").get<std::string>(); }

Machine predicted_machine(const Json& request) {
  const std::string file = request.value("machine", (folder_of(request) / "machine.json").string());
  return scaled(request.contains("year") ? read_machine_in_year(file, request["year"]) : read_machine(file),
                request.value("scale", Json::object()));
}

/// So that a user can see a figure that was misunderstood.
Json describe_node(const Machine& machine) {
  const double cores = real(machine.cores_per_node);
  const std::optional<Link>& link = machine.between_nodes;
  return {{"cores", machine.cores_per_node},
          {"numa_domains", machine.numa.domains},
          {"flops_per_second", machine.peak_on(machine.cores_per_node)},
          {"memory_bytes", or_null(machine.memory_bytes)},
          {"memory_bytes_per_second", machine.levels.back().bandwidth.at(cores)},
          {"link_bytes_per_second", link ? Json(cores * link->bandwidth.values.back()) : Json()},
          {"latency", link ? Json(link->latency) : Json()},
          {"network", describe(machine.network)}};
}

Json describe_gpus(const Gpus& gpus, const Run& run) {
  return {{"model", gpus.model},
          {"count", gpus.count},
          {"flops_per_second", gpus.peak_flops},
          {"memory_bytes", or_null(gpus.memory_bytes)},
          {"memory_bytes_per_second", gpus.memory_bandwidth},
          {"needed_bytes", gpus.ranks_on_each(run.layout.ranks_per_node) * run.gpu_bytes}};
}

/// A study's runs, fitted when they are first needed, and the machine to predict for.
class Predictions {
 public:
  explicit Predictions(const Json& request)
      : fitted_on_(read_machine(folder_of(request) / "machine.json")),
        machine_(predicted_machine(request)),
        runs_(read_runs(folder_of(request) / "runs", fitted_on_)) {
    if (machine_.is_simulated != fitted_on_.is_simulated)
      throw InputError("a model of simulated runs says nothing of a real machine, nor the other way round");
  }

  /// `placing` may give `ranks_per_node`.
  Layout layout_of(const Json& record, const Json& placing) const {
    const Index ranks = record.at("ranks");
    const Index threads = record.at("threads");
    const Device device =
        record.at("layout").contains("modelled_gpu_memory_bytes") ? Device::cuda : Device::cpu;
    const Index room =
        placing.value("ranks_per_node", usual_ranks_per_node(machine_, ranks, threads, device));
    return {ranks, threads, std::min(ranks, room)};
  }

  Run priced(const Json& record, const Json& placing) const {
    return price_run(record, machine_, layout_of(record, placing));
  }

  Json of(const Json& record, const Run& target) {
    Json prediction{{"schema", schema_version},
                    {"kind", "modelled"},
                    {"app", target.app},
                    {"job", target.about.value("job", "the job")},
                    {"machine", machine_.cpu},
                    {"machine_nodes", machine_.nodes ? Json(std::llround(*machine_.nodes)) : Json()},
                    {"node", describe_node(machine_)},
                    {"ranks", target.layout.ranks},
                    {"threads", target.layout.threads},
                    {"ranks_per_node", target.layout.ranks_per_node},
                    {"nodes", target.layout.nodes()},
                    {"parameters", target.parameters}};
    prediction["parameters"].erase("json");
    if (target.gpu_bytes > 0) prediction["gpu"] = describe_gpus(machine_.required_gpus(), target);
    prediction.update(predictor_of(target).predict(target, machine_));
    prediction["assumptions"] = assumptions_of(record, prediction);
    if (record.contains("laws")) prediction["laws"] = record["laws"];
    for (const Json& warning : record.value("warnings", Json::array()))
      prediction["warnings"].push_back(warning);
    if (exceeds_the_machine(target.layout)) {
      prediction["warnings"].push_back(fmt::format("It needs {} nodes, and the machine has only {:.0f}.",
                                                   target.layout.nodes(), machine_.nodes.value_or(0)));
    }
    return prediction;
  }

  bool exceeds_the_machine(const Layout& layout) const {
    return machine_.nodes && layout.ranks_per_node > 0 && real(layout.nodes()) > *machine_.nodes;
  }

  Json scaling(std::vector<Run> ladder) {
    std::ranges::sort(ladder, {}, [](const Run& run) { return run.layout.ranks; });
    return predictor_of(ladder.front()).scaling(ladder, machine_);
  }

 private:
  const Predictor& predictor_of(const Run& run) {
    return predictors_.try_emplace(run.app, run.app, runs_, fitted_on_).first->second;
  }

  /// The runs have replaced a mini-app's last one, of the program's memory, and that of its cycles.
  static Json assumptions_of(const Json& record, const Json& prediction) {
    if (prediction.contains("cycles"))
      return Json::array({fmt::format("The solve takes {} cycles.", prediction["cycles"].get<Index>())});
    Json assumptions = record.at("assumptions");
    if (!record.contains("laws")) assumptions.erase(assumptions.size() - 1);
    return assumptions;
  }

  Machine fitted_on_;
  Machine machine_;
  std::vector<Run> runs_;
  std::map<std::string, Predictor> predictors_;
};

}  // namespace

Json predict(const Json& request) {
  Predictions predictions(request);
  const Json record = read_json(request.at("record").get<std::string>());
  std::vector<Run> ladder{predictions.priced(record, request)};
  Json prediction = predictions.of(record, ladder.front());
  for (const Json& file : request.at("ladder")) {
    const Json other = read_json(file.get<std::string>());
    if (!predictions.exceeds_the_machine(predictions.layout_of(other, request)))
      ladder.push_back(predictions.priced(other, request));
  }
  prediction["scaling"] = predictions.scaling(std::move(ladder));
  return prediction;
}

Json predict_each(const Json& request) {
  Predictions predictions(request);
  Json each = Json::array();
  for (const Json& candidate : request.at("candidates")) {
    const Json record = read_json(candidate.at("record").get<std::string>());
    each.push_back(predictions.of(record, predictions.priced(record, candidate)));
  }
  return {{"schema", schema_version}, {"predictions", each}};
}

Json forecast(const Json& request) {
  const std::vector<Json> records = read_records_of(folder_of(request) / "runs", request.at("program"));
  std::vector<const Json*> all;
  all.reserve(records.size());
  for (const Json& record : records) all.push_back(&record);
  const Index cores = predicted_machine(request).cores_per_node;
  const LawForecast by_laws = forecast_by_laws(all);
  Json forecasts = Json::array();
  std::string refusal;
  for (const Json& layout : request.at("layouts")) {
    const Index ranks = layout.at("ranks");
    const Index threads = layout.at("threads");
    try {
      forecasts.push_back(
          by_laws(request.at("parameters"), {ranks, threads, even_ranks_per_node(ranks, threads, cores)}));
    } catch (const InputError& error) {
      if (refusal.empty()) refusal = error.what();
      forecasts.push_back(nullptr);
    }
  }
  if (!refusal.empty() && std::ranges::all_of(forecasts, &Json::is_null)) throw InputError(refusal);
  return {{"schema", schema_version}, {"records", forecasts}};
}

}  // namespace roofbeam::models
