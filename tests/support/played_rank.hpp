#pragma once

// One rank of the FMM's partitioning on any number of ranks, played in one process by the solver's own code.
// The points fill a cube evenly, so the others' counts, points and answers can be made up to match.

#include <chrono>
#include <unordered_map>

#include "common/base/random.hpp"
#include "miniapps/fmm/partitioner.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"

namespace roofbeam::fmm {

class PlayedRank : private Peers {
 public:
  struct Costs {
    double seconds = 0;  ///< Without making up the points that arrive, and without the rank's own tree.
    Index stages = 0;
    Index most_boxes = 0;
    Index summed_values = 0;
    Index partners = 0;  ///< The parts that it gives points and the ranks that it asks, over all stages.
    Index own_points = 0;
  };

  PlayedRank(Index ranks, Index rank, Index points)
      : ranks_(ranks),
        points_(points),
        plan_({}, ranks * points, true),
        partitioner_(plan_, ranks, rank, profiler_, *operations_) {
    for (Buffer<Record>* buffer : {&records_.sorted, &records_.spare})
      std::fill_n(buffer->hold(points), points, Record{});
    records_.count = points;
  }

  Costs play() {
    costs_ = {};
    draws_ = 0;  // So that each play has the same points.
    plant_root(tree_, {{0, 0, 0}, {1, 1, 1}}, {ranks_ * points_, ranks_ * points_}, plan_);
    for (Index i = 0; i < points_; ++i)
      records_.sorted[i] = {{uniform_at(3 * i), uniform_at(3 * i + 1), uniform_at(3 * i + 2)}, i};
    costs_.seconds += seconds_of([&] { partitioner_.partition(plan_, tree_, {&records_, 1}, *this); });
    {
      const Region region(profiler_, "own tree");
      operations_->sort(region, plan_, tree_, {&records_, 1}, plan_.leaf_size, {});
      tree_.by_level = tree_.levels();
      operations_->find_neighbours(region, tree_, tree_.by_level, tree_.neighbours);
    }
    costs_.seconds += seconds_of([&] { partitioner_.learn_outlines(plan_, tree_, *this); });
    costs_.most_boxes = std::max(costs_.most_boxes, std::ssize(tree_.nodes));
    return costs_;
  }

  Partitioner& partitioner() { return partitioner_; }

 private:
  template <class Step>
  static double seconds_of(const Step& step) {
    const auto start = std::chrono::steady_clock::now();
    step();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Reductions reductions_in(Range team) override {
    return {.sum = [this, team](std::span<Index> counts) {
      costs_.summed_values += std::ssize(counts);
      for (Index& count : counts) count *= team.size();
    }};
  }

  void move(const Stage& stage, Set /*set*/, const Allotment& allotment, Records& /*records*/) override {
    ++costs_.stages;
    costs_.partners += std::ssize(allotment.runs);
    costs_.most_boxes = std::max(costs_.most_boxes, std::ssize(tree_.nodes));
    const double seconds = seconds_of([&] { fill_blocks_of(stage.parts[stage.own_part].begin); });
    costs_.seconds -= seconds;
  }

  void fill_blocks_of(Index team) {
    std::vector<const Node*> blocks;
    std::vector<Index> ends;
    costs_.own_points = 0;
    for (const Node& node : tree_.nodes) {
      if (!node.is_leaf() || node.owner != team) continue;
      blocks.push_back(&node);
      ends.push_back(costs_.own_points += node.size());
    }
    for (Index i = 0; i < points_; ++i) {
      const auto place = static_cast<Index>(uniform_at(++draws_) * real(costs_.own_points));
      const Node& block = *blocks.at(std::ranges::upper_bound(ends, place) - ends.begin());
      for (int axis = 0; axis < 3; ++axis)
        records_.sorted[i].at[axis] =
            block.centre.high[axis] + (uniform_at(++draws_) - 0.5) * tree_.side_of(block);
    }
  }

  /// A box that is split evenly so many times. Its counts are those of its leaves.
  const Tree& even_tree(int depth) {
    Tree& tree = even_trees_[depth];
    if (!tree.nodes.empty()) return tree;
    tree.plant({}, 1, {Index{1} << 3 * depth}, false);
    for (int box = 0; tree.nodes[box].level < depth; ++box) {
      for (int octant = 0; octant < 8; ++octant) tree.add_child(box, octant, {tree.nodes[box].size() / 8});
    }
    tree.name_new_nodes();
    return tree;
  }

  /// The others have split their boxes as finely as this rank's team has.
  ListsByRank<BoxReport> ask(const ListsByRank<BoxQuestion>& questions, const Tree& tree) override {
    std::unordered_map<int, const Node*> by_name;
    int depth = 0;
    for (const Node& node : tree.nodes) {
      by_name[node.name] = &node;
      if (tree.owns(node)) depth = std::max<int>(depth, node.level);
    }
    costs_.partners += std::ssize(questions);
    ListsByRank<BoxReport> answers;
    for (const auto& [peer, asked] : questions) {
      for (const auto& [name, opened] : asked) {
        const Node& box = *by_name.at(name);
        const Tree& even = even_tree(std::clamp(depth - box.level, 0, 3));
        for (BoxReport report : answer(even, std::array{BoxQuestion{0, opened}})) {
          report.count.fill(std::max<Index>(1, box.size() * report.count[0] / even.nodes[0].size()));
          report.name = next_name_++;
          report.owner = peer;
          answers[peer].push_back(report);
        }
      }
    }
    return answers;
  }

  Index ranks_;
  Index points_;
  Plan plan_;
  Profiler profiler_{1};
  std::unique_ptr<Operations> operations_ = backend_for(Target())();
  Partitioner partitioner_;
  Records records_{operations_->memory()};
  EssentialTree tree_;
  std::map<int, Tree> even_trees_;
  Costs costs_;
  std::uint64_t draws_ = 0;
  int next_name_ = 1 << 24;  ///< Beyond this rank's own.
};

}  // namespace roofbeam::fmm
