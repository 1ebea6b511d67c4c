#include "models/datasheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"
#include "models/machine_schema.hpp"
#include "models/toml.hpp"

namespace roofbeam::models {
namespace {

constexpr double giga = 1e9;
constexpr double mega = 1e6;

/// The bounds are wide enough for any machine, and are there to catch a figure in another unit.
std::optional<double> figure(const Json& table, const char* key, double least, double most,
                             std::string_view unit) {
  if (!table.contains(key)) return std::nullopt;
  const double value = table[key];
  if (value < least || value > most) {
    throw InputError(fmt::format("{} is {:g}, and must be from {:g} to {:g}{}{}", key, value, least, most,
                                 unit.empty() ? "" : ", in ", unit));
  }
  return value;
}

double required_figure(const Json& table, const char* key, double least, double most, std::string_view unit) {
  return figure(table, key, least, most, unit).value_or(0);  // The schema has seen that it is there.
}

/// A few cores each draw four times their even share, and further ones add less and less.
Curve memory_curve(Index cores, double of_node) {
  constexpr double shares_of_a_lone_core = 4;
  Curve curve;
  for (Index doubled = 1; doubled < 2 * cores; doubled *= 2) {
    const double busy = real(std::min(doubled, cores));
    curve.arguments.push_back(busy);
    curve.values.push_back(
        of_node * (shares_of_a_lone_core * busy / (real(cores) + (shares_of_a_lone_core - 1) * busy)));
  }
  return curve;
}

/// The levels that a probe finds on a usual server, so that efficiencies that were fitted there carry over.
/// Caches are built to keep pace with their cores: each moves half the bytes for a flop of the one before.
std::vector<MemoryLevel> levels_of(Index cores, double peak, Index last_cache, const Curve& memory) {
  constexpr std::array<Index, 2> private_caches{32 << 10, 1 << 20};
  double bytes_per_flop = 4;
  std::vector<MemoryLevel> levels;
  const auto add_cache = [&](Index bytes, Index sharers) {
    Curve bandwidth = memory;
    for (std::size_t i = 0; i < memory.values.size(); ++i)
      bandwidth.values[i] =
          std::max(memory.values[i], bytes_per_flop * peak * memory.arguments[i] / real(cores));
    levels.push_back({fmt::format("L{}", levels.size() + 1), bytes, sharers, bandwidth});
    bytes_per_flop /= 2;
  };
  for (const Index bytes : private_caches) {
    if (bytes * cores < last_cache) add_cache(bytes, 1);
  }
  add_cache(last_cache, cores);
  levels.push_back({"memory", std::nullopt, cores, memory});
  return levels;
}

void add_node(Machine& machine, const Json& node) {
  constexpr double usual_cache_mb_per_core = 2;
  constexpr double usual_latency_within = 0.4e-6;
  constexpr double passes_of_a_copy = 3;  // It reads its source, and reads and writes its destination.
  const double cores = required_figure(node, "cores", 1, 1e4, "");
  const double peak =
      giga * required_figure(node, "peak_gflops", 0.5 * cores, 2000 * cores, "Gflop/s of the whole node");
  const double bandwidth = giga * required_figure(node, "memory_bandwidth_gb_per_second", 0.02 * cores,
                                                  500 * cores, "GB/s of the whole node");
  const double cache = mega * figure(node, "cache_mb", 0.01 * cores, 512 * cores, "MB of the whole node")
                                  .value_or(usual_cache_mb_per_core * cores);
  machine.cores_per_node = std::llround(cores);
  machine.peak_flops = cores > 1 ? Curve{{1, cores}, {peak / cores, peak}} : Curve{{1}, {peak}};
  machine.levels = levels_of(machine.cores_per_node, peak, std::llround(cache),
                             memory_curve(machine.cores_per_node, bandwidth));
  machine.within_node = Link{usual_latency_within, {{1}, {bandwidth / passes_of_a_copy / cores}}};
  machine.numa = {std::llround(figure(node, "numa_domains", 1, cores, "").value_or(1)),
                  figure(node, "remote_bandwidth_ratio", 0.01, 1, "")};
  machine.line_bytes = figure(node, "line_bytes", 16, 1024, "bytes");
  if (const auto memory = figure(node, "memory_gb", 1e-3, 1024 * cores, "GB of the whole node"))
    machine.memory_bytes = std::llround(giga * *memory);
}

/// What a datasheet does not say is as on an H100.
Gpus gpus_of(const Json& gpu) {
  constexpr double cache_over_memory = 2;
  constexpr double usual_launch_microseconds = 2.6;
  constexpr double launches_in_a_wait = 2.5;
  Gpus gpus{
      .model = gpu.value("model", "a GPU"),
      .count = std::llround(required_figure(gpu, "count", 1, 1000, "")),
      .peak_flops = giga * required_figure(gpu, "peak_gflops", 100, 1e7, "Gflop/s of one GPU"),
      .memory_bandwidth =
          giga * required_figure(gpu, "memory_bandwidth_gb_per_second", 20, 1e6, "GB/s of one GPU"),
      .launch_seconds =
          figure(gpu, "launch_microseconds", 0.01, 1e3, "microseconds").value_or(usual_launch_microseconds) /
          mega,
      .link_bandwidth =
          giga * required_figure(gpu, "link_bandwidth_gb_per_second", 0.1, 1e4, "GB/s of one GPU")};
  gpus.cache_bandwidth = cache_over_memory * gpus.memory_bandwidth;
  gpus.link_latency = launches_in_a_wait * gpus.launch_seconds;
  if (const auto memory = figure(gpu, "memory_gb", 0.1, 1e4, "GB of one GPU"))
    gpus.memory_bytes = std::llround(giga * *memory);
  if (const auto cache = figure(gpu, "cache_mb", 0.1, 1e4, "MB of one GPU"))
    gpus.traits.cache_bytes = std::llround(mega * *cache);
  if (const auto count = figure(gpu, "multiprocessors", 1, 1e4, ""))
    gpus.traits.multiprocessors = std::llround(*count);
  return gpus;
}

void add_network(Machine& machine, Json network) {
  const double bandwidth =
      giga * required_figure(network, "node_bandwidth_gb_per_second", 1e-3, 2000, "GB/s of a node's link");
  machine.between_nodes =
      Link{required_figure(network, "latency_microseconds", 0.01, 1e5, "microseconds") / mega,
           {{1}, {bandwidth / real(machine.cores_per_node)}},
           figure(network, "microseconds_per_message", 1e-4, 1e4, "microseconds").value_or(0) / mega};
  if (const auto hop = figure(network, "hop_latency_microseconds", 1e-3, 1e4, "microseconds"))
    network["hop_latency"] = *hop / mega;
  for (const char* key : {"node_bandwidth_gb_per_second", "latency_microseconds", "microseconds_per_message",
                          "hop_latency_microseconds"})
    network.erase(key);
  if (!network.empty()) machine.network = parse_network(network);
}

}  // namespace

Machine parse_datasheet(std::string_view text, const std::string& name) {
  const Json sheet = parse_toml(text);
  require_datasheet_schema(sheet);
  Machine machine{.cpu = sheet.value("name", name),
                  .is_published = true,
                  .source = sheet.value("source", ""),
                  .year = figure(sheet, "year", 1950, 2100, ""),
                  .nodes = figure(sheet, "nodes", 1, 1e9, "")};
  if (trim(machine.cpu).empty()) throw InputError("name is empty");
  add_node(machine, sheet.at("node"));
  if (sheet.contains("gpu")) machine.gpus = gpus_of(sheet["gpu"]);
  if (sheet.contains("network")) add_network(machine, sheet["network"]);
  return machine;
}

}  // namespace roofbeam::models
