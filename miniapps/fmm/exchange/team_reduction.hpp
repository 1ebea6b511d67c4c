#pragma once

// Reductions over a range of ranks, up and down a binomial tree. A communicator for each team would cost MPI
// time and memory in proportion to all ranks.

#include <optional>

#include "common/parallel/exchange.hpp"

namespace roofbeam::fmm {

class TeamReduction {
 public:
  TeamReduction(const Communicator& world, Range team);

  void sum(std::span<Index> values) const;
  void max(std::span<double> values) const;
  /// As `sum`, and returns the sums over the ranks before this one.
  std::vector<Index> sum_and_scan(std::span<Index> values) const;

 private:
  /// Going up, `take(child's values)` follows each child. Going down, a child gets `give(its place)`.
  template <class Value, class Take, class Give>
  void up_and_down(std::span<Value> up, std::span<Value> down, const Take& take, const Give& give) const;
  template <class Value, class Combine>
  void reduce(std::span<Value> values, const Combine& combine) const;

  const Communicator* world_;
  std::optional<Index> parent_;
  std::vector<Index> children_;
};

}  // namespace roofbeam::fmm
