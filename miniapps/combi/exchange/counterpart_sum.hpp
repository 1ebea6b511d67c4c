#pragma once

#include <optional>

#include "common/parallel/node_memory.hpp"
#include "miniapps/combi/exchange/box_exchange.hpp"

namespace roofbeam::combi {

/// Sums the values of the leaders of one part. Those of a node each sum a share, where the values lie, and
/// only that share goes to other nodes. All calls are collective.
class CounterpartSum {
 public:
  CounterpartSum(const Communicator& counterparts, const Target& target, Operations& operations,
                 Profiler& profiler);

  /// Zeroed memory of any size, which starts with the values to sum. Each rank asks once.
  std::span<double> allocate(Index size);
  void sum_first(Index count);

 private:
  Range share_of(Index place, Index count) const;
  void meet(const std::function<Index(Index)>& values_for);
  void sum_in_node(Range values, bool spreads);
  void spread(Range values);
  void sum_by_messages(const Communicator& ranks, Range values);

  const Communicator& counterparts_;
  const Target& target_;
  Operations& operations_;
  Profiler& profiler_;
  NodeMemory memory_;
  bool any_shares_ = false;
  Index place_ = 0;   ///< Among the sharers.
  Index shares_ = 1;  ///< As many on every node.
  std::optional<Communicator> same_share_;
  Exchange meeting_;
  std::vector<double> on_host_;
};

}  // namespace roofbeam::combi
