#pragma once

// The work that the lists will hold, from a team's blocks and the boxes around them. Blocks that are leaves
// are priced as the lists will treat them. In the others, the points are taken to be evenly spread.

#include "miniapps/fmm/plan/costs.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm {

class WorkEstimate {
 public:
  /// For the nodes that `tree.rank` has a part in now. `neighbours` are those of all nodes.
  WorkEstimate(const Tree& tree, const Neighbours& neighbours, const Plan& plan);

  /// With the nodes' present owners, since a pair that two ranks share is summed by both.
  std::vector<double> of_each_node() const;

 private:
  struct Tally {
    std::vector<double> work;
    std::vector<double> sources;  ///< For each target under the node.
  };

  bool is_mutual(const Node& block, const Node& other) const;
  int m2l_sources(int number) const;
  double far_field(int number) const;
  double sources_in_a_box(const Node& block, int level) const;
  double sources_near(int block) const;
  void add_finer(int leaf, const Node& box, int direction, Tally& tally) const;

  const Tree& tree_;
  const Neighbours& neighbours_;
  const Plan& plan_;
  KernelCosts costs_;
  std::vector<double> far_field_;  ///< Zero for other teams' nodes.
  std::vector<int> children_with_sources_;
  std::vector<int> leaf_levels_;
  std::vector<double> in_a_leaf_;  ///< The sources, for each node.
};

}  // namespace roofbeam::fmm
