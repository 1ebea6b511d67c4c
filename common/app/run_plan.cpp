#include "common/app/run_plan.hpp"

#include "common/system/simulation.hpp"
#include "models/pricing.hpp"

namespace roofbeam {

Index RunPlan::memory_bytes(bool is_root) const {
  // A time is a double, with a copy to reduce. The root makes a JSON value of it, and then perhaps text.
  const Index on_root = options.json.empty() ? 32 : 88;
  const Index time_bytes = 2 * double_bytes + (is_root ? on_root : 0);
  const Index sample_bytes = Index{sizeof(RegionSample)} + 96 + double_bytes * layout.threads + time_bytes;
  // With the groups around the modelled regions, and the parts of exchanges.
  const Index regions = 1 + (layout.ranks > 1 ? 3 : 2) * std::ssize(forecast.regions);
  const Index repeats_bytes =
      repetition().repeat * time_bytes + repetition().repeats_with_regions() * regions * sample_bytes;
  constexpr Index part_of_the_program = 1'000'000;  // Which was measured with the usual few repeats.
  return forecast.array_bytes + (is_simulated() ? 0 : program_bytes) +
         std::max<Index>(0, repeats_bytes - part_of_the_program);
}

RunDescription RunPlan::description() const {
  RunDescription run{app, layout, forecast, memory_bytes()};
  run.about = about;
  run.forecast.parameters.update(
      Json{{"repeat", repetition().repeat},
           {"warmup", repetition().warmup},
           {"counters", options.counters.value_or(std::vector<std::string>{})},
           {"energy_counters", options.energy_counters.value_or(std::vector<std::string>{})},
           {"instruction_set", name_of(options.instruction_set, instruction_set_names)},
           {"machine", file_parameter(options.machine)},
           {"json", file_parameter(options.json)},
           {"config", file_parameter(config)},
           {"dry_run", options.dry_run}});
  if (options.device) run.forecast.parameters["device"] = name_of(*options.device, device_names);
  if (machine) run.notes = models::gaps_in_probe(*machine, layout);
  run.settle_exchange(exchange_on(options.device_used(), options.exchange), exchange);
  if (!machine) return run;
  std::vector<double>& seconds = run.modelled_seconds.emplace();
  for (const models::RegionModel& model : run.forecast.regions)
    seconds.push_back(models::seconds(models::price(model, *machine, layout)));
  return run;
}

}  // namespace roofbeam
