#pragma once

// Deals a team's blocks to the parts that it splits into, along the curve, and sets the owners of its boxes.
// All of the team's ranks hold the same tree, and come to the same result.

#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree/hilbert.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"
#include "miniapps/fmm/plan/tree/records.hpp"
#include "miniapps/fmm/plan/tree/stages.hpp"

namespace roofbeam::fmm {

/// Where a team's points were cut, and how many each part got.
struct Splitters {
  std::vector<Path> firsts;  ///< The boxes that start the parts after the first, up to the last with blocks.
  std::vector<std::array<Index, 2>> counts;
};

class Dealer {
 public:
  Dealer(Tree& tree, const Stage& stage);

  /// Estimates the blocks' work, and returns those that are too large for a fair cut. They may then be split.
  /// `neighbours` are those of all nodes.
  std::vector<Path> weigh(const Neighbours& neighbours, const Plan& plan);
  /// In proportion to the parts' ranks. A block that has been split shares its work out by its points.
  void deal_by_work();
  /// Unless a part would then get clearly more or fewer points than it got. Returns whether it has dealt.
  bool deal_as_before(const Splitters& before);

  Splitters splitters() const;
  Allotment allot(Set set, Index records) const;

 private:
  struct Block {
    int node;
    int largest;  ///< The largest box that starts with it.
  };
  struct DealtBox {
    int node;
    Range blocks;
  };

  void list_blocks();
  void list(int number, int largest, HilbertCurve curve);
  /// Returns the blocks within which a better cut could lie.
  std::vector<int> cut();
  std::vector<std::array<Index, 2>> counts() const;
  void set_owners();

  Tree& tree_;
  const Stage& stage_;
  std::vector<double> work_;  ///< Of each node.
  std::vector<Block> blocks_;
  std::vector<DealtBox> boxes_;  ///< Those that the team has to itself.
  std::vector<int> shared_;      ///< Those that it owns and shares. They stay with its first rank.
  std::vector<Index> starts_;    ///< Each part's first block, and then the end.
};

}  // namespace roofbeam::fmm
