#include "miniapps/fmm/plan/tree/partition.hpp"

#include <algorithm>

#include "miniapps/fmm/plan/tree/work_estimate.hpp"
#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm {
namespace {

struct ListedBlock {
  int node;
  int level_of_cut;  ///< Of the largest box that starts with it.
  double work_before;
};

/// A box's own work goes to its first block, whose rank will own it.
void list_blocks(const Tree& tree, const std::vector<double>& estimate, int number, int level_of_cut,
                 double work_before, double& work, std::vector<ListedBlock>& blocks) {
  const Node& node = tree.nodes[number];
  work += estimate[number];
  if (node.is_leaf()) blocks.push_back({number, level_of_cut, work_before});
  for (int child = node.first_child; child < node.end_of_children(); ++child) {
    const bool is_first = child == node.first_child;
    list_blocks(tree, estimate, child, is_first ? level_of_cut : node.level + 1,
                is_first ? work_before : work, work, blocks);
  }
}

void deal_once(Tree& tree, const std::vector<double>& estimate, int ranks) {
  // A cut between larger boxes leaves a smaller halo, which is worth this much of a share for each level.
  constexpr double cost_of_level = 0.01;
  std::vector<ListedBlock> blocks;
  double total = 0;
  list_blocks(tree, estimate, 0, 0, 0, total, blocks);
  blocks.push_back({no_node, 0, total});
  const double share = total / ranks;
  auto begin = blocks.begin();
  for (int rank = 0; rank < ranks; ++rank) {
    const double ideal = share * (rank + 1);
    const auto fault = [&](const ListedBlock& block) {
      return std::abs(block.work_before - ideal) / share + cost_of_level * block.level_of_cut;
    };
    const auto beyond =
        std::ranges::upper_bound(begin, blocks.end() - 1, ideal + share / 2, {}, &ListedBlock::work_before);
    const auto end =
        rank + 1 == ranks ? blocks.end() - 1 : std::ranges::min_element(begin, beyond + 1, {}, fault);
    for (; begin != end; ++begin)
      tree.nodes[begin->node].first_rank = tree.nodes[begin->node].last_rank = rank;
  }
  for (int number = to_int(tree.nodes.size()) - 1; number >= 0; --number) {
    Node& node = tree.nodes[number];
    node.number_on_owner = number;
    if (node.is_leaf()) continue;
    node.first_rank = tree.nodes[node.first_child].first_rank;
    node.last_rank = tree.nodes[node.end_of_children() - 1].last_rank;
  }
}

}  // namespace

void grow_blocks(const Tree& tree, Index ranks, Index leaf_size, const std::function<void(Index)>& grow) {
  const BlockLimits limits(tree.nodes[0].size(), ranks, leaf_size);
  if (limits.blocks) {
    // The last level may multiply the blocks by eight, so it is looked at before it is grown.
    grow(8 * limits.points);
    Index blocks = 0;
    tree.for_each_leaf(0, [&](int block) { blocks += tree.nodes[block].size() > limits.points ? 8 : 1; });
    if (blocks > *limits.blocks) return;
  }
  grow(limits.points);
}

void deal_blocks(Tree& tree, const Neighbours& neighbours, const Plan& plan, int ranks) {
  const WorkEstimate estimate(tree, neighbours, plan);
  // The estimate depends on the owners, and soon settles.
  for (int round = 0; round < 3; ++round) deal_once(tree, estimate.of_each_node(), ranks);
}

}  // namespace roofbeam::fmm
