#include "api/engine.hpp"

#include <fmt/format.h>

#include "api/mpi_start.hpp"
#include "common/record/environment.hpp"
#include "common/system/gpu_placement.hpp"

namespace roofbeam {
namespace {

constexpr std::size_t most_solves_kept = 100;

/// One rank has nothing to say to MPI. So its solver may run on any thread, beside others.
MPI_Comm ready_for_use(MPI_Comm comm) {
  if (comm == MPI_COMM_SELF || comm == MPI_COMM_NULL) return comm;
  start_mpi_unless_started();
  int size = 0;
  check_mpi(MPI_Comm_size(comm, &size), "MPI_Comm_size");
  return size == 1 ? MPI_COMM_SELF : comm;
}

bool is_in_job(std::string_view path) { return path.substr(0, path.find('/')) == models::job_region; }

void add_sample(std::vector<RegionSample>& sums, const RegionSample& sample) {
  const auto sum = std::ranges::find(sums, sample.path, &RegionSample::path);
  if (sum == sums.end()) {
    sums.push_back(sample);
    return;
  }
  sum->calls += sample.calls;
  sum->seconds += sample.seconds;
  sum->work += sample.work;
  sum->thread_seconds.resize(std::max(sum->thread_seconds.size(), sample.thread_seconds.size()));
  for (std::size_t thread = 0; thread < sample.thread_seconds.size(); ++thread)
    sum->thread_seconds[thread] += sample.thread_seconds[thread];
}

}  // namespace

Engine::Engine(std::string app, MPI_Comm comm) : app_(std::move(app)), world_(ready_for_use(comm)) {}

void Engine::require_mpi() const {
  if (world_.size() > 1 && !mpi_is_running())
    throw InputError("MPI has been finalized, so this solver's ranks can no longer work together");
}

void Engine::require_same(std::string_view what, const std::string& text) const {
  const std::string first = world_.broadcast(text);
  world_.agree([&] {
    if (text != first)
      throw InputError(
          fmt::format("all ranks must give the same {}, and rank 0 gave '{}' where rank {} gave '{}'", what,
                      first, world_.rank(), text));
  });
}

void Engine::configure(const Options& given, const std::vector<Option>& options) {
  std::optional<int> threads;
  InstructionSet instruction_set = target_.instruction_set;
  const Option threads_option{"threads", "T", "Threads on each rank", [&](const std::string& text) {
                                threads = to_int(parse_integer(text, 1, most_threads));
                              }};
  require_same("options", given.text());
  call([&] {
    assign_options(given.text(), joined({options,
                                         {threads_option, instruction_set_option(instruction_set),
                                          exchange_option(asked_exchange_)}}));
  });
  placement_ = place_threads(world_, threads);
  const Device device = device_.value_or(Device::cpu);
  call([&] { gpu_ = choose_gpu(world_, device); });
  asked_exchange_ = exchange_on(device, asked_exchange_);
  world_.choose_exchange(asked_exchange_);
  profiler_ = std::make_unique<Profiler>(placement_.threads);
  call([&] {
    target_ = agreed_target(world_, profiler_->threads(), instruction_set, device);
    if (gpu_) profiler_->time_on_gpu();
  });
  world_.count_into(profiler_.get());
}

std::vector<RegionSample> Engine::collect_regions() {
  std::vector<RegionSample> samples = profiler_->take();
  for (const RegionSample& sample : samples) {
    if (!is_in_job(sample.path)) add_sample(outside_, sample);
  }
  std::erase_if(samples, [](const RegionSample& sample) { return !is_in_job(sample.path); });
  return samples;
}

void Engine::keep_solve() {
  if (solves_.size() == most_solves_kept) solves_.pop_front();
  solves_.push_back(collect_regions());
  solves_.back().front().calls = 1;
  ++all_solves_;
}

std::string Engine::record() {
  if (solves_.empty()) throw InputError("there is no record before the first solve");
  std::string text;
  call([&] { text = describe_solves(); });
  return text;
}

std::string Engine::describe_solves() {
  RunDescription run{.app = app_, .layout = {world_.size(), target_.threads, placement_.ranks_per_node}};
  Measurement measurement{.counters = {.why_none = "a library leaves them to its caller"}};
  run.forecast = forecast();
  measurement.verification = verification();
  measurement.result = result();
  run.memory_bytes = run.forecast.array_bytes;
  run.forecast.parameters.update(
      Json{{"repeat", solves_.size()},
           {"instruction_set", name_of(target_.instruction_set, instruction_set_names)}});
  if (device_) run.forecast.parameters["device"] = name_of(*device_, device_names);
  run.notes = {
      fmt::format("A library call: the times are of the last {} of {} solves, and the counts of the last. "
                  "The memory is the whole process's.",
                  solves_.size(), all_solves_)};
  run.settle_exchange(asked_exchange_, target_.exchange);
  measurement.environment = describe_environment(world_, placement_, target_.instruction_set, target_.device);

  // From a copy, so that a solve that has been begun keeps its regions.
  profiler_->read_gpu_times();
  std::vector<RegionSample> outside = outside_;
  for (const RegionSample& sample : Profiler(*profiler_).take()) {
    if (!is_in_job(sample.path)) add_sample(outside, sample);
  }
  for (const auto& solve : solves_) measurement.job_seconds.push_back(solve.front().seconds);
  summarise_run(world_, {solves_.begin(), solves_.end()}, outside, measurement);
  std::string text;
  if (world_.is_root())
    text = measured_record(run, measurement).dump(-1, ' ', false, Json::error_handler_t::replace);
  return world_.broadcast(text);
}

}  // namespace roofbeam
