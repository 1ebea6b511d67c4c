#include "miniapps/fmm/plan/tree/dealer.hpp"

#include <algorithm>
#include <numeric>

#include "miniapps/fmm/plan/tree/work_estimate.hpp"

namespace roofbeam::fmm {

Dealer::Dealer(Tree& tree, const Stage& stage) : tree_(tree), stage_(stage), starts_(stage.parts.size() + 1) {
  list_blocks();
}

void Dealer::list_blocks() {
  blocks_.clear();
  boxes_.clear();
  shared_.clear();
  list(0, 0, {});
  starts_.back() = std::ssize(blocks_);
}

void Dealer::list(int number, int largest, HilbertCurve curve) {
  const Node& node = tree_.nodes[number];
  if (!tree_.has_part_in(node)) return;
  const std::size_t place = boxes_.size();
  if (!node.is_shared()) {
    boxes_.push_back({number, {std::ssize(blocks_), 0}});
  } else if (tree_.owns(node)) {
    shared_.push_back(number);
  }
  if (node.is_leaf()) blocks_.push_back({number, largest});
  for (unsigned along = 0; along < 8 && !node.is_leaf(); ++along) {
    const int child = node.child(curve.octant_at(along));
    if (child == no_node) continue;
    list(child, largest == no_node ? child : std::exchange(largest, no_node), curve.in_child(along));
  }
  if (!node.is_shared()) boxes_[place].blocks.end = std::ssize(blocks_);
}

std::vector<int> Dealer::cut() {
  // A cut between larger boxes leaves a smaller halo, which is worth this much of a share for each level.
  const double cost_of_level = stage_.is_last ? 0.01 : 0.003;
  // A box's own work goes with its first block.
  std::vector<double> before(blocks_.size() + 1);
  for (const int number : shared_) before[0] += work_[number];
  for (const DealtBox& box : boxes_) before[box.blocks.begin + 1] += work_[box.node];
  std::partial_sum(before.begin(), before.end(), before.begin());
  const double share = before.back() / real(std::ssize(stage_.parts));
  std::vector<int> coarse;
  for (std::size_t part = 1; part < stage_.parts.size(); ++part) {
    const double ideal =
        before.back() * real(stage_.parts[part].begin - stage_.team.begin) / real(stage_.team.size());
    const auto fault = [&](Index block) {
      const int level = block < std::ssize(blocks_) ? tree_.nodes[blocks_[block].largest].level : 0;
      return std::abs(before[block] - ideal) + share * cost_of_level * level;
    };
    Index best = starts_[part - 1];
    double least = fault(best);
    for (Index block = best; block < std::ssize(blocks_) && before[block] <= ideal + least; ++block) {
      if (const double its = fault(block + 1); its < least) std::tie(best, least) = std::pair(block + 1, its);
    }
    starts_[part] = best;
    const Index across = std::ranges::upper_bound(before, ideal) - before.begin() - 1;
    if (across < 0 || across >= std::ssize(blocks_)) continue;
    const int block = blocks_[across].node;
    if (least > share * cost_of_level * (tree_.nodes[block].level + 1)) coarse.push_back(block);
  }
  return coarse;
}

void Dealer::set_owners() {
  for (const auto& [number, blocks] : boxes_) {
    const auto part_of = [&](Index block) {
      return std::ranges::upper_bound(starts_, block) - starts_.begin() - 1;
    };
    Index part = part_of(blocks.begin);
    Node& node = tree_.nodes[number];
    node.shared = blocks.end > starts_[part + 1];
    // A shared box stays with the first rank of its team, whose own points will be those at the team's start.
    if (node.shared && stage_.parts[part].size() > 1 && blocks.begin > starts_[part])
      part = part_of(starts_[part + 1]);
    node.owner = to_int(stage_.parts[part].begin);
  }
}

std::vector<Path> Dealer::weigh(const Neighbours& neighbours, const Plan& plan) {
  const WorkEstimate estimate(tree_, neighbours, plan);
  work_ = estimate.of_each_node();
  // Between single ranks the estimate depends on the owners, and soon settles.
  for (int round = 0; stage_.is_last && round < 2; ++round) {
    cut();
    set_owners();
    work_ = estimate.of_each_node();
  }
  for (const DealtBox& box : boxes_) {
    tree_.nodes[box.node].owner = tree_.rank;
    tree_.nodes[box.node].shared = false;
  }
  std::vector<Path> coarse;
  for (const int block : cut()) coarse.push_back(tree_.path_to(tree_.nodes[block]));
  return coarse;
}

void Dealer::deal_by_work() {
  const auto points_in = [&](int number) {
    return real(tree_.nodes[number].count[source_set] + tree_.nodes[number].count[target_set]);
  };
  work_.resize(tree_.nodes.size());
  for (const Block& block : blocks_) {
    const double of_a_point = std::exchange(work_[block.node], 0) / std::max(1.0, points_in(block.node));
    tree_.for_each_leaf(block.node, [&](int leaf) { work_[leaf] = of_a_point * points_in(leaf); });
  }
  list_blocks();
  cut();
  set_owners();
}

bool Dealer::deal_as_before(const Splitters& before) {
  const auto places_of = [&](const Block& block) {
    return places_along_curve(tree_.path_to(tree_.nodes[block.node]));
  };
  std::fill(starts_.begin() + 1, starts_.end(), std::ssize(blocks_));
  for (std::size_t part = 0; part < before.firsts.size(); ++part) {
    starts_[part + 1] =
        std::ranges::lower_bound(blocks_, places_along_curve(before.firsts[part]), {}, places_of) -
        blocks_.begin();
  }
  const auto is_alike = [](const std::array<Index, 2>& now, const std::array<Index, 2>& then) {
    return 50 * (std::abs(now[0] - then[0]) + std::abs(now[1] - then[1])) <= then[0] + then[1];
  };
  if (!std::ranges::equal(counts(), before.counts, is_alike)) return false;
  set_owners();
  return true;
}

std::vector<std::array<Index, 2>> Dealer::counts() const {
  std::vector<std::array<Index, 2>> all(stage_.parts.size());
  for (std::size_t part = 0; part < all.size(); ++part) {
    for (Index block = starts_[part]; block < starts_[part + 1]; ++block) {
      for (const Set set : {source_set, target_set})
        all[part][set] += tree_.nodes[blocks_[block].node].count[set];
    }
  }
  return all;
}

Splitters Dealer::splitters() const {
  Splitters found{.counts = counts()};
  for (std::size_t part = 1; starts_[part] < std::ssize(blocks_); ++part)
    found.firsts.push_back(tree_.path_to(tree_.nodes[blocks_[starts_[part]].largest]));
  return found;
}

/// The records are in Morton order, so each block ends where the next in that order begins.
Allotment Dealer::allot(Set set, Index records) const {
  std::vector<int> part_of(tree_.nodes.size(), -1);
  for (int part = 0; part < std::ssize(stage_.parts); ++part) {
    for (Index block = starts_[part]; block < starts_[part + 1]; ++block) part_of[blocks_[block].node] = part;
  }
  std::vector<std::vector<Range>> by_part(stage_.parts.size());
  int open = -1;
  tree_.for_each_leaf(0, [&](int leaf) {
    if (part_of[leaf] < 0 || part_of[leaf] == open) return;
    const Index first = tree_.nodes[leaf].first[set];
    if (open >= 0) by_part[open].back().end = first;
    by_part[open = part_of[leaf]].push_back({first, records});
  });
  Allotment all;
  for (Index end = 0; const std::vector<Range>& pieces : by_part) {
    const Index begin = end;
    for (const Range piece : pieces) end += all.pieces.emplace_back(piece).size();
    all.runs.push_back({begin, end});
  }
  return all;
}

}  // namespace roofbeam::fmm
