#include "miniapps/fmm/partitioner.hpp"

#include <algorithm>

namespace roofbeam::fmm {
namespace {

/// Equal numbers of points can come to mean unequal work, so splitters are kept only so often.
constexpr Index most_uses_of_splitters = 16;

bool leads_to_any(const Path& box, std::span<const Path> inner) {
  return std::ranges::any_of(inner, [&](const Path& each) { return each != box && each.starts_with(box); });
}

bool lies_in_any(const Path& box, std::span<const Path> outer) {
  return std::ranges::any_of(outer, [&](const Path& each) { return box.starts_with(each); });
}

Index points_of_team(const Tree& tree) {
  Index points = 0;
  for (const Node& node : tree.nodes) points += node.is_leaf() && tree.owns(node) ? node.size() : 0;
  return points;
}

/// The near boxes that lie within one team, unless that was this rank's.
std::vector<int> near_boxes_outside(Range team, const Tree& tree, const Surroundings& surroundings) {
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(tree.nodes); ++number) {
    const Node& node = tree.nodes[number];
    const bool is_inside = node.owner >= team.begin && node.owner < team.end;
    if (!is_inside && !node.is_shared() && surroundings.is_near(number)) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

Partitioner::Partitioner(const Plan& plan, Index ranks, Index rank, Profiler& profiler,
                         Operations& operations)
    : stages_(ranks, plan), rank_(rank), profiler_(profiler), operations_(operations) {}

void Partitioner::partition(const Plan& plan, Tree& tree, std::span<Records> sets, Peers& peers) {
  if (!std::exchange(may_keep_, false)) forget_splitters();
  kept_.resize(stages_.count());
  stages_kept_ = 0;
  Neighbours neighbours;
  for (int number = 0; number < stages_.count(); ++number) {
    const Stage stage = stages_.of(rank_, number);
    const Dealer dealer = deal(plan, stage, kept_[number], tree, sets, peers, neighbours);
    for (std::size_t set = 0; set < sets.size(); ++set) {
      const auto which = static_cast<Set>(set);
      peers.move(stage, which, dealer.allot(which, sets[set].count), sets[set]);
    }

    const Region region(profiler_, "halo_plan", Activity::wait);
    tree.name_new_nodes();
    tree.narrow_to(to_int(stage.parts[stage.own_part].begin));
    const NodesByLevel levels = tree.levels();
    operations_.find_neighbours(region, tree, levels, neighbours);
    const Surroundings surroundings(tree, levels, neighbours);
    if (number > 0)
      inquire(number, near_boxes_outside(stage.team, tree, surroundings), surroundings, tree, peers);
    prune(tree, surroundings);
  }
}

Dealer Partitioner::deal(const Plan& plan, const Stage& stage, Kept& kept, Tree& tree,
                         std::span<Records> sets, Peers& peers, Neighbours& neighbours) {
  const Region region(profiler_, "partition", Activity::compute);
  const Reductions reductions = peers.reductions_in(stage.team);
  bool is_sorted = false;
  const auto grow = [&](Index limit, decltype(Tree::may_split) may_split) {
    tree.may_split = std::move(may_split);
    if (std::exchange(is_sorted, true)) {
      operations_.split(region, plan, tree, sets, limit, reductions);
    } else {
      operations_.sort(region, plan, tree, sets, limit, reductions);
    }
    tree.may_split = nullptr;
  };
  if (kept.uses_left-- > 0) {
    grow(plan.leaf_size, [&](const Path& box) { return leads_to_any(box, kept.splitters.firsts); });
    Dealer dealer(tree, stage);
    if (dealer.deal_as_before(kept.splitters)) {
      ++stages_kept_;
      return dealer;
    }
  }
  const Index limit = stage.block_limit(points_of_team(tree), plan.leaf_size);
  grow(limit, nullptr);
  operations_.find_neighbours(region, tree, tree.all_levels(), neighbours);
  Dealer dealer(tree, stage);
  if (const std::vector<Path> coarse = dealer.weigh(neighbours, plan); !coarse.empty())
    grow(std::max(plan.leaf_size, limit / 8), [&](const Path& box) { return lies_in_any(box, coarse); });
  dealer.deal_by_work();
  kept = {dealer.splitters(), most_uses_of_splitters};
  return dealer;
}

void Partitioner::inquire(int stage, std::span<const int> numbers, const Surroundings& surroundings,
                          Tree& tree, Peers& peers) const {
  // All ranks of a team know the same, so each is asked by those at its place in their own teams.
  const Index place = rank_ - stages_.team_of(rank_, stage).begin;
  ListsByRank<int> asked;
  ListsByRank<BoxQuestion> questions;
  for (const int number : numbers) {
    const Range team = stages_.team_of(tree.nodes[number].owner, stage);
    const int peer = to_int(team.begin + place % team.size());
    asked[peer].push_back(number);
    questions[peer].push_back(surroundings.question_on(number));
  }
  for (const auto& [peer, reports] : peers.ask(questions, tree)) graft(tree, asked.at(peer), reports);
}

void Partitioner::learn_outlines(const Plan& plan, EssentialTree& tree, Peers& peers) const {
  const Region region(profiler_, "halo_plan", Activity::wait);
  tree.name_new_nodes();
  const Surroundings surroundings(tree, tree.by_level, tree.neighbours);
  std::vector<int> numbers = near_boxes_outside({rank_, rank_ + 1}, tree, surroundings);
  // The owners are final, so only a block that may have been split can have news.
  std::erase_if(numbers, [&](int number) {
    return surroundings.question_on(number).opened == 0 ||
           !tree.is_too_full(tree.nodes[number], plan.leaf_size);
  });
  inquire(stages_.count(), numbers, surroundings, tree, peers);
}

}  // namespace roofbeam::fmm
