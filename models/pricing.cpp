#include "models/pricing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/parallel/box.hpp"
#include "models/message_pricing.hpp"

namespace roofbeam::models {
namespace {

/// A cache starts to miss before it is full, and still holds a part of data that are larger. The two numbers
/// are those that best fit the mini-apps' times across the last cache of an AMD EPYC.
double share_held(double capacity, double working_set) {
  constexpr double half_held = 1.15;
  constexpr double steepness = 3;
  return 1 / (1 + std::pow(working_set / (half_held * capacity), steepness));
}

/// Threads first touch what they use, but not all later passes divide the data as the first did. The figure
/// is an estimate, which runs whose ranks span domains correct.
constexpr double share_misplaced = 0.5;
/// These two serve where the machine file has no figure.
constexpr double usual_remote_bandwidth_ratio = 0.5;
constexpr double usual_meeting_seconds_for_each_doubling = 0.25e-6;

/// Calls `visit(level, share)`. Each level serves what it holds and the levels before it do not.
template <class Visit>
void for_each_serving_level(const Machine& machine, double working_set, Index cores, Visit visit) {
  double served = 0;
  for (const MemoryLevel& level : machine.levels) {
    const bool is_last = &level == &machine.levels.back();
    const double held = is_last ? 1 : std::max(served, share_held(level.capacity(cores), working_set));
    visit(level, held - served);
    served = held;
  }
}

/// Beyond what a byte takes in its own domain.
double remote_seconds_per_byte(const Machine& machine, double working_set, const Layout& layout) {
  const Index cores = layout.ranks_per_node * layout.threads;
  double in_memory = 0;
  for_each_serving_level(machine, working_set, cores,
                         [&](const MemoryLevel&, double share) { in_memory = share; });
  const double ratio = machine.numa.remote_bandwidth_ratio.value_or(usual_remote_bandwidth_ratio);
  return in_memory * share_misplaced * share_in_other_domains(machine, layout) * (1 / ratio - 1) /
         machine.levels.back().bandwidth.at(real(cores));
}

/// Beyond the probed teams, it grows as the depth of a tree.
double seconds_of_a_meeting(const Machine& machine, Index threads) {
  const double doublings = std::log2(threads);
  const Curve& probed = machine.meeting_seconds;
  if (probed.values.empty() || threads == 1) return usual_meeting_seconds_for_each_doubling * doublings;
  return probed.at(real(threads)) * std::max(1.0, doublings / std::log2(probed.arguments.back()));
}

/// `binding_share` is how much of the work's time idle threads would lengthen.
void add_losses_of_threads(Demands& demands, const RegionModel& model, Index threads, double binding_share) {
  if (sum_of(demands, work_terms) == 0) return;
  if (!model.states_its_schedule()) {
    // The law of a region that counts nothing has its threads in it already.
    if (model.busiest.flops + model.busiest.bytes > 0) demands[serial_term] = real(threads - 1);
    return;
  }
  const double use = std::clamp(model.thread_use, 1 / real(threads), 1.0);
  demands[idle_term] = std::max(0.0, binding_share / use - 1);
  demands[team_term] = std::max(0.0, 1 - 1 / (use * real(threads)));
}

/// Ranks that share a GPU take turns on it.
Demands price_on_gpu(const RegionModel& model, const Machine& machine, const Layout& layout) {
  const Gpus& gpus = machine.required_gpus();
  const double sharers = real(gpus.ranks_on_each(layout.ranks_per_node));
  const auto over_link = [&](Index bytes, Index copies) {
    return sharers * (real(bytes) / gpus.link_bandwidth + real(copies) * gpus.link_latency);
  };
  Demands demands = price_messages(model, machine, layout);
  demands[link_term] = over_link(2 * model.busiest.message_bytes, 2 * model.busiest.messages);
  demands[call_term] = real(model.calls);
  if (model.is_transfer) {
    demands[link_term] += over_link(model.busiest.bytes, model.calls);
    return demands;
  }
  const double cached = share_held(real(gpus.traits.cache_bytes), sharers * real(model.working_set_bytes));
  demands[flop_term] = sharers * real(model.busiest.flops) / gpus.peak_flops / model.lane_use;
  demands[memory_term] = sharers * real(model.busiest.bytes) *
                         std::lerp(1 / gpus.memory_bandwidth, 1 / gpus.cache_bandwidth, cached);
  demands[launch_term] = sharers * real(model.meetings) * gpus.launch_seconds;
  return demands;
}

}  // namespace

Index usual_ranks_per_node(const Machine& machine, Index ranks, Index threads, Device device) {
  const Index cores = machine.cores_per_node;
  return even_ranks_per_node(
      ranks, threads,
      device == Device::cpu ? cores : std::min(cores, threads * machine.required_gpus().count));
}

double memory_seconds_per_byte(const Machine& machine, double working_set, Index cores, bool is_shared) {
  double time = 0;
  for_each_serving_level(machine, working_set, cores, [&](const MemoryLevel& level, double share) {
    const double shared = level.bandwidth.at(real(cores));
    const double of_lone_cores =
        real(cores) * level.bandwidth.values.front() / level.bandwidth.arguments.front();
    time += share / (is_shared ? shared : std::max(shared, of_lone_cores));
  });
  return time;
}

double share_in_other_domains(const Machine& machine, const Layout& layout) {
  const Index domain_cores = ceil_div(machine.cores_per_node, machine.numa.domains);
  const Index ranks_that_fit_whole = machine.numa.domains * (domain_cores / layout.threads);
  if (machine.numa.domains == 1 || layout.threads == 1 || layout.ranks_per_node <= ranks_that_fit_whole)
    return 0;
  // Otherwise the ranks lie evenly over the node.
  const Index threads = std::min(layout.threads, machine.cores_per_node);
  const Index ranks = std::min(layout.ranks_per_node, machine.cores_per_node / threads);
  double worst = 0;
  for (Index rank = 0; rank < ranks; ++rank) {
    const Index first = rank * machine.cores_per_node / ranks;
    double local = 0;
    for (Index domain = first / domain_cores; domain * domain_cores < first + threads; ++domain) {
      const Range there =
          common_part(Range{first, first + threads}, {domain * domain_cores, (domain + 1) * domain_cores});
      local += std::pow(real(there.size()) / real(threads), 2);
    }
    worst = std::max(worst, 1 - local);
  }
  return worst;
}

Demands price(const RegionModel& model, const Machine& machine, const Layout& layout) {
  if (model.device == Device::cuda) return price_on_gpu(model, machine, layout);
  const Index cores = layout.ranks_per_node * layout.threads;
  const double sharers = real(layout.ranks_per_node);
  const double bytes = sharers * real(model.busiest.bytes);
  const double working_set = sharers * real(model.working_set_bytes);
  Demands demands = price_messages(model, machine, layout);
  demands[flop_term] = sharers * real(model.busiest.flops) / machine.peak_on(cores);
  demands[memory_term] = bytes * memory_seconds_per_byte(machine, working_set, cores);
  // A simulated clock is charged for flops and bytes alone.
  if (machine.is_simulated) return demands;
  demands[flop_term] /= model.lane_use;
  // A core that computes waits for its data as a lone one would, until all together fill the memory's bus.
  const double of_lone_cores = bytes * memory_seconds_per_byte(machine, working_set, cores, false);
  if (model.busiest.flops > 0 && cores > 1)
    demands[saturation_term] = std::exchange(demands[memory_term], of_lone_cores);
  demands[step_term] = real(model.steps) / real(layout.threads);
  // A copy loses nothing to idle threads while the others fill the bus.
  const double of_steps = usual_seconds_per_step * demands[step_term];
  add_losses_of_threads(demands, model, layout.threads,
                        bytes > 0 ? (of_lone_cores + of_steps) / (demands[memory_term] + of_steps) : 1);
  demands[meeting_term] = real(model.meetings) * seconds_of_a_meeting(machine, layout.threads);
  demands[remote_term] = bytes * remote_seconds_per_byte(machine, working_set, layout);
  demands[call_term] = real(model.calls);
  return demands;
}

double sum_of(const Terms& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); }

double sum_of(const Terms& terms, std::span<const Term> some) {
  double sum = 0;
  for (const Term term : some) sum += terms[term];
  return sum;
}

Demands combined(const Demands& one, const Demands& other) {
  const auto work = [](const Demands& demands) {
    return demands[flop_term] + demands[memory_term] + usual_seconds_per_step * demands[step_term];
  };
  Demands sum{};
  std::ranges::transform(one, other, sum.begin(), std::plus{});
  if (work(sum) == 0) return sum;
  for (const Term term : loss_terms) sum[term] = std::lerp(one[term], other[term], work(other) / work(sum));
  return sum;
}

Terms seconds_by_term(const Demands& demands, const Factors& factors) {
  Terms terms{};
  std::ranges::transform(demands, factors.values, terms.begin(), std::multiplies{});
  if (factors.overlaps && terms[flop_term] + terms[step_term] >= terms[memory_term]) {
    terms[memory_term] = 0;
  } else if (factors.overlaps) {
    terms[flop_term] = terms[step_term] = 0;
  }
  const double work = sum_of(terms, work_terms);
  for (const Term term : loss_terms) terms[term] *= work;
  if (terms[saturation_term] > work + sum_of(terms, loss_terms)) {
    for (const auto& hidden : {work_terms, loss_terms}) {
      for (const Term term : hidden) terms[term] = 0;
    }
  } else {
    terms[saturation_term] = 0;
  }
  return terms;
}

double seconds(const Demands& demands, const Factors& factors) {
  return sum_of(seconds_by_term(demands, factors));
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
  } else if (layout.nodes() > 1 && !machine.between_nodes) {
    gaps.emplace_back(
        "The network was never probed, so the model prices messages between nodes as within a node.");
  } else if (layout.ranks_per_node > 1 && !machine.within_node) {
    gaps.emplace_back(
        "The probe measured no messages within a node, so the model prices them as between nodes.");
  }
  if (share_in_other_domains(machine, layout) > 0 && !machine.numa.remote_bandwidth_ratio) {
    gaps.emplace_back(
        "A rank's threads span NUMA domains, and remote memory was never probed, so the model takes it "
        "to have half the bandwidth.");
  }
  const Network& network = machine.network;
  if (layout.nodes() > 2 && network.shape == NetworkShape::unknown) {
    gaps.emplace_back(
        "The machine file does not give the network's shape, so the model takes it to be flat, with no "
        "further "
        "hops and no narrow bisection.");
  } else if (volume(network.sides) > 1 && volume(network.sides) < layout.nodes()) {
    gaps.push_back(fmt::format("The torus has {} nodes, so the model takes a larger one, a cube.",
                               volume(network.sides)));
  }
  return gaps;
}

}  // namespace roofbeam::models
