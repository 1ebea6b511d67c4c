// How a round of messages loads each shape of network.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "common/parallel/box.hpp"
#include "models/network.hpp"

namespace roofbeam::models {
namespace {

/// The largest sum of what belongs to one owner. An owner's values come together.
class LargestSum {
 public:
  void add(Index owner, double value) {
    sum_ = std::exchange(owner_, owner) == owner ? sum_ + value : value;
    largest_ = std::max(largest_, sum_);
  }
  double largest() const { return largest_; }

 private:
  Index owner_ = -1;
  double sum_ = 0;
  double largest_ = 0;
};

/// A message goes along the first axis, then the second and the third, each time the shorter way round.
class TorusLinks {
 public:
  explicit TorusLinks(const Shape& sides) : sides_(sides) {}

  /// Returns the links that it takes.
  Index add(Index from, Index to, double bytes) {
    Index links = 0;
    for (Index axis = 0, stride = 1; axis < 3; stride *= sides_[axis++]) {
      const Index side = sides_[axis];
      const Index here = from / stride % side;
      const Index there = to / stride % side;
      const Index ahead = (there - here + side) % side;
      if (ahead == 0) continue;
      const bool goes_up = 2 * ahead < side || (2 * ahead == side && there > here);
      const Index steps = goes_up ? ahead : side - ahead;
      load_ring(2 * (3 * (from - here * stride) + axis) + (goes_up ? 1 : 0), side, goes_up ? here : there,
                steps, bytes);
      if (axis == 2) along_last_axis_ += bytes * real(steps);
      from += (there - here) * stride;
      links += steps;
    }
    return links;
  }

  /// A few planes of senders load their own planes fully, and the links between planes only in part.
  double busiest(const Round& round, Index sending_nodes) const {
    double most = round.has_all_senders ? 0 : along_last_axis_ / 2 / real(sending_nodes);
    for (const auto& [ring, changes] : rings_) {
      double load = 0;
      for (const double change : changes) most = std::max(most, load += change);
    }
    return most;
  }

 private:
  void load_ring(Index ring, Index side, Index first, Index links, double bytes) {
    std::vector<double>& changes = rings_.try_emplace(ring, side + 1).first->second;
    changes[first] += bytes;
    changes[std::min(side, first + links)] -= bytes;
    if (first + links <= side) return;
    changes[0] += bytes;
    changes[first + links - side] -= bytes;
  }

  Shape sides_;
  std::unordered_map<Index, std::vector<double>> rings_;  ///< Each link's load less that of the one before.
  double along_last_axis_ = 0;
};

/// The bytes through each of some numbered links.
class LinkLoads {
 public:
  void add(Index link, double bytes) { busiest_ = std::max(busiest_, loads_[link] += bytes); }
  double busiest() const { return busiest_; }

 private:
  std::unordered_map<Index, double> loads_;
  double busiest_ = 0;
};

/// One level of a tree. A message takes the uplink that its destination's number picks, as fat trees are
/// usually routed.
class TreeLevel {
 public:
  TreeLevel(Index nodes_below, Index uplinks) : nodes_below_(nodes_below), uplinks_(uplinks) {}

  /// Returns the links that it takes.
  Index add(Index from, Index to, double bytes) {
    const std::array sides{from / nodes_below_, to / nodes_below_};
    if (sides[0] == sides[1]) return 0;
    for (int way = 0; way < 2; ++way) links_.add((2 * sides[way] + way) * uplinks_ + to % uplinks_, bytes);
    return 2;
  }
  double busiest() const { return links_.busiest(); }

 private:
  Index nodes_below_;
  Index uplinks_;
  LinkLoads links_;
};

/// Switches, or groups, that are all joined to each other, under adaptive routing. What the direct links
/// cannot carry takes a detour over two, and the others' detours take as much from this member's links.
class SpreadLoads {
 public:
  explicit SpreadLoads(Index members) : members_(members) {}

  void add(Index from, Index to, double bytes) { sent_[from][to] += bytes; }

  /// Through the links between one pair.
  double busiest() const {
    double most = 0;
    for (const auto& [from, by_peer] : sent_) {
      double sum = 0;
      double squares = 0;
      for (const auto& [to, bytes] : by_peer) {
        sum += bytes;
        squares += bytes * bytes;
      }
      if (sum == 0) continue;
      const double direct_peers = sum * sum / squares;
      most = std::max(most, 2 * sum / (real(members_ - 1) + direct_peers));
    }
    return most;
  }

 private:
  Index members_;
  std::unordered_map<Index, std::unordered_map<Index, double>> sent_;
};

/// The shortest route to another group leads to the switch of that group's number, which has the links there.
class DragonflyLinks {
 public:
  explicit DragonflyLinks(const Network& network)
      : network_(network), in_groups_(network.switches_per_group), among_groups_(network.groups) {}

  /// Returns the links of the shortest route, beyond the nodes' own.
  Index add(Index from, Index to, double bytes) {
    const Index size = network_.switches_per_group;
    const Index first = from / network_.nodes_per_switch;
    const Index last = to / network_.nodes_per_switch;
    const Index here = first / size;
    const Index there = last / size;
    if (here == there) {
      if (network_.is_adaptive && first != last) in_groups_.add(first, last, bytes);
      return add_local(first, last, bytes);
    }
    if (network_.is_adaptive) {
      among_groups_.add(here, there, bytes);
      leaving_.add(first, bytes);
    } else {
      global_.add(here * network_.groups + there, bytes);
    }
    return add_local(first, here * size + there % size, bytes) + 1 +
           add_local(there * size + here % size, last, bytes);
  }

  double busiest_in_a_group() const {
    if (!network_.is_adaptive || network_.switches_per_group == 1) return local_.busiest();
    // What leaves a group takes a local link at both ends, unless its switch has the global one.
    return std::max(in_groups_.busiest(), 2 * leaving_.busiest() / real(network_.switches_per_group));
  }

  double busiest_between_groups() const {
    if (network_.groups == 1) return 0;
    const double of_pair = network_.is_adaptive ? among_groups_.busiest() : global_.busiest();
    return of_pair * real(network_.groups - 1) / real(network_.group_uplinks);
  }

 private:
  Index add_local(Index first, Index last, double bytes) {
    if (first == last) return 0;
    const Index size = network_.switches_per_group;
    if (!network_.is_adaptive) local_.add(first * size + last % size, bytes);
    return 1;
  }

  const Network& network_;
  LinkLoads local_;
  LinkLoads global_;
  LinkLoads leaving_;  ///< By switch.
  SpreadLoads in_groups_;
  SpreadLoads among_groups_;
};

/// The links inside a network of any shape.
class Fabric {
 public:
  explicit Fabric(const Network& network)
      : network_(network),
        torus_(network.sides),
        switches_(network.nodes_per_switch, network.uplinks),
        groups_(network.nodes_per_group(), network.group_uplinks),
        dragonfly_(network) {}

  /// Returns its hops beyond those between the first two nodes.
  Index add(Index from, Index to, double bytes) {
    if (network_.shape == NetworkShape::torus) return torus_.add(from, to, bytes) - 1;
    if (network_.shape == NetworkShape::dragonfly) return dragonfly_.add(from, to, bytes);
    if (network_.shape != NetworkShape::tree) return 0;
    return switches_.add(from, to, bytes) + (network_.has_groups() ? groups_.add(from, to, bytes) : 0);
  }

  double busiest(const Round& round, Index sending_nodes, Index ranks_per_node) const {
    if (network_.shape == NetworkShape::torus) return torus_.busiest(round, sending_nodes);
    // A sample that covers a part of a group stands for all of it.
    const double listed_part =
        round.has_all_senders
            ? 1
            : std::min(1.0, real(most_telling_ranks) / real(network_.nodes_per_group() * ranks_per_node));
    return std::max({switches_.busiest(), groups_.busiest() / listed_part, dragonfly_.busiest_in_a_group(),
                     dragonfly_.busiest_between_groups() / listed_part});
  }

 private:
  const Network& network_;
  TorusLinks torus_;
  TreeLevel switches_;
  TreeLevel groups_;
  DragonflyLinks dragonfly_;
};

/// Neighbouring ranks mostly send to the same few nodes, and the sum of their messages is routed once.
template <class Route>
class FlowMerger {
 public:
  explicit FlowMerger(Route route) : route_(route) {}

  void add(Index from, Index to, double bytes) {
    Flow& flow = recent_[static_cast<std::size_t>(to) % recent_.size()];
    if (flow.from != from || flow.to != to) pass_on(std::exchange(flow, {from, to}));
    flow.bytes += bytes;
  }
  void finish() {
    for (const Flow& flow : recent_) pass_on(flow);
  }

 private:
  struct Flow {
    Index from = -1;
    Index to = -1;
    double bytes = 0;
  };

  void pass_on(const Flow& flow) {
    if (flow.from >= 0) route_(flow.from, flow.to, flow.bytes);
  }

  Route route_;
  std::array<Flow, 251> recent_;  ///< A prime, so that no usual stride makes them collide.
};

}  // namespace

RoundLoad route(const Round& round, const Network& network, Index ranks_per_node) {
  std::array<LargestSum, 2> messages;  // Within a node, and between nodes.
  std::array<LargestSum, 2> bytes;
  LargestSum from_node;
  Fabric fabric(network);
  RoundLoad load;
  double routed_bytes = 0;
  Index sending_nodes = 0;
  Index last_node = -1;
  FlowMerger flows([&](Index from, Index to, double of_flow) {
    const Index hops = round.is_reversed ? fabric.add(to, from, of_flow) : fabric.add(from, to, of_flow);
    load.most_hops = std::max(load.most_hops, real(hops));
    load.mean_hops += real(hops) * of_flow;
    routed_bytes += of_flow;
  });
  for (const Message& message : round.messages) {
    const Index from = message.from / ranks_per_node;
    const Index to = message.to / ranks_per_node;
    messages.at(from == to ? 0 : 1).add(message.from, message.count);
    bytes.at(from == to ? 0 : 1).add(message.from, message.bytes);
    if (from == to) continue;
    if (std::exchange(last_node, from) != from) ++sending_nodes;
    from_node.add(from, message.bytes);
    flows.add(from, to, message.bytes);
  }
  flows.finish();
  load.within_node = {messages[0].largest(), bytes[0].largest()};
  load.between_nodes = {messages[1].largest(), bytes[1].largest()};
  if (routed_bytes == 0) return load;
  load.mean_hops /= routed_bytes;
  load.node_bytes = from_node.largest();
  load.link_bytes = fabric.busiest(round, sending_nodes, ranks_per_node);
  // A node of a torus has six links of its own.
  if (network.shape != NetworkShape::torus) load.link_bytes = std::max(load.link_bytes, load.node_bytes);
  return load;
}

}  // namespace roofbeam::models
