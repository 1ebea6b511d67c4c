#pragma once

// Values that belong to nodes, on their way between ranks.

#include <string_view>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/system/array.hpp"

namespace roofbeam::fmm {

/// The nodes that a rank sends, or those that it receives, in the order of the messages.
class Parcels {
 public:
  struct Message {
    int peer;
    int level;
    Range values;
  };

  /// Joins the last message if that has the same peer and level.
  void add(int peer, int level, int node, Index values) {
    if (messages_.empty() || messages_.back().peer != peer || messages_.back().level != level)
      messages_.push_back({peer, level, {size(), size()}});
    nodes_.push_back(node);
    messages_.back().values.end = size() + values;
    bounds_.push_back(size() + values);
  }

  const std::vector<int>& nodes() const { return nodes_; }
  const std::vector<Message>& messages() const { return messages_; }
  Index size() const { return bounds_.back(); }

  /// Calls `copy(node, its place in the buffer)` for each, on all threads if there is enough to share.
  template <class Copy>
  void copy_all(const Region& region, double* buffer, const Copy& copy) const {
    constexpr Index worth_sharing = 20'000;
    region.parallel(size() > worth_sharing ? region.threads() : 1, [&](Worker& worker) {
      const Range mine = worker.share({0, std::ssize(nodes_)});
      for (Index i = mine.begin; i < mine.end; ++i)
        copy(nodes_[i], std::span(buffer + bounds_[i], buffer + bounds_[i + 1]));
      if (worker.index() == 0) worker.count({.bytes = 2 * size() * double_bytes});
    });
  }

 private:
  std::vector<int> nodes_;
  std::vector<Index> bounds_{0};
  std::vector<Message> messages_;
};

struct Route {
  Parcels sent;
  Parcels received;

  bool empty() const { return sent.nodes().empty() && received.nodes().empty(); }
};

/// Carries one route's values at a time. Ranks start their routes in the same order.
class Courier {
 public:
  Courier(const Communicator& world, Profiler& profiler, std::string_view name)
      : world_(world), profiler_(profiler), name_(name) {}

  /// `pack(node, values)` writes a node's values.
  template <class Pack>
  void start(const Route& route, const Pack& pack) {
    if (route.empty()) return;
    const Region whole(profiler_, name_);
    route.sent.copy_all(Region(profiler_, "pack", Activity::pack), outgoing_.hold(route.sent.size()), pack);
    const Region region(profiler_, "post", Activity::post);
    incoming_.hold(route.received.size());
    for (const auto& message : route.received.messages())
      world_.receive(incoming_.part(message.values), message.peer, requests_);
    for (const auto& message : route.sent.messages())
      world_.send(outgoing_.part(message.values), message.peer, requests_);
  }

  /// For the thread that calls MPI, during other work.
  void progress() { requests_.progress(); }

  template <class Unpack>
  void finish(const Route& route, const Unpack& unpack) {
    if (route.empty()) return;
    const Region whole(profiler_, name_);
    {
      const Region region(profiler_, "wait", Activity::wait);
      requests_.wait();
    }
    route.received.copy_all(Region(profiler_, "pack", Activity::pack), incoming_.data(), unpack);
  }

 private:
  const Communicator& world_;
  Profiler& profiler_;
  std::string_view name_;
  Requests requests_;
  Buffer<double> outgoing_;
  Buffer<double> incoming_;
};

}  // namespace roofbeam::fmm
