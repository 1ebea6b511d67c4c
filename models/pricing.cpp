#include "models/pricing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace roofbeam::models {
namespace {

/// Each level serves the part of the working set that it holds and the levels before it do not. So the
/// time rises smoothly as the data outgrow a cache, as it does under the replacement of real caches.
double seconds_per_byte(const Machine& machine, double working_set, Index cores) {
  double served = 0;
  double time = 0;
  for (const MemoryLevel& level : machine.levels) {
    const bool is_last = &level == &machine.levels.back();
    const double held = is_last ? 1 : std::clamp(level.capacity(cores) / working_set, served, 1.0);
    time += (held - served) / level.bandwidth.at(real(cores));
    served = held;
  }
  return time;
}

/// The share of a rank's messages that stay on its node.
double share_within_node(const RegionModel& model, const Layout& layout) {
  if (layout.ranks <= layout.ranks_per_node || model.group_size <= 1) return 1;
  const Index members =
      std::clamp<Index>(layout.ranks_per_node / std::max<Index>(1, model.group_stride), 1, model.group_size);
  return real(members - 1) / real(model.group_size - 1);
}

void add_messages(Demands& demands, const std::optional<Link>& link, const Work& work, double share) {
  if (!link || work.messages == 0) return;
  const double size = real(work.message_bytes) / real(work.messages);
  const double transfer = std::max(0.0, link->seconds(size) - link->latency);
  demands[latency_term] += share * real(work.messages) * link->latency;
  demands[transfer_term] += share * real(work.messages) * transfer;
}

}  // namespace

Demands price(const RegionModel& model, const Machine& machine, const Layout& layout) {
  const Index cores = layout.ranks_per_node * layout.threads;
  const double sharers = real(layout.ranks_per_node);
  const double working_set = std::max(1.0, sharers * real(model.working_set_bytes));
  Demands demands{};
  demands[flop_term] = sharers * real(model.busiest.flops) / machine.peak_flops.at(real(cores));
  demands[memory_term] = sharers * real(model.busiest.bytes) * seconds_per_byte(machine, working_set, cores);
  const double within = share_within_node(model, layout);
  add_messages(demands, machine.within_node ? machine.within_node : machine.between_nodes, model.busiest,
               within);
  add_messages(demands, machine.between_nodes ? machine.between_nodes : machine.within_node, model.busiest,
               1 - within);
  demands[overhead_term] = real(model.calls);
  return demands;
}

double seconds(const Demands& demands, const Factors& factors) {
  const auto term = [&](Term which) { return demands[which] * factors[which]; };
  return std::max(term(flop_term), term(memory_term)) + term(latency_term) + term(transfer_term) +
         term(overhead_term);
}

std::vector<std::string> gaps_in_probe(const Machine& machine, const Layout& layout) {
  std::vector<std::string> gaps;
  if (layout.ranks_per_node * layout.threads > machine.cores_per_node) {
    gaps.push_back(
        fmt::format("The probe measured {} cores of a node, and the model takes more to add nothing.",
                    machine.cores_per_node));
  }
  if (layout.ranks > 1 && !machine.within_node && !machine.between_nodes) {
    gaps.emplace_back("The probe measured no messages, so the model leaves out their time.");
  } else if (layout.ranks > layout.ranks_per_node && !machine.between_nodes) {
    gaps.emplace_back(
        "The probe measured no messages between nodes, so the model prices them as within a node.");
  } else if (layout.ranks_per_node > 1 && !machine.within_node) {
    gaps.emplace_back(
        "The probe measured no messages within a node, so the model prices them as between nodes.");
  }
  return gaps;
}

}  // namespace roofbeam::models
