#include "miniapps/fmm/cpu/near_field.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "miniapps/fmm/arithmetic/flop_counts.hpp"
#include "miniapps/fmm/arithmetic/point_formulas.hpp"
#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {
namespace {

/// In a tile's units: the distance below which rounded coordinates would spoil a pair's gradient.
double closest_resolved(const Plan& plan) {
  if (plan.is_single()) return 20 / std::clamp(plan.aim, 1e-6, 1e-2);
  return std::max(1e-3, tile_span * 1e-15 / plan.aim);
}

/// One thread's P2P. The threads of a leaf's neighbours also add to its sums, so each leaf has a lock, unless
/// there is just one thread.
class LeafSummer : ClosePairs {
 public:
  LeafSummer(const Tree& tree, const PointStore& store, const Plan& plan, const Kernels& kernels,
             std::span<SpinLock> locks)
      : tree_(tree),
        store_(store),
        kernels_(kernels.pairs.at(static_cast<std::size_t>(plan.arithmetic))),
        locks_(locks),
        mutual_(plan.mutual),
        value_bytes_(plan.is_single() ? 4 : 8),
        closest_(closest_resolved(plan)) {}

  /// Larger sources need a coarser frame, and so go apart.
  void sum(int target, std::span<const Source> sources, Index slices, Index slice) {
    leaf_ = &tree_.nodes[target];
    const Index first = leaf_->first[target_set];
    targets_ = share_in_grains({first, first + leaf_->distinct(target_set)}, 2, slices, slice);
    if (targets_.empty()) return;
    for (const bool larger : {false, true}) {
      segments_.clear();
      Index count = 0;
      const Node* largest = leaf_;
      for (const Source& source : sources) {
        const Node& node = tree_.nodes[source.node];
        if ((node.level < leaf_->level) != larger) continue;
        if (node.level < largest->level) largest = &node;
        segments_.push_back({source, {count, count + node.distinct(source_set)}});
        count = segments_.back().in_tile.end;
      }
      if (count > 0) sum_segments(count, 0.499 * tile_span / tree_.side_of(*largest), mutual_ && !larger);
    }
  }

  Index pairs() const { return pairs_; }
  Index flops() const { return flops_; }

 private:
  struct Segment {
    Source source;
    Range in_tile;
  };

  PointTile empty_tile(Buffer<std::byte>& memory, Index count) const {
    // Rows start on different sets of the cache.
    const Index row_bytes = round_up((count + 3 * widest_vector) * value_bytes_, 4096) + 576;
    return {memory.hold(8 * row_bytes), row_bytes};
  }

  void sum_segments(Index count, double scale, bool mutual) {
    const Points points = store_.points(target_set, targets_);
    PointTile targets = empty_tile(target_memory_, points.count);
    kernels_.gather(points, {leaf_->centre, scale}, targets);
    PointTile sources = empty_tile(source_memory_, count);
    for (const auto& [source, in_tile] : segments_) {
      kernels_.gather(store_.points(source_set, tree_.nodes[source.node]),
                      {tree_.seen_from_image(leaf_->centre, source.image), scale}, sources);
    }
    kernels_.sum(targets, sources, mutual, closest_, *this);
    flops_ += points.count * count * (mutual ? mutual_flops : one_way_flops);
    scatter(targets, {0, points.count}, scale, *leaf_, targets_.begin);
    for (const auto& [source, in_tile] : segments_) {
      const Node& node = tree_.nodes[source.node];
      if (source.mutual) scatter(sources, in_tile, scale, node, node.first[target_set]);
      pairs_ += (source.mutual ? 2 : 1) * points.count * in_tile.size();
    }
  }

  std::unique_lock<SpinLock> lock_of(const Node& leaf) const {
    return locks_.empty() ? std::unique_lock<SpinLock>() : std::unique_lock(locks_[leaf.slot]);
  }

  void scatter(const PointTile& tile, Range part, double scale, const Node& leaf, Index first) {
    const auto lock = lock_of(leaf);
    kernels_.scatter(tile, part, scale, store_.sums(first));
  }

  /// A close pair, from its own coordinates.
  void add(Index target, Index in_tile) override {
    const Index in_leaf = targets_.begin - leaf_->first[target_set] + target;
    if (mutual_ && in_leaf == in_tile && &tree_.nodes[segments_.front().source.node] == leaf_) return;
    const Segment& segment = *std::ranges::upper_bound(segments_, in_tile, {},
                                                       [](const Segment& each) { return each.in_tile.end; });
    const Node& node = tree_.nodes[segment.source.node];
    const Index source = in_tile - segment.in_tile.begin;
    const Points targets = store_.points(target_set, targets_);
    const Points sources = store_.points(source_set, node);
    const Position apart =
        separation(targets.position(target), sources.position(source), segment.source.image, tree_.side);
    const double square = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
    if (square == 0) return;
    const double inverse = 1 / std::sqrt(square);
    const auto add_field = [&](const Node& leaf, Index point, double charge, double sign) {
      const auto lock = lock_of(leaf);
      const Sums sums = store_.sums(leaf);
      sums[0][point] += charge * inverse;
      for (int axis = 0; axis < 3; ++axis)
        sums[1 + axis][point] += sign * (charge * inverse * inverse) * (apart[axis] * inverse);
    };
    add_field(*leaf_, in_leaf, sources.charge[source], 1);
    if (segment.source.mutual) add_field(node, source, targets.charge[target], -1);
  }

  const Tree& tree_;
  const PointStore& store_;
  PairKernels kernels_;
  std::span<SpinLock> locks_;
  bool mutual_;
  Index value_bytes_;
  double closest_;
  const Node* leaf_ = nullptr;
  Range targets_;  ///< The slice of the leaf's.
  std::vector<Segment> segments_;
  Buffer<std::byte> target_memory_;
  Buffer<std::byte> source_memory_;
  Index pairs_ = 0;
  Index flops_ = 0;
};

}  // namespace

Index sum_near_field(const Tree& tree, const SourceLists& lists, const PointStore& store, const Plan& plan,
                     const Kernels& kernels, const Region& region, const Meanwhile& meanwhile) {
  const PairTasks tasks(plan, lists.size(), store.count(source_set), store.count(target_set),
                        region.threads());
  const int team = tasks.of_slices.team();
  std::vector<SpinLock> locks(team > 1 ? tree.nodes.size() : 0);
  std::atomic<Index> pairs = 0;
  TaskQueue queue(tasks.of_slices);
  region.parallel(team, [&](Worker& worker) {
    LeafSummer summer(tree, store, plan, kernels, locks);
    queue.serve([&](Range slices) {
      for (Index i = slices.begin; i < slices.end; ++i) {
        const Index list = i / tasks.slices;
        summer.sum(lists.target(list), lists.sources(list), tasks.slices, i % tasks.slices);
      }
      if (worker.index() == 0) meanwhile(real(slices.end) / real(tasks.of_slices.items()));
    });
    pairs += summer.pairs();
    worker.count({.flops = summer.flops(),
                  .bytes = (4 * worker.share({0, store.count(source_set)}).size() +
                            8 * worker.share({0, store.count(target_set)}).size()) *
                           double_bytes});
  });
  return pairs;
}

}  // namespace roofbeam::fmm::cpu
