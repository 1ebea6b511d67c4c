#include "common/record/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>

#include "common/base/node_traffic.hpp"
#include "common/base/text.hpp"
#include "common/io/json_file.hpp"
#include "common/measure/statistics.hpp"
#include "common/record/environment.hpp"
#include "common/system/memory.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

Json describe(const Spread& spread) {
  return {{"min", spread.min}, {"mean", spread.mean}, {"max", spread.max}, {"imbalance", spread.imbalance()}};
}

Json describe_statistics(const std::vector<double>& samples) {
  const MedianInterval interval = median_interval(samples);
  return {{"min", std::ranges::min(samples)},
          {"median", median(samples)},
          {"interval", {interval.low, interval.high}},
          {"confidence", interval.confidence}};
}

/// The medians of regions need not add up, but their times in one repeat do. These are the one or two repeats
/// that make the job's median or, if those were not kept, the nearest below it.
std::array<std::size_t, 2> median_repeats(const std::vector<double>& kept, double job_median) {
  std::vector<std::size_t> order(kept.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t repeat) { return kept[repeat]; });
  const std::array middle{order[(order.size() - 1) / 2], order[order.size() / 2]};
  if ((kept[middle[0]] + kept[middle[1]]) / 2 == job_median) return middle;
  std::size_t nearest = order.front();
  for (const std::size_t repeat : order) {
    if (kept[repeat] <= job_median) nearest = repeat;
  }
  return {nearest, nearest};
}

/// The model of this region, or the sum of the models inside it. Null if there are none.
Json describe_model(const RunDescription& run, const std::string& path) {
  Json described;
  Work work;
  double seconds = 0;
  for (std::size_t i = 0; i < run.forecast.regions.size(); ++i) {
    const models::RegionModel& model = run.forecast.regions[i];
    if (!(model.path + '/').starts_with(path + '/')) continue;
    work += model.total;
    described = model.path == path ? models::describe(model) : models::describe(work);
    if (!run.modelled_seconds) continue;
    seconds += (*run.modelled_seconds)[i];
    described["seconds"] = seconds;
  }
  return described;
}

Json describe_region(const RunDescription& run, const RegionSummary& region,
                     const std::vector<std::string>& events) {
  Json described{{"path", region.path},
                 {"activity", name_of(region.activity, activity_names)},
                 {"calls", region.calls},
                 {"ranks", region.ranks},
                 {"seconds", describe_statistics(region.samples)}};
  described["seconds"]["samples"] = region.samples;
  described["seconds"]["over_ranks"] = describe(region.over_ranks);
  if (region.over_threads) described["seconds"]["over_threads"] = describe(*region.over_threads);
  described["counted"] = models::describe(region.work);
  described["flop_imbalance"] = region.flop_imbalance;
  if (Json model = describe_model(run, region.path); !model.is_null())
    described["modelled"] = std::move(model);
  for (std::size_t i = 0; region.events && i < events.size(); ++i)
    described["counters"][events[i]] = (*region.events)[i];
  return described;
}

Json describe_outside_models(const Forecast& forecast) {
  Index read_bytes = 0;
  for (const FileUse& input : forecast.inputs) {
    std::error_code no_file;
    const auto bytes = std::filesystem::file_size(input.path, no_file);
    if (!no_file) read_bytes += static_cast<Index>(bytes);
  }
  Index written_bytes = 0;
  for (const FileUse& output : forecast.outputs) written_bytes += output.path.empty() ? 0 : output.bytes;
  // Writing that has a formula of its own is not priced by its bytes as well.
  if (std::ranges::count(forecast.outside, models::RunPart::writing, &models::OutsideModel::part) > 0)
    written_bytes = 0;
  Json described{{"read_bytes", read_bytes}, {"written_bytes", written_bytes}, {"regions", Json::array()}};
  for (const auto& [part, region, jobs, iterates] : forecast.outside) {
    described["regions"].push_back({{"path", region.path},
                                    {"part", name_of(part, models::run_part_names)},
                                    {"jobs", jobs},
                                    {"iterates", iterates},
                                    {"modelled", models::describe(region)}});
  }
  if (const auto [assumed, made] = forecast.iterations; assumed > 0 || made > 0)
    described["iterations"] = {{"assumed", assumed}, {"made", made}};
  return described;
}

Json start_record(const RunDescription& run, const std::string& kind) {
  Json layout = run.forecast.layout;
  layout["unknowns"] = run.forecast.unknowns;
  layout["modelled_memory_bytes"] = run.memory_bytes;
  if (run.forecast.gpu_bytes > 0) layout["modelled_gpu_memory_bytes"] = run.forecast.gpu_bytes;
  Json record{{"schema", schema_version},
              {"app", run.app},
              {"kind", kind},
              {"ranks", run.layout.ranks},
              {"threads", run.layout.threads},
              {"parameters", run.forecast.parameters},
              {"layout", layout},
              {"notes", run.notes}};
  if (const Index idle = layout.value("idle_ranks", Index{0}); idle > 0) {
    record["notes"].push_back(
        fmt::format("The plan leaves {} of the {} ranks idle, since the problem divides better among {}.",
                    idle, run.layout.ranks, run.layout.ranks - idle));
  }
  if (run.about) record["about"] = describe(*run.about);
  if (run.about && run.about->has_formulas)
    record["outside_job_model"] = describe_outside_models(run.forecast);
  return record;
}

Json describe_whole(const models::PartSeconds& parts) {
  Json whole{{"seconds", std::accumulate(parts.begin(), parts.end(), 0.0)}};
  for (std::size_t part = 0; part < parts.size(); ++part)
    whole["parts"][models::run_part_names[part]] = parts[part];
  return whole;
}

}  // namespace

void RunDescription::settle_exchange(ExchangeKind asked, ExchangeKind used) {
  forecast.parameters["exchange"] = name_of(used, exchange_names);
  if (used != asked && layout.ranks_per_node > 1) {
    notes.emplace_back(
        "A node's ranks pass messages instead of sharing memory, as they must in a simulation, where "
        "ranks may be lost, where MPI makes no shared windows, or where /dev/shm has no room.");
  }
  if (used == ExchangeKind::messages) return;
  for (models::RegionModel& region : forecast.regions) models::share_within_nodes(region, layout);
  for (models::OutsideModel& outside : forecast.outside) models::share_within_nodes(outside.region, layout);
}

void summarise_run(const Communicator& world, const Repeats& repeats,
                   const std::vector<RegionSample>& outside_job, Measurement& measurement) {
  const Index peak = peak_resident_bytes();
  measurement.peak_memory_bytes = world.reduced(peak, Reduction::max);
  measurement.total_peak_memory_bytes = world.reduced(peak, Reduction::sum);
  measurement.job = summarise(world, repeats);
  world.all_reduce(measurement.job_seconds, Reduction::max);
  measurement.outside_job = summarise(world, {outside_job});
}

Json dry_run_record(const RunDescription& run) {
  Json record = start_record(run, "modelled");
  record["environment"] = describe_build();
  record["environment"]["nodes"] = run.layout.nodes();
  record["environment"]["ranks_per_node"] = run.layout.ranks_per_node;
  record["assumptions"] = run.forecast.assumptions;
  record["assumptions"].push_back("The program and MPI take " + format_bytes(program_bytes) +
                                  " on each rank.");

  const Json whole = describe_model(run, models::job_region);
  record["job"] = whole;
  record["job"].erase("seconds");
  if (run.modelled_seconds) record["job"]["modelled_seconds"] = whole["seconds"];
  record["peak_memory_bytes"] = run.memory_bytes;
  std::set<std::string> listed;
  for (const models::RegionModel& model : run.forecast.regions) {
    // With the regions around it.
    for (std::size_t end = 0; end != std::string::npos;) {
      end = model.path.find('/', end + 1);
      const std::string path = model.path.substr(0, end);
      if (!listed.insert(path).second) continue;
      Json& region = record["regions"].emplace_back(Json{{"path", path}});
      if (path == model.path) region["calls"] = model.calls;
      region["modelled"] = describe_model(run, path);
    }
  }
  return record;
}

Json measured_record(const RunDescription& run, const Measurement& measurement) {
  const CounterChoice& counters = measurement.counters;
  const Verification& verification = measurement.verification;
  const RegionSummary& whole = measurement.job.front();

  Json record = start_record(run, kind_of_run());
  record["parameters"]["counters"] = counters.events;
  record["parameters"]["energy_counters"] = measurement.energy_events;
  record["environment"] = measurement.environment;
  if (is_simulated()) {
    const bool sees_allocations = !run.about || run.about->has_formulas;
    record["notes"].push_back("Times are those of a " + simulated_machine().name() + ". Memory is " +
                              (sees_allocations ? "counted allocations." : "the counted bytes of one pass."));
  } else if (counters.events.empty()) {
    record["notes"].push_back("No hardware counters: " + counters.why_none + ".");
  }
  if (measurement.environment.at("shares_cores").get<bool>()) {
    record["notes"].push_back(
        "Ranks or threads share a core, so these times stay out of fits. Check the binding.");
  }
  if (measurement.environment.value("device", "") == "cuda-emulated") {
    record["notes"].push_back("The CPU has emulated the GPU, so these times say nothing of either.");
  } else if (measurement.environment.value("/gpu/shared_by_ranks"_json_pointer, 1) > 1) {
    record["notes"].push_back("Ranks take turns on a GPU, so these times stay out of fits.");
  }
  if (!measurement.disturbance.is_null()) record["disturbance"] = measurement.disturbance;
  if (measurement.disturbance.contains("reason"))
    record["notes"].push_back(
        "The run was disturbed: " + measurement.disturbance["reason"].get<std::string>() + ".");
  if (measurement.whole) record["whole"] = describe_whole(*measurement.whole);
  if (measurement.gpu_joules) record["whole"]["gpu_joules"] = *measurement.gpu_joules;
  if (!measurement.output_failure.empty())
    record["notes"].push_back("The result was not written: " + measurement.output_failure + ".");
  record["verification"] = {{"passed", verification.passed()},
                            {"error", verification.error},
                            {"tolerance", verification.tolerance},
                            {"method", verification.method}};
  record["result"] = measurement.result;
  const Json statistics = describe_statistics(measurement.job_seconds);
  const double seconds = statistics["median"];
  record["job"] = {{"seconds", statistics}};
  record["job"].update(models::describe(whole.work));
  record["job"]["unknowns_per_second"] = static_cast<double>(run.forecast.unknowns) / seconds;
  if (measurement.joules) record["job"]["joules"] = *measurement.joules;
  if (run.modelled_seconds) record["job"]["modelled_seconds"] = describe_model(run, whole.path)["seconds"];
  record["peak_memory_bytes"] = measurement.peak_memory_bytes;
  record["total_peak_memory_bytes"] = measurement.total_peak_memory_bytes;
  const auto [lower, upper] = median_repeats(whole.slowest, seconds);
  for (const RegionSummary& region : measurement.job) {
    Json& described = record["regions"].emplace_back(describe_region(run, region, counters.events));
    described["seconds"]["in_median_repeat"] = (region.samples[lower] + region.samples[upper]) / 2;
  }
  // The job has one time: it lasts until the slowest rank ends, even if the busiest ends sooner.
  Json& of_job = record["regions"][0]["seconds"];
  of_job.update(statistics);
  of_job.update(Json{{"samples", whole.slowest}, {"in_median_repeat", seconds}});
  for (const RegionSummary& region : measurement.outside_job) {
    record["outside_job"].push_back(describe_region(run, region, counters.events));
  }
  // Last, since an object that grows copies what it holds.
  record["job"]["seconds"]["samples"] = measurement.job_seconds;
  return record;
}

}  // namespace roofbeam
