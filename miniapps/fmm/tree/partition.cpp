#include "miniapps/fmm/tree/partition.hpp"

#include <algorithm>

namespace roofbeam::fmm {
namespace {

double real(Index value) { return static_cast<double>(value); }

class WorkEstimate {
 public:
  WorkEstimate(const Tree& tree, const Neighbours& neighbours, const Settings& settings)
      : tree_(tree), neighbours_(neighbours), leaf_size_(real(settings.leaf_size)), costs_(settings.modelled()) {}

  /// M2L into a node of the global tree.
  double of_box(const Node& node) const {
    double pairs = 0;
    if (node.count[target_set] > 0) neighbours_.for_each_well_separated(tree_, node, [&](int, int) { ++pairs; });
    return costs_.box + pairs * costs_.m2l;
  }

  /// All else in a block, taking its points and its neighbours' to be evenly spread.
  double within(int block) const {
    const Node& node = tree_.nodes[block];
    const double targets = real(node.distinct(target_set));
    const double sources = real(node.distinct(source_set));
    double work = costs_.point * (sources + targets) / 2;
    double side = 1;  // In leaves.
    while (std::max(sources, targets) > leaf_size_ * side * side * side) {
      side *= 2;
      const double boxes = std::min(targets, side * side * side);
      const double beside = reach(block, side / 2, [](const Node&) { return 1.0; });
      work += boxes * (costs_.box + costs_.m2l * 7 * beside);
    }
    // A larger leaf is summed whole.
    const auto in_leaf = [&](const Node& other) {
      const double all = real(other.distinct(source_set));
      return other.level < node.level ? all / 2 / (side * side * side) : all / (side * side * side);
    };
    return work + costs_.pair * targets * reach(block, side, in_leaf);
  }

 private:
  /// With the block cut into side³ boxes: the mean over them of a sum over the boxes that each touches.
  template <class Value>
  double reach(int block, double side, const Value& value) const {
    double sum = 0;
    for (int direction = 0; direction < 27; ++direction) {
      const int beside = neighbours_.around(block)[direction];
      if (beside == no_node) continue;
      double share = 1;
      for (int axis = 0; axis < 3; ++axis) share *= step_along(direction, axis) == 0 ? 3 - 2 / side : 1 / side;
      sum += share * value(tree_.nodes[beside]);
    }
    return sum;
  }

  const Tree& tree_;
  const Neighbours& neighbours_;
  double leaf_size_;
  models::FmmCosts costs_;
};

struct Block {
  int node;
  int level_of_cut;  ///< Of the largest box that starts with it.
  double work_before;
};

/// A box's own work goes to its first block, whose rank will own it.
void list_blocks(const Tree& tree, const WorkEstimate& estimate, int number, int level_of_cut, double work_before,
                 double& work, std::vector<Block>& blocks) {
  const Node& node = tree.nodes[number];
  work += estimate.of_box(node);
  if (node.is_leaf()) {
    blocks.push_back({number, level_of_cut, work_before});
    work += estimate.within(number);
  }
  for (int child = node.first_child; child < node.end_of_children(); ++child) {
    const bool is_first = child == node.first_child;
    list_blocks(tree, estimate, child, is_first ? level_of_cut : node.level + 1, is_first ? work_before : work, work, blocks);
  }
}

}  // namespace

Index block_limit(Index points, Index ranks, Index leaf_size) {
  const Index blocks_for_each = std::clamp<Index>(4096 / ranks, 16, 128);
  return std::max(leaf_size, points / (ranks * blocks_for_each));
}

void deal_blocks(Tree& tree, const Neighbours& neighbours, const Settings& settings, int ranks) {
  // A cut between larger boxes leaves a smaller halo, which is worth this much of a share for each level.
  constexpr double cost_of_level = 0.01;
  std::vector<Block> blocks;
  double total = 0;
  list_blocks(tree, WorkEstimate(tree, neighbours, settings), 0, 0, 0, total, blocks);
  blocks.push_back({no_node, 0, total});
  const double share = total / ranks;
  auto begin = blocks.begin();
  for (int rank = 0; rank < ranks; ++rank) {
    const double ideal = share * (rank + 1);
    const auto fault = [&](const Block& block) { return std::abs(block.work_before - ideal) / share + cost_of_level * block.level_of_cut; };
    const auto beyond = std::ranges::upper_bound(begin, blocks.end() - 1, ideal + share / 2, {}, &Block::work_before);
    const auto end = rank + 1 == ranks ? blocks.end() - 1 : std::ranges::min_element(begin, beyond + 1, {}, fault);
    for (; begin != end; ++begin) tree.nodes[begin->node].first_rank = tree.nodes[begin->node].last_rank = rank;
  }
  for (int number = to_int(tree.nodes.size()) - 1; number >= 0; --number) {
    Node& node = tree.nodes[number];
    node.number_on_owner = number;
    if (node.is_leaf()) continue;
    node.first_rank = tree.nodes[node.first_child].first_rank;
    node.last_rank = tree.nodes[node.end_of_children() - 1].last_rank;
  }
}

}  // namespace roofbeam::fmm
