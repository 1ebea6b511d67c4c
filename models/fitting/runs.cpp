#include "models/fitting/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/io/json_file.hpp"

namespace roofbeam::models {
namespace {

std::string reason_to_exclude(const Json& record, const Machine& machine) {
  const Json& environment = record.at("environment");
  if (!record.at("verification").at("passed").get<bool>()) return "its result failed verification";
  if (environment.at("shares_cores").get<bool>()) return "its ranks or threads shared a core";
  if (environment.at("mixed_cpus").get<bool>()) return "its nodes had different CPUs";
  if (const std::string cpu = environment.at("cpu"); cpu != machine.cpu) {
    return fmt::format("it ran on {}, and the machine file is of {}", cpu, machine.cpu);
  }
  return {};
}

Run parse_run(const Json& record, const Machine& machine) {
  if (record.at("kind") == "modelled") throw InputError("it is a dry run");
  const Json& environment = record.at("environment");
  Run run{.app = record.at("app"),
          .build = fmt::format("{} by {}", environment.at("commit").get<std::string>(),
                               environment.at("compiler").get<std::string>()),
          .unknowns = record.at("layout").at("unknowns"),
          .layout = {record.at("ranks"), record.at("threads"), environment.at("ranks_per_node")},
          .seconds = record.at("job").at("seconds").at("median"),
          .excluded = reason_to_exclude(record, machine)};
  if (std::min({run.layout.ranks, run.layout.threads, run.layout.ranks_per_node}) < 1 || run.seconds <= 0) {
    throw InputError("its ranks, threads or time are not positive");
  }
  for (const Json& region : record.at("regions")) {
    if (!region.contains("/modelled/busiest_rank"_json_pointer)) continue;
    const RegionModel model = parse_region_model(region.at("path"), region.at("modelled"));
    const std::string& name = model.fitted_as.empty() ? model.path : model.fitted_as;
    auto entry = std::ranges::find(run.regions, name, &FittedRegion::path);
    if (entry == run.regions.end()) entry = run.regions.insert(entry, {.path = name});
    entry->counted += parse_work(region.at("counted"));
    Observation& sum = entry->observation;
    const Demands demands = price(model, machine, run.layout);
    if (name != model.path) entry->parts[model.path] = seconds(demands);
    std::ranges::transform(sum.demands, demands, sum.demands.begin(), std::plus{});
    sum.seconds += region.at("seconds").at("median").get<double>();
  }
  return run;
}

Run read_run(const std::filesystem::path& file, const Machine& machine) {
  try {
    return parse_run(read_json(file), machine);
  } catch (const InputError& error) {
    return {.excluded = error.what()};
  } catch (const Json::exception& error) {
    return {.excluded = std::string("it is not a complete record: ") + error.what()};
  }
}

}  // namespace

std::vector<Run> read_runs(const std::filesystem::path& folder, const Machine& machine) {
  std::vector<Run> runs;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.path().extension() != ".json") continue;
    runs.push_back(read_run(entry.path(), machine));
    runs.back().file = entry.path().filename();
  }
  if (runs.empty())
    throw InputError(fmt::format("'{}' holds no records; run roofbeam sweep first", folder.string()));
  std::ranges::sort(runs, {}, &Run::file);
  return runs;
}

}  // namespace roofbeam::models
