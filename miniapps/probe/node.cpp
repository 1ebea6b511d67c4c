#include "miniapps/probe/node.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/measure/clock.hpp"
#include "common/system/array.hpp"
#include "common/system/memory.hpp"
#include "miniapps/probe/consistency.hpp"
#include "miniapps/probe/sharing.hpp"
#include "miniapps/probe/survey.hpp"
#include "miniapps/probe/timing.hpp"

namespace roofbeam::probe {
namespace {

models::Curve curve_over_cores(int cores) {
  models::Curve curve;
  for (int count = 1; count < cores; count *= 2) curve.arguments.push_back(count);
  curve.arguments.push_back(cores);
  curve.values.resize(curve.arguments.size());
  return curve;
}

double bandwidth(const Communicator& team, const Kernels& kernels, Index bytes) {
  const Array values(round_up(bytes / double_bytes + 1, grain));
  // Which mix of reads and writes goes fastest depends on the machine.
  return std::max(
      best_rate(team, [&](Index rounds) { return kernels.update(values.span(), rounds).bytes; }),
      best_rate(team, [&](Index rounds) { return kernels.accumulate(values.span(), rounds).bytes; }));
}

double peak_flops(const Communicator& team, const Kernels& kernels) {
  const Array values(grain);
  return best_rate(team, [&](Index rounds) { return kernels.multiply_add(values.span(), rounds).flops; });
}

/// The best of many samples of some tens of microseconds, few of which anything interrupts.
double burst_flops(const Kernels& kernels) {
  constexpr int samples = 100;
  constexpr Index rounds = 20'000;
  const Array values(grain);
  std::vector<double> rates;
  for (int sample = 0; sample < samples; ++sample) {
    const double start = wall_seconds();
    const Index flops = kernels.multiply_add(values.span(), rounds).flops;
    rates.push_back(real(flops) / (wall_seconds() - start));
  }
  return std::ranges::max(rates);
}

}  // namespace

Index working_set(const std::vector<models::MemoryLevel>& levels, std::size_t level, Index cores,
                  Index available) {
  const auto per_core = [&](std::size_t which) {
    return static_cast<Index>(levels[which].capacity(cores)) / cores;
  };
  if (levels[level].bytes)
    return level == 0 ? per_core(0) / 2 : std::max(2 * per_core(level - 1), per_core(level) / 4);
  // The last cache need not be the largest, nor hold copies of the others.
  Index cached = 0;
  for (std::size_t cache = 0; cache < level; ++cache) cached += per_core(cache);
  constexpr Index least_for_memory = 256'000'000;
  return std::min(std::max(8 * cached, least_for_memory / cores), available / 2 / cores);
}

models::Machine probe_node(const Communicator& node, const Topology& topology, const Kernels& kernels,
                           Json& disturbance) {
  const models::Curve blank = curve_over_cores(node.size());
  models::Machine machine{.cpu = topology.cpu_model(), .cores_per_node = node.size(), .peak_flops = blank};
  for (const Cache& cache : topology.caches()) {
    if (cache.bytes > 0)
      machine.levels.push_back({fmt::format("L{}", cache.level), cache.bytes, cache.shared_by_cores, blank});
  }
  machine.levels.push_back({"memory", std::nullopt, node.size(), blank});
  const Index available = node.reduced(available_node_bytes(), Reduction::min);
  machine.memory_bytes = node_memory_bytes();

  Survey survey(node);
  const auto add_curve = [&](const std::string& name, models::Curve& curve, const auto& measure) {
    for (std::size_t i = 0; i < curve.values.size(); ++i)
      survey.add({name, node.rank() < curve.arguments[i], measure, &curve.values[i]});
  };
  double burst = 0;
  survey.add({"the peak", node.is_root(), [&](const Communicator&) { return burst_flops(kernels); }, &burst});
  add_curve("the peak", machine.peak_flops,
            [&](const Communicator& team) { return peak_flops(team, kernels); });
  for (std::size_t level = 0; level < machine.levels.size(); ++level) {
    add_curve("the bandwidth of " + machine.levels[level].name, machine.levels[level].bandwidth,
              [&, level](const Communicator& team) {
                return bandwidth(team, kernels, working_set(machine.levels, level, team.size(), available));
              });
  }
  disturbance = more_disturbed(disturbance, survey.finish([&] { return judge_rates(machine, burst); }));
  machine.meeting_seconds = probe_meetings(node, blank.arguments, disturbance);
  machine.numa =
      probe_numa(node, topology.domains_of_this_thread(), kernels,
                 working_set(machine.levels, machine.levels.size() - 1, node.size(), available), disturbance);
  return machine;
}

}  // namespace roofbeam::probe
