#include "models/what_if.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"

namespace roofbeam::models {
namespace {

enum class Scalable : std::uint8_t { flops, memory_bandwidth, memory, network_bandwidth, latency };
constexpr std::array<std::string_view, 5> scalable_names{"flops", "memory_bandwidth", "memory",
                                                         "network_bandwidth", "latency"};

void scale_memory_bandwidth(Machine& machine, double factor) {
  Curve& memory = machine.levels.back().bandwidth;
  memory.stretch(1, factor);
  if (machine.within_node) machine.within_node->bandwidth.stretch(1, factor);
  if (machine.shared_memory) machine.shared_memory->bandwidth.stretch(1, factor);
  if (factor <= 1) return;
  // Data in a cache come no slower than from the memory.
  for (MemoryLevel& level : machine.levels) {
    Curve& own = level.bandwidth;
    for (std::size_t i = 0; i < own.values.size(); ++i)
      own.values[i] = std::max(own.values[i], memory.at(own.arguments[i]));
  }
}

Index scaled_bytes(Index bytes, double factor) {
  constexpr double most_bytes = 1e18;
  return std::llround(std::clamp(real(bytes) * factor, 1.0, most_bytes));
}

void scale_memory(Machine& machine, double factor) {
  if (!machine.memory_bytes)
    throw InputError("memory cannot be scaled, since the machine gives no size of it");
  machine.memory_bytes = scaled_bytes(*machine.memory_bytes, factor);
}

void scale_network_bandwidth(Machine& machine, double factor) {
  std::optional<Link>& link = machine.between_nodes ? machine.between_nodes : machine.within_node;
  if (!link) throw InputError("network_bandwidth cannot be scaled, since the machine has no link");
  link->bandwidth.stretch(1, factor);
  if (!machine.between_nodes) {
    machine.caveats.emplace_back(
        "The machine has no link between nodes, so network_bandwidth scales the one within a node, which "
        "stands in for it.");
  }
}

void scale_latency(Machine& machine, double factor) {
  if (!machine.within_node && !machine.between_nodes)
    throw InputError("latency cannot be scaled, since the machine has no link");
  for (std::optional<Link>* link : {&machine.within_node, &machine.between_nodes, &machine.shared_memory}) {
    if (!*link) continue;
    (*link)->latency *= factor;
    (*link)->seconds_per_message *= factor;
  }
  machine.network.hop_latency *= factor;
}

void scale_gpus(Gpus& gpus, Scalable what, double factor) {
  if (what == Scalable::flops) gpus.peak_flops *= factor;
  if (what == Scalable::memory_bandwidth) gpus.memory_bandwidth *= factor;
  gpus.cache_bandwidth = std::max(gpus.cache_bandwidth, gpus.memory_bandwidth);
  if (what == Scalable::memory && gpus.memory_bytes)
    gpus.memory_bytes = scaled_bytes(*gpus.memory_bytes, factor);
}

}  // namespace

Machine scaled(Machine machine, const Json& factors) {
  constexpr double most = 1e6;
  if (!factors.is_object() && !factors.is_null())
    throw InputError("what is scaled must have names and factors");
  for (const auto& entry : factors.items()) {
    const auto what = parse_choice<Scalable>(entry.key(), scalable_names);
    const double factor = entry.value().is_number() ? entry.value().get<double>() : 0;
    if (std::isnan(factor) || factor < 1 / most || factor > most) {
      throw InputError(fmt::format("the factor of {} is {:.60}, and must be a number from {:g} to {:g}",
                                   entry.key(), entry.value().dump(), 1 / most, most));
    }
    if (what == Scalable::flops) machine.peak_flops.stretch(1, factor);
    if (machine.gpus) scale_gpus(*machine.gpus, what, factor);
    if (what == Scalable::memory_bandwidth) scale_memory_bandwidth(machine, factor);
    if (what == Scalable::memory) scale_memory(machine, factor);
    if (what == Scalable::network_bandwidth) scale_network_bandwidth(machine, factor);
    if (what == Scalable::latency) scale_latency(machine, factor);
  }
  return machine;
}

}  // namespace roofbeam::models
