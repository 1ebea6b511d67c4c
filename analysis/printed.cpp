#include "analysis/printed.hpp"

#include "models/projection/costs.hpp"

namespace roofbeam::models {
namespace {

/// By the start of a region's path. It is absent where the model fails.
using Times = std::vector<std::pair<std::string, std::optional<double>>>;

System share_of_a_rank(const Json& record, const Run& run, const Machine& machine) {
  const Layout& layout = run.layout;
  const Index cores = layout.ranks_per_node * layout.threads;
  const double sharers = real(layout.ranks_per_node);
  System system{
      .nodes = real(layout.ranks),
      .flops = machine.peak_on(cores) / sharers,
      .memory_bandwidth = machine.levels.back().bandwidth.at(real(cores)) / sharers,
      .cache_bytes = machine.levels.size() > 1 ? machine.levels.rbegin()[1].capacity(cores) / sharers : 1e6,
      .line_bytes = record.value("/environment/caches/0/line_bytes"_json_pointer, 64.0)};
  if (run.gpu_bytes > 0) {
    const Gpus& gpus = machine.required_gpus();
    system.flops = gpus.peak_flops;
    system.memory_bandwidth = gpus.memory_bandwidth;
    system.cache_bytes = real(gpus.traits.cache_bytes);
  }
  if (const auto& link = layout.nodes() > 1 ? machine.between_nodes : machine.within_node) {
    system.latency = link->latency;
    system.link_bandwidth = link->bandwidth.values.back();
  }
  return system;
}

std::optional<double> on_node(const System& system, const KernelDemand& demand, double times) {
  if (!demand.memory_bytes) return std::nullopt;
  return times * seconds_overlapped(system, demand.flops, *demand.memory_bytes);
}

std::optional<double> on_network(const System& system, std::span<const Messages> exchanges, double times) {
  Messages sum;
  for (const Messages& each : exchanges)
    sum = {sum.messages + times * each.messages, sum.bytes + times * each.bytes};
  return network_seconds(system, sum);
}

/// A solve is two transforms, of three passes and two transposes each.
Times of_fft(const Run& run, const System& system) {
  const KernelDemand transform = PaperMethods(system, {real(run.unknowns)}, Reading::printed).fft(false);
  const std::optional<double> two_passes = on_node(system, transform, 2.0 / 3);
  return {{"job/transpose", on_network(system, transform.exchanges, 0.5)},
          {"job/forward_zy", two_passes},
          {"job/backward_yz", two_passes},
          {"job/solve_x", two_passes},
          {"job/", on_node(system, transform, 1.0 / 3)}};
}

Times of_fmm(const Json& record, const Run& run, const System& system) {
  const double points = real(run.unknowns);
  const PaperMethods methods(system,
                             {points, points / std::max(1.0, record.at("layout").at("leaves").get<double>()),
                              run.parameters.at("order")},
                             Reading::printed);
  const KernelDemand p2p = methods.p2p();
  const KernelDemand m2l =
      methods.m2l(run.parameters.at("m2l") == "taylor" ? PaperExpansion::cartesian : PaperExpansion::kifmm);
  return {{"job/evaluate/p2p_halo", on_network(system, p2p.exchanges, 1)},
          {"job/evaluate/m2l_halo", on_network(system, m2l.exchanges, 1)},
          {"job/evaluate/p2p", on_node(system, p2p, 1)},
          {"job/evaluate/m2l", on_node(system, m2l, 1)}};
}

/// The finest level has seven eighths of the points, and the first three exchanges.
Times of_multigrid(const Run& run, const System& system) {
  const double before = run.parameters.at("sweeps").at(0);
  const double after = run.parameters.at("sweeps").at(1);
  const KernelDemand cycle =
      PaperMethods(system, {.points = real(run.unknowns), .sweeps = before + after}, Reading::printed)
          .v_cycle();
  const std::span<const Messages> exchanges = cycle.exchanges;
  const double cycles = real(run.cycles);
  Times times{{"job/level_0/exchange", on_network(system, exchanges.first(3), cycles)},
              {"job/coarser/exchange", on_network(system, exchanges.subspan(3), cycles)}};
  for (const auto& [level, share] : {std::pair{"job/level_0/", 7.0 / 8}, {"job/coarser/", 1.0 / 8}}) {
    for (const auto& [name, sweeps] :
         {std::pair{"smooth_restrict", before}, {"interpolate_smooth", after}, {"smooth", before + after}})
      times.emplace_back(std::string(level) + name,
                         on_node(system, cycle, cycles * share * sweeps / (before + after)));
  }
  return times;
}

Times of_combination(const Json& record, const System& system) {
  const Json& gather = record.at("layout").at("gather_by_geometry");
  const std::optional<double> seconds = network_seconds(system, {gather.at("messages"), gather.at("bytes")});
  if (seconds == 0) return {};
  return {{"job/gather", seconds}, {"job/scatter", seconds}};
}

}  // namespace

std::string published_model_of(const Run& run) { return run.about.value("published_model", run.app); }

std::map<std::string, double> printed_seconds(const Json& record, const Run& run, const Machine& machine) {
  const System system = share_of_a_rank(record, run, machine);
  Times times;
  if (run.unknowns < 1) return {};
  const std::string model = published_model_of(run);
  if (model == "fft") times = of_fft(run, system);
  if (model == "fmm") times = of_fmm(record, run, system);
  if (model == "mg") times = of_multigrid(run, system);
  if (model == "combi") times = of_combination(record, system);
  std::map<std::string, double> printed;
  for (const FittedRegion& region : run.regions) {
    const auto time =
        std::ranges::find_if(times, [&](const auto& each) { return region.path.starts_with(each.first); });
    if (time == times.end()) continue;
    if (const std::optional<double> seconds = time->second) printed[region.path] = *seconds;
  }
  return printed;
}

}  // namespace roofbeam::models
