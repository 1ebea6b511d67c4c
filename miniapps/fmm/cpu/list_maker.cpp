#include "miniapps/fmm/cpu/list_maker.hpp"

#include <algorithm>
#include <limits>

#include "miniapps/fmm/cpu/teams.hpp"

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

/// A box alone, or with all that lies under it.
struct Branch {
  int node;
  bool is_whole;
};

/// Cuts this rank's part of the tree into branches of at most so many points, in Morton order.
void cut_into_branches(const Tree& tree, int number, Index most, std::vector<Branch>& branches) {
  const Node& node = tree.nodes[number];
  if (!tree.has_part_in(node)) return;
  const bool is_whole = node.is_leaf() || (!node.is_shared() && node.size() <= most);
  branches.push_back({number, is_whole});
  for (int child = node.first_child; !is_whole && child < node.end_of_children(); ++child)
    cut_into_branches(tree, child, most, branches);
}

/// This rank's part of the tree, in about so many runs of branches with equal numbers of points.
struct BranchRuns {
  std::vector<Branch> branches;
  std::vector<Index> bounds{0};

  BranchRuns(const Tree& tree, Index runs) {
    const auto points_in = [&](const Branch& each) {
      return each.is_whole ? tree.nodes[each.node].size() : 0;
    };
    cut_into_branches(tree, 0, std::numeric_limits<Index>::max(), branches);
    Index points = 0;
    for (const Branch& branch : std::exchange(branches, {})) points += points_in(branch);
    const Index most = points / runs + 1;
    cut_into_branches(tree, 0, most, branches);
    for (Index i = 0, in_run = 0; i < std::ssize(branches); in_run += points_in(branches[i++])) {
      if (in_run < most) continue;
      bounds.push_back(i);
      in_run = 0;
    }
    bounds.push_back(std::ssize(branches));
  }
};

class ListBuilder {
 public:
  ListBuilder(const Tree& tree, const Neighbours& neighbours, bool mutual, Index direct_limit, Lists& lists)
      : tree_(tree), neighbours_(neighbours), mutual_(mutual), direct_limit_(direct_limit), lists_(lists) {}

  /// Returns how many boxes this rank owns there.
  Index add_for(const Branch& branch) {
    const Node& node = tree_.nodes[branch.node];
    Index owned = tree_.owns(node) ? 1 : 0;
    if (owned > 0) add_for_box(branch.node);
    for (int child = node.first_child; branch.is_whole && child < node.end_of_children(); ++child)
      owned += add_for({child, true});
    return owned;
  }

 private:
  void add_for_box(int number) {
    const Node& node = tree_.nodes[number];
    if (node.is_leaf()) lists_.leaves.push_back(number);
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

}  // namespace

void ListMaker::make(const Region& region, EssentialTree& tree, bool mutual, Index direct_limit) {
  const int team = team_for_lists(std::ssize(tree.nodes), region.threads());
  const BranchRuns runs(tree, team == 1 ? 1 : 4 * team);
  parts_.resize(runs.bounds.size() - 1);
  in_tasks(region, Tasks(std::ssize(parts_), HUGE_VAL, team, 1), [&](Range task, Worker& worker) {
    // On the stack, since neighbouring parts share cache lines.
    Lists& kept = parts_.size() == 1 ? tree.lists : parts_[task.begin].lists;
    Lists lists = std::move(kept);
    for (const auto kind : all_kinds) (lists.*kind).clear();
    lists.leaves.clear();
    ListBuilder builder(tree, tree.neighbours, mutual, direct_limit, lists);
    Index boxes = 0;
    for (Index i = runs.bounds[task.begin]; i < runs.bounds[task.end]; ++i)
      boxes += builder.add_for(runs.branches[i]);
    kept = std::move(lists);
    worker.count({.bytes = boxes * Index{sizeof(Node) + 2 * sizeof(Around)}});
  });
  if (parts_.size() > 1) join(region, team, tree.lists);
}

void ListMaker::join(const Region& region, int team, Lists& all) {
  decltype(Part::places) ends{};
  Index leaves = 0;
  for (Part& part : parts_) {
    part.places = ends;
    part.first_leaf = std::exchange(leaves, leaves + std::ssize(part.lists.leaves));
    for (std::size_t kind = 0; kind < all_kinds.size(); ++kind) {
      const SourceLists& lists = part.lists.*all_kinds[kind];
      ends[kind] = {ends[kind][0] + lists.size(), ends[kind][1] + std::ssize(lists.all_sources())};
    }
  }
  all.leaves.resize(leaves);
  for (std::size_t kind = 0; kind < all_kinds.size(); ++kind)
    (all.*all_kinds[kind]).resize(ends[kind][0], ends[kind][1]);
  in_shares(region, team, std::ssize(parts_), [&](Range mine, Worker& /*worker*/) {
    for (const Part& part : std::span(parts_).subspan(mine.begin, mine.size())) {
      std::ranges::copy(part.lists.leaves, all.leaves.begin() + part.first_leaf);
      for (std::size_t kind = 0; kind < all_kinds.size(); ++kind)
        (all.*all_kinds[kind]).place(part.lists.*all_kinds[kind], part.places[kind][0], part.places[kind][1]);
    }
  });
}

}  // namespace roofbeam::fmm::cpu
