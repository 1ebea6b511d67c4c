#include "models/fitting/runs.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace roofbeam::models {

Run price_run(const Json& record, const Machine& machine, const Layout& layout) {
  if (std::min({layout.ranks, layout.threads, layout.ranks_per_node}) < 1 ||
      std::max({layout.ranks, layout.threads, layout.ranks_per_node}) > INT32_MAX)
    throw InputError("its ranks or threads are impossible");
  const Json& plan = record.at("layout");
  Run run{.app = record.at("app"),
          .about = record.value("about", Json::object()),
          .parameters = record.at("parameters"),
          .unknowns = plan.at("unknowns"),
          .layout = layout,
          .array_bytes = plan.at("modelled_memory_bytes").get<Index>() -
                         (record.at("kind") == "simulated" ? 0 : program_bytes),
          .gpu_bytes = plan.value("modelled_gpu_memory_bytes", Index{0}),
          .peak_memory_bytes = record.at("peak_memory_bytes"),
          .assumed_cycles = std::max<Index>(1, plan.value("assumed_cycles", 1)),
          .outside = price_outside_job(record, machine, layout),
          .is_imported = record.at("kind") == "imported",
          .law_scatter = record.value("law_scatter", 0.0)};
  // An annotated program's parameters are its own, and older records know only messages.
  if (run.about.value("has_formulas", true))
    run.exchange = parse_choice<ExchangeKind>(run.parameters.value("exchange", "messages"), exchange_names);
  for (const char* part : {"commit", "compiler", "flags"})
    run.build[part] = record.at("environment").at(part);
  run.build["instruction_set"] = run.parameters.value("instruction_set", Json());
  for (const Json& region : record.at("regions")) {
    if (!region.contains("/modelled/busiest_rank"_json_pointer)) continue;
    const RegionModel model = parse_region_model(region.at("path"), region.at("modelled"));
    const std::string name = model.fitted_name();
    auto entry = std::ranges::find(run.regions, name, &FittedRegion::path);
    if (entry == run.regions.end()) entry = run.regions.insert(entry, {.path = name, .device = model.device});
    Observation& sum = entry->observation;
    sum.demands =
        combined(sum.demands, entry->parts.emplace_back(model.path, price(model, machine, layout)).second);
    entry->states_its_losses |= model.states_its_losses();
    run.work += real(model.total.flops);
    run.working_set_bytes = std::max(run.working_set_bytes, layout.ranks_per_node * model.working_set_bytes);
    if (record.at("kind") == "modelled" || run.is_imported) continue;
    entry->counted += parse_work(region.at("counted"));
    sum.seconds += std::max(0.0, region.at("seconds").at("median").get<double>());
  }
  // An annotated program may count no flops. Its laws measure the work, and give that as the unknowns.
  if (!run.about.value("has_formulas", true)) run.work = std::max(1.0, real(run.unknowns));
  return run;
}

Run as_one_region(Run run) {
  FittedRegion job{.path = job_region, .observation = {.seconds = run.seconds}};
  for (const FittedRegion& region : run.regions) {
    for (auto [path, demands] : region.parts) {
      // Which regions fill the memory's bus cannot be told from their sum, so all share its bandwidth.
      const double unshared = demands[flop_term] + demands[memory_term];
      demands[memory_term] = std::max(demands[memory_term], std::exchange(demands[saturation_term], 0));
      if (unshared > 0) demands[idle_term] *= unshared / (demands[flop_term] + demands[memory_term]);
      job.observation.demands = combined(job.observation.demands, demands);
      job.parts.emplace_back(path, demands);
    }
  }
  run.regions = {job};
  return run;
}

Runs usable_runs_of(const std::string& app, const std::vector<Run>& runs) {
  Runs usable;
  for (const Run& run : runs) {
    if (run.app == app && run.excluded.empty()) usable.push_back(&run);
  }
  return usable;
}

}  // namespace roofbeam::models
