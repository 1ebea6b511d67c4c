#include "miniapps/fmm/cpu/list_maker.hpp"

#include <algorithm>
#include <limits>

#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/plan/tree/list_rules.hpp"

namespace roofbeam::fmm::cpu {
namespace {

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

/// Returns how many boxes this rank owns there.
Index add_lists_of(const Branch& branch, const Tree& tree, const ListRules& rules, Lists& lists) {
  const Node& node = tree.nodes[branch.node];
  Index owned = tree.owns(node) ? 1 : 0;
  if (owned > 0) {
    if (node.is_leaf()) lists.leaves.push_back(branch.node);
    rules.list_sources_of(branch.node,
                          [&](ListKind kind, const Source& source) { (lists.*all_lists[kind]).add(source); });
    for (const auto kind : all_lists) (lists.*kind).close(branch.node);
  }
  for (int child = node.first_child; branch.is_whole && child < node.end_of_children(); ++child)
    owned += add_lists_of({child, true}, tree, rules, lists);
  return owned;
}

}  // namespace

void ListMaker::make(const Region& region, EssentialTree& tree, bool mutual, Index direct_limit) {
  const int team = team_for_lists(std::ssize(tree.nodes), region.threads());
  const BranchRuns runs(tree, team == 1 ? 1 : 4 * team);
  parts_.resize(runs.bounds.size() - 1);
  in_tasks(region, Tasks(std::ssize(parts_), HUGE_VAL, team, 1), [&](Range task, Worker& worker) {
    // On the stack, since neighbouring parts share cache lines.
    Lists& kept = parts_.size() == 1 ? tree.lists : parts_[task.begin].lists;
    Lists lists = std::move(kept);
    for (const auto kind : all_lists) (lists.*kind).clear();
    lists.leaves.clear();
    const ListRules rules(tree.neighbours.view(tree), tree.rank, mutual, direct_limit);
    Index boxes = 0;
    for (Index i = runs.bounds[task.begin]; i < runs.bounds[task.end]; ++i)
      boxes += add_lists_of(runs.branches[i], tree, rules, lists);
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
    for (std::size_t kind = 0; kind < all_lists.size(); ++kind) {
      const SourceLists& lists = part.lists.*all_lists[kind];
      ends[kind] = {ends[kind][0] + lists.size(), ends[kind][1] + std::ssize(lists.all_sources())};
    }
  }
  all.leaves.resize(leaves);
  for (std::size_t kind = 0; kind < all_lists.size(); ++kind)
    (all.*all_lists[kind]).resize(ends[kind][0], ends[kind][1]);
  in_shares(region, team, std::ssize(parts_), [&](Range mine, Worker& /*worker*/) {
    for (const Part& part : std::span(parts_).subspan(mine.begin, mine.size())) {
      std::ranges::copy(part.lists.leaves, all.leaves.begin() + part.first_leaf);
      for (std::size_t kind = 0; kind < all_lists.size(); ++kind)
        (all.*all_lists[kind]).place(part.lists.*all_lists[kind], part.places[kind][0], part.places[kind][1]);
    }
  });
}

}  // namespace roofbeam::fmm::cpu
