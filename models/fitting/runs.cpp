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

Run parse_run(const Json& record, const Machine& machine, PrintedModel printed) {
  if (record.at("kind") == "modelled") throw InputError("it is a dry run");
  const Json& environment = record.at("environment");
  Run run = price_run(record, machine,
                      {record.at("ranks"), record.at("threads"), environment.at("ranks_per_node")});
  const Json& seconds = record.at("job").at("seconds");
  run.seconds = seconds.at("median");
  if (run.seconds <= 0) throw InputError("its time is not positive");
  run.noise = (seconds.at("interval").at(1).get<double>() - seconds["interval"].at(0).get<double>()) / 2 /
              run.seconds;
  run.excluded = reason_to_exclude(record, machine);
  run.build["mpi"] = environment.at("mpi");
  const Json& result = record.at("result");
  if (result.contains("cycles")) run.cycles = result["cycles"];
  if (result.contains("error") && result["error"].is_number()) run.error = result["error"].get<double>();
  if (printed != nullptr) run.printed = printed(record, run, machine);
  return run;
}

Run read_run(const std::filesystem::path& file, const Machine& machine, PrintedModel printed) {
  if (file.extension() != ".json") return {.excluded = "its name does not end in .json"};
  try {
    return parse_run(read_json(file), machine, printed);
  } catch (const InputError& error) {
    return {.excluded = error.what()};
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();  // The library's own tag comes first.
    return {.excluded = fmt::format("it is not a complete record: {}", text.substr(text.find(' ') + 1))};
  }
}

}  // namespace

Run price_run(const Json& record, const Machine& machine, const Layout& layout) {
  if (std::min({layout.ranks, layout.threads, layout.ranks_per_node}) < 1 ||
      std::max({layout.ranks, layout.threads, layout.ranks_per_node}) > INT32_MAX)
    throw InputError("its ranks or threads are impossible");
  const Json& plan = record.at("layout");
  Run run{.app = record.at("app"),
          .parameters = record.at("parameters"),
          .unknowns = plan.at("unknowns"),
          .layout = layout,
          .array_bytes = plan.at("modelled_memory_bytes").get<Index>() -
                         (record.at("kind") == "simulated" ? 0 : program_bytes),
          .peak_memory_bytes = record.at("peak_memory_bytes"),
          .assumed_cycles = std::max<Index>(1, plan.value("assumed_cycles", 1))};
  for (const char* part : {"commit", "compiler", "flags"})
    run.build[part] = record.at("environment").at(part);
  run.build["instruction_set"] = run.parameters.at("instruction_set");
  for (const Json& region : record.at("regions")) {
    if (!region.contains("/modelled/busiest_rank"_json_pointer)) continue;
    const RegionModel model = parse_region_model(region.at("path"), region.at("modelled"));
    const std::string& name = model.fitted_as.empty() ? model.path : model.fitted_as;
    auto entry = std::ranges::find(run.regions, name, &FittedRegion::path);
    if (entry == run.regions.end()) entry = run.regions.insert(entry, {.path = name});
    Observation& sum = entry->observation;
    const Demands& demands = entry->parts.emplace_back(model.path, price(model, machine, layout)).second;
    std::ranges::transform(sum.demands, demands, sum.demands.begin(), std::plus{});
    sum.demands[thread_term] = demands[thread_term];
    run.work += real(model.total.flops);
    run.working_set_bytes = std::max(run.working_set_bytes, layout.ranks_per_node * model.working_set_bytes);
    if (record.at("kind") == "modelled") continue;
    entry->counted += parse_work(region.at("counted"));
    sum.seconds += std::max(0.0, region.at("seconds").at("median").get<double>());
  }
  return run;
}

Runs usable_runs_of(const std::string& app, const std::vector<Run>& runs) {
  Runs usable;
  for (const Run& run : runs) {
    if (run.app == app && run.excluded.empty()) usable.push_back(&run);
  }
  return usable;
}

std::vector<Run> read_runs(const std::filesystem::path& folder, const Machine& machine,
                           PrintedModel printed) {
  std::vector<Run> runs;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    runs.push_back(read_run(entry.path(), machine, printed));
    runs.back().file = entry.path().filename();
  }
  if (runs.empty())
    throw InputError(fmt::format("'{}' holds no records; run roofbeam sweep first", folder.string()));
  std::ranges::sort(runs, {}, &Run::file);
  return runs;
}

}  // namespace roofbeam::models
