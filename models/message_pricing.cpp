#include "models/message_pricing.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/node_traffic.hpp"

namespace roofbeam::models {
namespace {

/// What matching and posting a message costs an MPI library, where the machine file does not say.
constexpr double usual_seconds_per_message = 5e-7;
/// Routes between switches collide, and an all-to-all waits for the unluckiest. The figure is an estimate,
/// which runs on several switches correct.
constexpr double congestion_for_each_doubling = 0.3;
/// Within one switch, only messages that meet at a receiver hold each other up.
constexpr double congestion_within_a_switch = 0.1;
constexpr double usual_nodes_per_switch = 32;

std::vector<Pattern> patterns_of(const RegionModel& model, Index ranks) {
  if (!model.patterns.empty() || model.busiest.messages == 0) return model.patterns;
  return {to_distant_ranks(model.busiest, ranks)};
}

/// The most that the ranks of any node send.
double bytes_from_a_node(const Round& round, Index ranks_per_node) {
  double most = 0;
  double sum = 0;
  Index node = -1;
  for (const Message& message : round.messages) {
    const Index from = message.from / ranks_per_node;
    sum = message.bytes + (std::exchange(node, from) == from ? sum : 0);
    most = std::max(most, sum);
  }
  return most;
}

class RoundPricer {
 public:
  RoundPricer(const RegionModel& model, const Machine& machine, const Layout& layout, const Link& inner,
              const Link& outer)
      : machine_(machine),
        layout_(layout),
        network_(machine.network.for_nodes(layout.nodes())),
        inner_(inner),
        outer_(outer),
        working_set_(real(layout.ranks_per_node) * real(model.working_set_bytes)) {}

  Sampling sampling() const {
    constexpr Index least_window = 512;
    const Index telling_ranks =
        std::min(most_telling_ranks, network_.telling_nodes() * layout_.ranks_per_node);
    return {layout_.ranks, round_up(least_window, telling_ranks), machine_.is_simulated};
  }

  Demands price(const Pattern& pattern, const Round& round) const {
    const RoundLoad load = route(round, network_, layout_.ranks_per_node);
    const Demands within = within_node(pattern.passage, round, load.within_node);
    Demands between = between_nodes(load);
    // A simulated network has no other limits than its links' rates.
    if (!machine_.is_simulated && pattern.traffic == Traffic::all_to_all)
      between[congestion_term] =
          congestion(pattern, load) * (between[transfer_term] + between[contention_term]);
    return std::ranges::max(within, between, {}, [](const Demands& demands) { return seconds(demands); });
  }

 private:
  /// A round waits for one latency, however many messages it has.
  Demands over_link(const Link& link, const RoundLoad::Sent& sent) const {
    Demands demands{};
    if (sent.messages == 0) return demands;
    const bool is_given = link.seconds_per_message > 0 || machine_.is_simulated;
    const double gap =
        is_given ? link.seconds_per_message : std::min(link.latency, usual_seconds_per_message);
    demands[latency_term] = link.latency + std::max(0.0, sent.messages - 1) * gap;
    demands[transfer_term] = sent.bytes * link.seconds_per_byte(sent.bytes / sent.messages);
    return demands;
  }

  Demands within_node(Passage passage, const Round& round, const RoundLoad::Sent& sent) const {
    const bool has_own_link = passage != Passage::mpi && machine_.shared_memory;
    Demands demands = over_link(has_own_link ? *machine_.shared_memory : inner_, sent);
    if (machine_.is_simulated) return demands;
    const double copying = sent.bytes > 0 ? copying_seconds(round) : 0;
    demands[transfer_term] = std::max(demands[transfer_term], copying);
    if (passage == Passage::mpi) return demands;
    Demands shared{};
    shared[hand_over_term] = demands[latency_term];
    if (passage == Passage::pipes) {
      shared[pipe_term] = demands[transfer_term];
    } else {
      // Nothing is copied, but a rank waits for late peers, and the longer the more data they have.
      shared[in_place_term] = copying;
    }
    return shared;
  }

  /// Each byte that a node's ranks send is read from its memory, and as many are written there.
  double copying_seconds(const Round& round) const {
    const double traffic = 2 * bytes_from_a_node(round, layout_.ranks_per_node);
    return traffic * memory_seconds_per_byte(machine_, std::max(traffic, working_set_),
                                             layout_.ranks_per_node * layout_.threads);
  }

  Demands between_nodes(const RoundLoad& load) const {
    const RoundLoad::Sent& sent = load.between_nodes;
    Demands demands = over_link(outer_, sent);
    if (sent.bytes == 0) return demands;
    // The probe gives one rank's rate while every core of its node sends.
    const double per_byte = demands[transfer_term] / sent.bytes / real(machine_.cores_per_node);
    const double own = std::min(sent.bytes, load.link_bytes);
    const double of_node = std::min(load.node_bytes, load.link_bytes);
    demands[transfer_term] = own * per_byte;
    demands[contention_term] = (of_node - own) * per_byte;
    demands[bisection_term] = (load.link_bytes - of_node) * per_byte;
    // The furthest message ends last only if the bulk of the data take less time than its further hops.
    const double hop = network_.hop_latency;
    demands[hop_term] = std::max(load.mean_hops * hop, load.most_hops * hop - load.link_bytes * per_byte);
    return demands;
  }

  /// The share by which an all-to-all takes longer than its bytes need at the rate of a node's link. The
  /// probe saw two nodes. With each doubling of those that a group spans, more messages collide between
  /// switches.
  double congestion(const Pattern& pattern, const RoundLoad& load) const {
    double members = 1;
    double extent = 1;  // In ranks, from the first member to the last.
    for (const RankAxis& axis : pattern.axes) {
      if (axis.reach == 0) continue;
      members *= real(axis.members);
      extent += real(axis.members - 1) * real(axis.stride);
    }
    const double nodes = extent / real(layout_.ranks_per_node);
    const bool has_routes = network_.shape != NetworkShape::unknown && network_.shape != NetworkShape::flat;
    const double between_switches = has_routes ? load.mean_hops / 2 : 1 - usual_nodes_per_switch / nodes;
    return congestion_for_each_doubling * std::max(0.0, std::log2(std::min(members, nodes) / 2)) *
           std::lerp(congestion_within_a_switch, 1.0, std::clamp(between_switches, 0.0, 1.0));
  }

  const Machine& machine_;
  Layout layout_;
  Network network_;
  const Link& inner_;
  const Link& outer_;
  double working_set_;  ///< Of a node.
};

}  // namespace

Demands price_messages(const RegionModel& model, const Machine& machine, const Layout& layout) {
  const std::optional<Link>& inner = machine.within_node ? machine.within_node : machine.between_nodes;
  const std::optional<Link>& outer = machine.between_nodes ? machine.between_nodes : machine.within_node;
  Demands demands{};
  if (!inner || !outer || layout.ranks == 1) return demands;
  const RoundPricer pricer(model, machine, layout, *inner, *outer);
  for (const Pattern& pattern : patterns_of(model, layout.ranks)) {
    for_each_round(pattern, pricer.sampling(), [&](const Round& round) {
      const Demands of_round = pricer.price(pattern, round);
      for (int term = 0; term < term_count; ++term) demands[term] += round.times * of_round[term];
    });
  }
  return demands;
}

}  // namespace roofbeam::models
