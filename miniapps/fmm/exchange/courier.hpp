#pragma once

// Values that belong to nodes, on their way between ranks.

#include <string_view>

#include "common/parallel/exchange.hpp"
#include "miniapps/fmm/backend.hpp"

namespace roofbeam::fmm {

struct HaloRoute {
  PackingList sent;
  PackingList received;

  bool empty() const { return sent.nodes().empty() && received.nodes().empty(); }
};

/// Carries one route's values at a time. Ranks start their routes in the same order.
class Courier {
 public:
  /// `name` is that of its region.
  Courier(const Communicator& world, Profiler& profiler, Operations& operations, Cargo cargo,
          std::string_view name);

  void start(const HaloRoute& route);
  /// For the thread that calls MPI, during other work.
  void progress() { exchange_.progress(); }
  void finish(const HaloRoute& route);
  void carry(const HaloRoute& route);

 private:
  Profiler& profiler_;
  Operations& operations_;
  Cargo cargo_;
  std::string_view name_;
  Exchange exchange_;
  Buffer<double> outgoing_;
  Buffer<double> incoming_;
};

}  // namespace roofbeam::fmm
