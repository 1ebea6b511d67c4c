#include "miniapps/fmm/plan/tree/work_estimate.hpp"

#include <algorithm>

namespace roofbeam::fmm {
namespace {

/// Beyond this many levels under a block, no count of points is left for a leaf.
constexpr int most_levels_in_a_block = 21;

/// A block that is split evenly so many times.
struct EvenSplit {
  double boxes = 1;
  double share = 1;                  ///< Of one box.
  std::array<double, 27> touched{};  ///< How many boxes in each direction one of them touches, on average.
};

constexpr auto even_splits = [] {
  std::array<EvenSplit, most_levels_in_a_block + 1> splits{};
  double side = 1;
  for (EvenSplit& split : splits) {
    split.boxes = side * side * side;
    split.share = 1 / split.boxes;
    split.touched.fill(1);
    for (int direction = 0; direction < 27; ++direction) {
      for (int axis = 0; axis < 3; ++axis)
        split.touched[direction] *= step_along(direction, axis) == 0 ? 3 - 2 / side : 1 / side;
    }
    side *= 2;
  }
  return splits;
}();

}  // namespace

WorkEstimate::WorkEstimate(const Tree& tree, const Neighbours& neighbours, const Plan& plan)
    : tree_(tree),
      neighbours_(neighbours),
      plan_(plan),
      costs_(plan),
      far_field_(tree.nodes.size()),
      children_with_sources_(tree.nodes.size()) {
  for (const Node& node : tree.nodes) {
    int& level = leaf_levels_.emplace_back(node.level);
    for (Index room = plan.leaf_size; node.size() > room && !node.coincident; room *= 8) ++level;
    if (!node.is_leaf()) level = std::max(level, node.level + 1);
    if (node.is_leaf() && node.count[source_set] > 0) children_with_sources_[leaf_levels_.size() - 1] = 8;
    in_a_leaf_.push_back(sources_in_a_box(node, level));
    if (node.parent != no_node && node.count[source_set] > 0) ++children_with_sources_[node.parent];
  }
  for (int number = 0; number < std::ssize(far_field_); ++number) {
    if (tree.has_part_in(tree.nodes[number])) far_field_[number] = far_field(number);
  }
}

bool WorkEstimate::is_mutual(const Node& block, const Node& other) const {
  return plan_.mutual && !other.is_shared() && other.owner == block.owner;
}

/// The children of its parent's neighbours, less those that touch it. Blocks count as they will be split.
int WorkEstimate::m2l_sources(int number) const {
  const Node& node = tree_.nodes[number];
  if (node.parent == no_node) return 0;
  int sources = 0;
  for (const int uncle : neighbours_.around(node.parent)) {
    if (uncle != no_node && leaf_levels_[uncle] >= node.level) sources += children_with_sources_[uncle];
  }
  for (const int beside : neighbours_.around(number)) {
    if (beside != no_node && leaf_levels_[beside] >= node.level && in_a_leaf_[beside] > 0) --sources;
  }
  return sources;
}

double WorkEstimate::far_field(int number) const {
  const Node& node = tree_.nodes[number];
  const double targets = real(node.distinct(target_set));
  double work = costs_.box + (targets > 0 ? costs_.m2l * m2l_sources(number) : 0);
  if (!node.is_leaf()) return work;
  work += costs_.point * (real(node.distinct(source_set)) + targets) / 2;
  const Around& around = neighbours_.around(number);
  for (int level = node.level; level < leaf_levels_[number]; ++level) {
    const EvenSplit& split = even_splits[level - node.level];
    double parents = 0;
    for (int direction = 0; direction < 27; ++direction) {
      if (around[direction] != no_node && leaf_levels_[around[direction]] > level)
        parents += split.touched[direction];
    }
    work += std::min(targets, 8 * split.boxes) * (costs_.box + 7 * parents * costs_.m2l);
  }
  return work;
}

/// Of a block's sources, those in one box of this level.
double WorkEstimate::sources_in_a_box(const Node& block, int level) const {
  return std::min(real(block.distinct(source_set)) * even_splits[level - block.level].share,
                  8 * real(std::max(costs_.direct_limit, plan_.leaf_size)));
}

/// For each target, apart from what `add_finer` finds.
double WorkEstimate::sources_near(int block) const {
  const Node& node = tree_.nodes[block];
  const int own_level = leaf_levels_[block];
  const EvenSplit& split = even_splits[own_level - node.level];
  const Around& around = neighbours_.around(block);
  // A leaf's pairs with itself are summed in both directions.
  double sources = plan_.mutual ? real(node.distinct(source_set)) * split.share / 2 : 0;
  for (int direction = 0; direction < 27; ++direction) {
    const int beside = around[direction];
    if (beside == no_node) continue;
    const Node& other = tree_.nodes[beside];
    if (own_level == node.level && !other.is_leaf()) continue;
    // Two leaves meet as boxes of the larger one's size.
    const int level = leaf_levels_[beside];
    if (level == own_level) {
      sources += split.touched[direction] * in_a_leaf_[beside] * (is_mutual(node, other) ? 0.5 : 1);
    } else if (level > own_level) {
      sources += split.touched[direction] * sources_in_a_box(other, own_level);
    } else if (!is_mutual(node, other) && level != other.level) {
      sources +=
          in_a_leaf_[beside] * (level >= node.level ? even_splits[level - node.level].touched[direction]
                                                    : 1 / real(std::ranges::count(around, beside)));
    }
  }
  return sources;
}

/// Both ways, between a leaf and the children of a box that touches it.
void WorkEstimate::add_finer(int leaf, const Node& box, int direction, Tally& tally) const {
  const Node& large = tree_.nodes[leaf];
  for (int child = box.first_child; child < box.end_of_children(); ++child) {
    const Node& part = tree_.nodes[child];
    const bool touches = faces_back(part.octant, direction);
    if (part.is_small(costs_.direct_limit) || (touches && part.is_leaf())) {
      const double share =
          std::min(1.0, 4 * real(std::max(costs_.direct_limit, plan_.leaf_size)) / real(part.size()));
      tally.sources[leaf] += share * real(part.distinct(source_set));
      if (!is_mutual(large, part)) tally.sources[child] += share * real(large.distinct(source_set));
    } else if (touches) {
      add_finer(leaf, part, direction, tally);
    } else {
      tally.work[leaf] += costs_.adaptive * real(large.distinct(target_set));
      tally.work[child] += costs_.adaptive * real(large.distinct(source_set));
    }
  }
}

std::vector<double> WorkEstimate::of_each_node() const {
  Tally tally{far_field_, std::vector<double>(far_field_.size())};
  for (int number = 0; number < std::ssize(far_field_); ++number) {
    const Node& node = tree_.nodes[number];
    if (!node.is_leaf()) continue;
    if (far_field_[number] > 0) tally.sources[number] += sources_near(number);
    for (int direction = 0; leaf_levels_[number] == node.level && direction < 27; ++direction) {
      const int beside = neighbours_.around(number)[direction];
      if (beside == no_node) continue;
      const Node& other = tree_.nodes[beside];
      add_finer(number, other, direction, tally);
      if (other.is_leaf() && other.level == node.level && leaf_levels_[beside] > node.level &&
          !is_mutual(node, other))
        tally.sources[beside] += real(node.distinct(source_set));
    }
  }
  for (int number = 0; number < std::ssize(far_field_); ++number) {
    const Node& node = tree_.nodes[number];
    if (node.parent != no_node) tally.sources[number] += tally.sources[node.parent];
    if (node.is_leaf())
      tally.work[number] += costs_.sum * real(node.distinct(target_set)) * tally.sources[number];
  }
  return std::move(tally.work);
}

}  // namespace roofbeam::fmm
