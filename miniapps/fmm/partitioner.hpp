#pragma once

// Takes a rank from a root that all ranks share to its own part of the tree, with the boxes around it. In
// each stage its team counts its points into a few blocks for each of its parts, deals those by their work,
// and passes the points on. The rank then asks the teams around what they have made of their boxes, and
// forgets what is no longer near. No step holds more than a few thousand boxes, whatever the ranks.

#include "miniapps/fmm/exchange/peers.hpp"
#include "miniapps/fmm/plan/tree/dealer.hpp"

namespace roofbeam::fmm {

class Partitioner {
 public:
  Partitioner(const Plan& plan, Index ranks, Index rank, Profiler& profiler, Operations& operations);

  /// Leaves this rank with its blocks and their records. Collective.
  void partition(const Plan& plan, Tree& tree, std::span<Records> sets, Peers& peers);
  /// Once the blocks have been split into leaves: adds what the others have made of theirs. Collective.
  void learn_outlines(const Plan& plan, EssentialTree& tree, Peers& peers) const;

  /// Lets the next `partition` keep the last one's splitters, where they still share the points out alike.
  void expect_similar_points() { may_keep_ = true; }
  void forget_splitters() { kept_.clear(); }
  /// In how many of its stages the last `partition` did so.
  Index stages_kept() const { return stages_kept_; }

 private:
  struct Kept {
    Splitters splitters;
    Index uses_left = 0;
  };

  Dealer deal(const Plan& plan, const Stage& stage, Kept& kept, Tree& tree, std::span<Records> sets,
              Peers& peers, Neighbours& neighbours);
  /// About these nodes, of the teams that held them before this stage.
  void inquire(int stage, std::span<const int> numbers, const Surroundings& surroundings, Tree& tree,
               Peers& peers) const;

  Stages stages_;
  Index rank_;
  Profiler& profiler_;
  Operations& operations_;
  std::vector<Kept> kept_;  ///< For each stage.
  bool may_keep_ = false;
  Index stages_kept_ = 0;
};

}  // namespace roofbeam::fmm
