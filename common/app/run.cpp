#include "common/app/run.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "common/app/program.hpp"
#include "common/app/publish.hpp"
#include "common/app/repeats.hpp"
#include "common/app/run_plan.hpp"
#include "common/base/text.hpp"
#include "common/io/files.hpp"
#include "common/measure/disturbance.hpp"
#include "common/record/environment.hpp"
#include "common/record/table.hpp"
#include "common/system/gpu_placement.hpp"
#include "common/system/memory.hpp"
#include "common/system/simulation.hpp"
#include "models/pricing.hpp"

namespace roofbeam {
namespace {

using models::RunPart;

/// Refuses outputs that cannot be written, or that would replace an input or each other.
void check_files(const RunPlan& plan) {
  const Index record_bytes = 20'000 + (plan.options.dry_run ? 0 : 30 * plan.repetition().repeat);
  std::vector<FileUse> taken = plan.forecast.inputs;
  taken.insert(taken.end(), {{"machine", plan.options.machine}, {"config", plan.config}});
  std::vector<FileUse> outputs = plan.forecast.outputs;
  outputs.push_back({"json", plan.options.json, record_bytes});
  for (const FileUse& output : outputs) {
    if (output.path.empty()) continue;
    for (const FileUse& other : taken)
      refuse_to_overwrite(output.option, output.path, other.option, other.path);
    const std::string ending = lower_case(std::filesystem::path(output.path).extension().string());
    if (output.option == "output" && (ending == ".csv" || ending == ".tsv" || ending == ".txt"))
      throw InputError(
          fmt::format("--output writes a .npy array, and '{}' is the name of a text", output.path));
    if (!plan.options.dry_run || output.option == "json") require_writable(output.path, output.bytes);
    taken.push_back(output);
  }
}

std::optional<models::Machine> machine_of(const RunOptions& options) {
  if (options.machine.empty()) return std::nullopt;
  models::Machine machine = models::read_machine(options.machine);
  if (options.device_used() == Device::cuda) machine.required_gpus();
  return machine;
}

Resources resources_of(Index ranks, const Target& target, bool is_dry_run) {
  return {ranks, target.threads, is_dry_run, target.instruction_set, target};
}

void publish_record(const Json& record, const RunOptions& options) {
  publish(options.json, record, format_record(record));
}

/// Adds `fits`, which is null unless a node's memory is known.
void judge_memory(const RunPlan& plan, Json& record) {
  record["fits"] = nullptr;
  if (!plan.machine) return;
  const auto judge = [&](std::string_view holder, std::optional<Index> available, double needed) {
    if (!available) return;
    record["fits"] = record["fits"] != false && needed <= real(*available);
    if (needed <= real(*available)) return;
    record["notes"].push_back(fmt::format("The run does not fit: a {} has {} of memory, and would need {}.",
                                          holder, format_bytes(*available), with_prefix(needed, "B")));
  };
  const Index on_node = plan.layout.ranks_per_node;
  judge("node", plan.machine->memory_bytes, real(on_node) * real(plan.memory_bytes()));
  if (plan.forecast.gpu_bytes == 0) return;
  const models::Gpus& gpus = plan.machine->required_gpus();
  judge("GPU", gpus.memory_bytes, real(gpus.ranks_on_each(on_node)) * real(plan.forecast.gpu_bytes));
}

/// Without a machine, the ranks fill nodes of a common size.
Index usual_ranks_per_node(const RunPlan& plan) {
  constexpr Index cores_of_a_common_node = 128;
  constexpr Index gpus_of_a_common_node = 4;
  const models::Layout& layout = plan.layout;
  const Device device = plan.options.device_used();
  if (plan.machine) return models::usual_ranks_per_node(*plan.machine, layout.ranks, layout.threads, device);
  return device == Device::cuda ? gpus_of_a_common_node
                                : std::max<Index>(1, cores_of_a_common_node / layout.threads);
}

void dry_run(MiniApp& app, const RunOptions& options, const CommandLine& line) {
  RunPlan plan{.app = app.name(),
               .options = options,
               .config = line.config,
               .layout = {.ranks = options.ranks.value_or(1), .threads = options.threads.value_or(1)},
               .machine = machine_of(options),
               .about = app.about()};
  models::Layout& layout = plan.layout;
  Target target(to_int(layout.threads), options.instruction_set,
                plan.machine ? plan.machine->caches() : std::vector<Cache>());
  layout.ranks_per_node = std::min(layout.ranks, options.ranks_per_node.value_or(usual_ranks_per_node(plan)));
  target.device = options.device_used();
  if (target.is_gpu() && plan.machine)
    target.gpu = plan.machine->required_gpus().traits_for(layout.ranks_per_node);
  plan.exchange = plan.machine && plan.machine->is_simulated ? ExchangeKind::messages
                                                             : exchange_on(target.device, options.exchange);
  target.ranks_per_node = layout.ranks_per_node;
  target.exchange = plan.exchange;
  plan.forecast = app.plan(resources_of(layout.ranks, target, true));
  if (!plan.machine && !options.ranks_per_node && layout.ranks > 1) {
    plan.forecast.assumptions.push_back(fmt::format(
        "A node has {} of the ranks, unless --ranks-per-node or --machine is given.", layout.ranks_per_node));
  }
  check_files(plan);
  Json record = dry_run_record(plan.description());
  judge_memory(plan, record);
  publish_record(record, options);
}

/// These options describe a dry run. A real one may repeat what is true of it, but not differ.
void require_as_launched(const RunOptions& options, const models::Layout& layout) {
  const auto require = [](std::string_view name, std::optional<Index> asked, Index actual) {
    if (asked.value_or(actual) == actual) return;
    throw InputError(
        fmt::format("--{} {} needs --dry-run: this run has {}, from its launcher and OMP_NUM_THREADS", name,
                    asked.value_or(actual), actual));
  };
  require("ranks", options.ranks, layout.ranks);
  require("threads", options.threads, layout.threads);
  require("ranks-per-node", options.ranks_per_node, layout.ranks_per_node);
}

/// Says what went wrong, if anything did. The answer is printed all the same.
std::string failure_of(const std::function<void()>& step) try {
  step();
  return {};
} catch (const RunError& error) {
  return error.what();
}

template <class Step>
auto in_region(Profiler& profiler, std::string_view name, Step step) {
  const Region region(profiler, name);
  return step();
}

void measure(MiniApp& app, const Context& context, RunPlan& plan, const RunWatchers& watchers,
             Measurement& measurement) {
  PartClock& clock = watchers.clock;
  const Repetition repetition = plan.repetition();
  const Communicator& world = context.world;
  Profiler& profiler = context.profiler;
  EnergyMeter energy(world, plan.options.energy_counters);
  const auto job = in_region(profiler, "set_up", [&] { return app.prepare(context); });
  const std::vector<RegionSample> setting_up = profiler.take();
  peak_resident_bytes();  // Keeps the set-up's peak, before the job touches the pages of other ranks.

  DisturbanceWatch watch;
  watch.start();
  Timings timings = repeat_job(*job, context, repetition, energy, watchers);
  clock.turn_to(RunPart::checking);
  watchers.progress.enter("checking");
  watch.stop();
  // Without a warm-up, the first repeat is slow by itself.
  measurement.disturbance =
      watch.judge(world, std::span(timings.job_seconds).subspan(repetition.warmup == 0 ? 1 : 0));
  measurement.joules = energy.joules(world);
  measurement.energy_events = energy.events();
  job->revise(plan.forecast);
  profiler.take();  // Drops what the checks after the last repeat cost.

  measurement.verification = in_region(profiler, "verify", [&] { return job->verify(); });
  measurement.result = job->result();
  const std::vector<RegionSample> verifying = profiler.take();
  clock.turn_to(RunPart::writing);
  watchers.progress.enter("writing");
  if (measurement.verification.passed())
    measurement.output_failure =
        failure_of([&] { in_region(profiler, "write", [&] { job->write_outputs(); }); });
  const std::vector<RegionSample> writing = profiler.take();

  // Only now, since the job may have revised its models.
  std::vector<RegionSample> outside;
  const auto add_outside = [&](const std::vector<RegionSample>& regions, RunPart during) {
    clock.sort_regions(regions, during, plan.forecast.outside);
    outside.insert(outside.end(), regions.begin(), regions.end());
  };
  add_outside(setting_up, RunPart::set_up);
  add_outside(timings.adapting, RunPart::checking);
  add_outside(verifying, RunPart::checking);
  add_outside(writing, RunPart::writing);
  measurement.job_seconds = std::move(timings.job_seconds);
  summarise_run(world, timings.kept, outside, measurement);
  clock.turn_to(RunPart::set_up);  // Which the job's end undoes.
}

Question question_about(const MiniApp& app) {
  Json about = describe(app.about());
  about["app"] = app.name();
  // The roofbeam command tells a mini-app from any other program by these words in its file.
  return {"about", "Describe this roofbeam mini-app in JSON, and exit",
          about.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

}  // namespace

void solve_and_record(MiniApp& app, RunOptions options, const CommandLine& line, Communicator& world) {
  PartClock clock;
  const double start_seconds = clock.parts().front();
  ProgressDisplay progress(
      world.is_root() && !is_simulated() ? std::optional(ProgressOutlet::standard_error()) : std::nullopt);
  const Placement placement = place_threads(world);
  const ThreadCount team(placement.threads);
  const models::Layout layout{world.size(), placement.threads, placement.ranks_per_node};
  const Device device = options.device_used();
  const GpuScope gpu(choose_gpu(world, device));
  world.choose_exchange(exchange_on(device, options.exchange));
  const Target target = agreed_target(world, placement.threads, options.instruction_set, device);
  const std::optional<GpuEnergy> gpu_energy = target.is_gpu() ? std::optional(GpuEnergy()) : std::nullopt;
  options.instruction_set = target.instruction_set;
  world.agree([&] { require_as_launched(options, layout); });
  RunPlan plan;
  world.agree([&] {
    plan = {app.name(),
            options,
            line.config,
            layout,
            app.plan_together(resources_of(layout.ranks, target, false), world),
            machine_of(options),
            app.about(),
            target.exchange};
  });
  const auto is_given = [](const FileUse& input) { return !input.path.empty(); };
  if (!is_simulated() && std::ranges::any_of(plan.forecast.inputs, is_given))
    clock.move(app.seconds_reading_in_plan(), RunPart::set_up, RunPart::reading);
  require_memory(world, plan.memory_bytes(world.is_root()));
  if (target.is_gpu()) require_memory(world, plan.forecast.gpu_bytes, device);
  world.on_root([&] { check_files(plan); });

  Measurement measurement;
  measurement.environment = describe_environment(world, placement, options.instruction_set, device);
  measurement.counters = options.counters ? CounterChoice{*options.counters, "none were asked for"}
                                          : choose_counters(world, default_wishes());
  std::optional<Counters> counters;
  world.agree([&] {
    if (!measurement.counters.events.empty())
      counters.emplace(measurement.counters.events, placement.threads);
  });
  Profiler profiler(placement.threads, counters ? &*counters : nullptr);
  profiler.report_progress_to(&progress);
  if (target.is_gpu()) profiler.time_on_gpu();
  world.count_into(&profiler);
  measure(app, {world, profiler, options.instruction_set, target}, plan, {clock, progress}, measurement);
  world.count_into(nullptr);
  progress.end();
  if (gpu_energy) measurement.gpu_joules = gpu_energy->joules(world);
  measurement.whole = clock.parts();

  const std::string record_failure = failure_of([&] {
    world.on_root([&] {
      Json record = measured_record(plan.description(), measurement);
      record["whole"]["start_seconds"] = start_seconds;
      publish_record(record, options);
    });
  });
  const std::string& output_failure = measurement.output_failure;
  if (!output_failure.empty() || !record_failure.empty())
    throw RunError(output_failure + (output_failure.empty() || record_failure.empty() ? "" : "; ") +
                   record_failure);
  if (const Verification& check = measurement.verification; !check.passed()) {
    if (!check.failure.empty()) throw RunError(check.failure);
    throw RunError(
        fmt::format("the result failed verification and was not written: {}: error {:.3g}, tolerance {:.3g}",
                    check.method, check.error, check.tolerance));
  }
}

int run_mini_app(MiniApp& app, int argc, char** argv) {
  RunOptions options;
  if (const char* record = std::getenv("ROOFBEAM_JSON")) options.json = record;
  Program program{
      .usage = {"roofbeam-" + app.name(), app.description(), app.options(), {question_about(app)}}};
  if (app.runs_on_gpus()) program.usage.options.push_back(device_option(options.device.emplace(Device::cpu)));
  std::ranges::move(options.options(), std::back_inserter(program.usage.options));
  program.run_alone = [&](const CommandLine& line) {
    if (options.dry_run) dry_run(app, options, line);
    return options.dry_run;
  };
  program.run = [&](const CommandLine& line, Communicator& world) {
    solve_and_record(app, options, line, world);
  };
  return run_program(program, argc, argv);
}

}  // namespace roofbeam
