#pragma once

#include <optional>

#include "common/parallel/node_memory.hpp"
#include "miniapps/combi/exchange/membership.hpp"

namespace roofbeam::combi {

/// Sums the values of the leaders of one part. Those of a node each sum a share, where the values lie, and
/// only that share goes to other nodes. All calls are collective over the leaders.
class CounterpartSum {
 public:
  CounterpartSum(const Membership& membership, const Target& target, Operations& operations,
                 Profiler& profiler);

  /// Zeroed memory of any size, which starts with the values to sum. Each leader asks once.
  std::span<double> allocate(Index size);
  void sum_first(Index count);

 private:
  /// Another counterpart, whose values this one reaches.
  struct Mate {
    int rank;
    Index place;
    double* values;
  };

  void allocate_in_node(Index size);
  void agree_on_shares();
  Range share_of(Index place, Index count) const;
  void meet(const std::function<Index(Index)>& values_for);
  void sum_in_node(Range values, bool spreads);
  void spread(Range values);
  void sum_by_messages(const Communicator& ranks, Range values);

  const Communicator& leaders_;
  const Communicator& counterparts_;
  const Target& target_;
  Operations& operations_;
  Profiler& profiler_;
  NodeMemory shared_;
  Array private_;
  double* values_ = nullptr;  ///< In one of those two.
  std::vector<Mate> mates_;
  bool any_shares_ = false;
  Index place_ = 0;   ///< Among its mates and itself.
  Index shares_ = 1;  ///< As many on every node.
  std::optional<Communicator> same_share_;
  Exchange meeting_;
  std::vector<double> on_host_;
};

}  // namespace roofbeam::combi
