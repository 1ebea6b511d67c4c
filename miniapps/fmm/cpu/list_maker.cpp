#include "miniapps/fmm/cpu/list_maker.hpp"

#include <algorithm>

namespace roofbeam::fmm::cpu {
namespace {

/// A few sources, each once, although a large leaf lies in several directions.
class DistinctSources {
 public:
  bool insert(int node, int image) {
    const Index key = Index{node} * 27 + image;
    if (std::find(keys_.begin(), keys_.begin() + count_, key) != keys_.begin() + count_) return false;
    keys_[count_++] = key;
    return true;
  }

 private:
  std::array<Index, 54> keys_;
  int count_ = 0;
};

class ListBuilder {
 public:
  ListBuilder(const Tree& tree, const Neighbours& neighbours, bool mutual, Index direct_limit, Lists& lists)
      : tree_(tree), neighbours_(neighbours), mutual_(mutual), direct_limit_(direct_limit), lists_(lists) {}

  void add_for(int number) {
    const Node& node = tree_.nodes[number];
    if (node.count[target_set] == 0) return;
    if (!is_small(node)) {
      for_each_distant_leaf(number, [&](const Source& source) { lists_.p2l.add(source); });
      lists_.p2l.close(number);
    }
    if (!node.is_leaf()) return;
    add_touching(number);
    const auto add_larger = [&](const Source& source) {
      if (!is_mutual(source.node)) lists_.p2p.add(source);
    };
    for (int box = number; box != no_node && is_small(tree_.nodes[box]); box = tree_.nodes[box].parent)
      for_each_distant_leaf(box, add_larger);
    lists_.p2p.close(number);
    lists_.m2p.close(number);
  }

 private:
  bool is_small(const Node& node) const { return node.is_small(direct_limit_); }
  bool is_mutual(int source) const { return mutual_ && tree_.owns(tree_.nodes[source]); }
  bool is_source(int number) const { return number != no_node && tree_.nodes[number].count[source_set] > 0; }

  /// A mutual pair is in the list of the larger leaf, or of the one that has the other in an upper direction.
  void add_touching(int number) {
    const Node& leaf = tree_.nodes[number];
    if (is_source(number)) lists_.p2p.add({number});
    DistinctSources larger;
    for (int direction = 0; direction < 27; ++direction) {
      const int beside = neighbours_.around(number)[direction];
      if (direction == no_direction || !is_source(beside)) continue;
      const Node& other = tree_.nodes[beside];
      const Source source{beside, static_cast<std::uint8_t>(leaf.image_towards(direction)),
                          is_mutual(beside)};
      if (!other.is_leaf()) {
        add_finer(other, direction, source.image);
      } else if (other.level < leaf.level ? !source.mutual && larger.insert(beside, source.image)
                                          : !source.mutual || direction > no_direction) {
        lists_.p2p.add(source);
      }
    }
  }

  /// What lies under a box that touches the leaf.
  void add_finer(const Node& box, int direction, std::uint8_t image) {
    for (int child = box.first_child; child < box.end_of_children(); ++child) {
      const Node& part = tree_.nodes[child];
      if (!is_source(child)) continue;
      const bool touches = faces_back(part.octant, direction);
      if (is_small(part) || (touches && part.is_leaf())) {
        add_whole(child, image);
      } else if (touches) {
        add_finer(part, direction, image);
      } else {
        lists_.m2p.add({child, image});
      }
    }
  }

  void add_whole(int number, std::uint8_t image) {
    if (is_mutual(number)) {
      tree_.for_each_leaf(number, [&](int leaf) { lists_.p2p.add({leaf, image, true}); });
    } else {
      lists_.p2p.add({number, image});
    }
  }

  /// The leaves that touch a node's parent, and not the node.
  template <class Visit>
  void for_each_distant_leaf(int number, const Visit& visit) const {
    const Node& node = tree_.nodes[number];
    if (node.parent == no_node) return;
    const Around& of_parent = neighbours_.around(node.parent);
    const auto is_leaf = [&](int beside) { return is_source(beside) && tree_.nodes[beside].is_leaf(); };
    if (std::ranges::none_of(of_parent, is_leaf)) return;
    DistinctSources seen;
    for (int direction = 0; direction < 27; ++direction) {
      const int beside = neighbours_.around(number)[direction];
      if (beside != no_node && tree_.nodes[beside].level < node.level)
        seen.insert(beside, node.image_towards(direction));
    }
    for (int direction = 0; direction < 27; ++direction) {
      if (!is_leaf(of_parent[direction])) continue;
      const int image = tree_.nodes[node.parent].image_towards(direction);
      if (seen.insert(of_parent[direction], image))
        visit({of_parent[direction], static_cast<std::uint8_t>(image)});
    }
  }

  const Tree& tree_;
  const Neighbours& neighbours_;
  bool mutual_;
  Index direct_limit_;
  Lists& lists_;
};

constexpr std::array all_kinds{&Lists::p2p, &Lists::m2p, &Lists::p2l};

void collect_owned(const Tree& tree, int number, std::vector<int>& owned) {
  const Node& node = tree.nodes[number];
  if (!tree.has_part_in(node)) return;
  if (tree.owns(node)) owned.push_back(number);
  for (int child = node.first_child; child < node.end_of_children(); ++child)
    collect_owned(tree, child, owned);
}

}  // namespace

void ListMaker::make(const Region& region, EssentialTree& tree, bool mutual, Index direct_limit) {
  Lists& all = tree.lists;
  std::vector<int> owned;
  collect_owned(tree, 0, owned);
  all.leaves.clear();
  std::ranges::copy_if(owned, std::back_inserter(all.leaves),
                       [&](int number) { return tree.nodes[number].is_leaf(); });
  by_thread_.resize(region.threads());
  region.parallel([&](Worker& worker) {
    ListBuilder builder(tree, tree.neighbours, mutual, direct_limit, by_thread_[worker.index()].lists);
    const Range mine = worker.share({0, std::ssize(owned)});
    for (Index i = mine.begin; i < mine.end; ++i) builder.add_for(owned[i]);
    worker.count({.bytes = mine.size() * Index{sizeof(Node) + 2 * sizeof(Around)}});
  });
  for (const auto kind : all_kinds) {
    (all.*kind).clear();
    for (OfThread& part : by_thread_) {
      (all.*kind).append(part.lists.*kind);
      (part.lists.*kind).clear();
    }
  }
}

}  // namespace roofbeam::fmm::cpu
