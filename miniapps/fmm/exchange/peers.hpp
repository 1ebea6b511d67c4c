#pragma once

// All that partitioning needs of the other ranks. A benchmark stands in for them, to play one rank of many.

#include "common/parallel/sparse_exchange.hpp"
#include "miniapps/fmm/exchange/migration.hpp"
#include "miniapps/fmm/plan/tree/outline.hpp"

namespace roofbeam::fmm {

class Peers {
 public:
  virtual ~Peers() = default;

  virtual Reductions reductions_in(Range team) = 0;
  /// Gives each of the stage's parts its run of the records. Those that arrive take their place.
  virtual void move(const Stage& stage, Set set, const Allotment& allotment, Records& records) = 0;
  /// Returns the answers to these questions, and answers those of other ranks from `tree`.
  virtual ListsByRank<BoxReport> ask(const ListsByRank<BoxQuestion>& questions, const Tree& tree) = 0;
};

/// The ranks of a communicator.
class RealPeers : public Peers {
 public:
  /// The migrations start afresh, and note the points' ways.
  RealPeers(const Communicator& world, std::span<Migration> migrations);

  Reductions reductions_in(Range team) override;
  void move(const Stage& stage, Set set, const Allotment& allotment, Records& records) override;
  ListsByRank<BoxReport> ask(const ListsByRank<BoxQuestion>& questions, const Tree& tree) override;

 private:
  const Communicator& world_;
  std::span<Migration> migrations_;
};

}  // namespace roofbeam::fmm
