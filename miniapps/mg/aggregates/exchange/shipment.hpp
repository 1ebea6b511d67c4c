#pragma once

#include "common/parallel/exchange.hpp"
#include "miniapps/mg/aggregates/backend.hpp"

namespace roofbeam::mg::aggregates {

/// What all parts of a rank's solver work with.
struct Workplace {
  Yield run(std::string_view region, const LevelTask& task, Activity activity = Activity::compute) const {
    return operations.run(Region(profiler, region, activity), task);
  }
  void reduce(const Communicator& ranks, std::span<double> values,
              Reduction reduction = Reduction::sum) const {
    if (ranks.size() == 1) return;
    const Region region(profiler, "reduce", Activity::wait);
    ranks.all_reduce(values, reduction);
  }
  const MemorySpace& memory() const { return operations.memory(); }

  const Plan& plan;
  const Communicator& world;
  Profiler& profiler;
  Operations& operations;
};

/// A copy in the back end's memory.
template <class Value>
Buffer<Value> uploaded(std::span<const Value> values, const MemorySpace& memory) {
  Buffer<Value> copy(memory);
  memory.copy(values.data(), copy.hold(std::ssize(values)), static_cast<Index>(values.size_bytes()));
  return copy;
}

/// One side of an exchange: a run of values for each rank, and where in an array those values lie.
template <class Value>
class Shipment {
 public:
  /// They lie one after another, and need no packing.
  Shipment(std::vector<RankRun> runs, const MemorySpace& memory)
      : runs_(std::move(runs)), places_(memory), packed_(memory) {}
  Shipment(std::vector<RankRun> runs, std::span<const NodeIndex> places, const MemorySpace& memory)
      : runs_(std::move(runs)), places_(uploaded(places, memory)), packed_(memory) {
    if (!places.empty()) packed_.hold(std::ssize(places));
  }

  Index values() const { return runs_.empty() ? 0 : runs_.back().nodes.end; }
  /// Adds what goes to other ranks than this one.
  void count(int rank, Index& messages, Index& values) const {
    for (const RankRun& run : runs_) {
      if (run.rank == rank || run.nodes.empty()) continue;
      ++messages;
      values += run.nodes.size();
    }
  }

  /// Sends these values of `from`, and receives the other shipment's into `to`.
  void exchange_for(const Shipment& incoming, const Value* from, Value* to, const Workplace& place,
                    Exchange& exchange) const {
    if (values() + incoming.values() == 0) return;
    const Region region(place.profiler, "exchange");
    if (is_packed()) place.run("pack", task::Pack<Value>{places(), from, packed_.data()}, Activity::pack);
    const Value* const sent = is_packed() ? packed_.data() : from;
    Value* const received = incoming.is_packed() ? incoming.packed_.data() : to;
    exchange.clear();
    for (const auto& [rank, nodes] : runs_) exchange.send(std::span(sent + nodes.begin, nodes.size()), rank);
    for (const auto& [rank, nodes] : incoming.runs_)
      exchange.receive(std::span(received + nodes.begin, nodes.size()), rank);
    exchange.run(place.profiler);
    if (incoming.is_packed())
      place.run("unpack", task::Unpack<Value>{incoming.places(), received, to}, Activity::pack);
  }

 private:
  bool is_packed() const { return packed_.data() != nullptr; }
  std::span<const NodeIndex> places() const { return places_.part({0, values()}); }

  std::vector<RankRun> runs_;
  Buffer<NodeIndex> places_;
  Buffer<Value> packed_;
};

/// The values of a list's nodes, which lie at `place_of(node)`.
template <class Value, class PlaceOf>
Shipment<Value> shipment_of(std::span<const RankNode> list, const MemorySpace& memory,
                            const PlaceOf& place_of) {
  std::vector<NodeIndex> places(list.size());
  std::ranges::transform(list, places.begin(), place_of, &RankNode::node);
  return {runs_of(list), places, memory};
}

/// What a rank sends and receives to fill its ghosts, or to hand its nodes to their holder.
template <class Value>
struct ShipmentPair {
  Shipment<Value> out;
  Shipment<Value> in;
};

}  // namespace roofbeam::mg::aggregates
