#include "miniapps/fmm/plan/tree/growth.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "miniapps/fmm/plan/tasks.hpp"
#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm {
namespace {

/// A box that a pass has sorted further, and its buckets.
struct Fork {
  const BoxStretch* stretch;
  int node;
  Range buckets;
};

/// What becomes of the boxes that one thread has come to.
struct Fates {
  std::vector<Fork> forks;
  std::vector<BoxStretch> unsorted;
  std::array<std::vector<Range>, 2> finished;  ///< The records of each set.
};

void place_faces(const Centre& centre, int axis, double step, int heap, InnerFaces& faces) {
  const double high = centre.high[axis];
  faces[axis][heap] = centre.low[axis] > 0 ? std::nextafter(high, HUGE_VAL) : high;
  for (int half = 0; heap < 4 && half < 2; ++half) {
    Centre inner = centre;
    move_along(inner, axis, half == 0 ? -step : step);
    place_faces(inner, axis, step / 2, 2 * heap + half, faces);
  }
}

class Growth {
 public:
  Growth(Tree& tree, std::span<Records> sets, Index limit, RecordMover& mover, const Reductions& reductions,
         const Region& region, std::array<Buffer<Index>, 2>& starts, std::array<Buffer<Index>, 2>& totals)
      : tree_(tree),
        sets_(sets),
        limit_(limit),
        mover_(mover),
        reductions_(reductions),
        region_(region),
        starts_(starts),
        totals_(totals) {}

  void run(TreeGrower::From start) {
    std::vector<BoxStretch> firsts{{0, {Range{0, sets_.front().count}, Range{0, sets_.back().count}}}};
    if (start == TreeGrower::From::leaves) firsts = leaves_in(firsts.front());
    Fates fates;
    for (const BoxStretch& stretch : firsts) enqueue(stretch, fates);
    note(fates);
    while (!next_.empty()) {
      open_ = std::exchange(next_, {});
      for (std::size_t set = 0; set < sets_.size(); ++set) sort_pass(set);
      ++passes_;
      mark_coincident();
      for (const BoxStretch& stretch : open_)
        forks_.push_back({&stretch, stretch.node, {0, stretch.buckets()}});
      while (!forks_.empty()) descend(std::exchange(forks_, {}));
    }
    for (std::size_t set = 0; set < sets_.size(); ++set) settle(set);
  }

 private:
  std::vector<BoxStretch> leaves_in(const BoxStretch& all) const {
    std::vector<BoxStretch> leaves;
    tree_.for_each_leaf(all.node, [&](int number) {
      const Node& leaf = tree_.nodes[number];
      if (!tree_.owns(leaf)) return;
      BoxStretch rest{number, all.records};
      for (const Set set : {source_set, target_set}) {
        rest.records[set].begin = leaf.first[set];
        if (!leaves.empty()) leaves.back().records[set].end = leaf.first[set];
      }
      leaves.push_back(rest);
    });
    return leaves;
  }

  /// For the next pass, unless it is a finished leaf.
  void enqueue(BoxStretch stretch, Fates& fates) {
    Node& node = tree_.nodes[stretch.node];
    node.first = {stretch.records[0].begin, stretch.records[1].begin};
    if (node.is_leaf() && node.size() > limit_ && tree_.side_of(node) < smallest_side) node.coincident = true;
    if (!must_split(node)) {
      for (std::size_t set = 0; set < sets_.size(); ++set) extend(fates.finished[set], stretch.records[set]);
      return;
    }
    if (const int child = only_child_with_records(node); child != no_node) {
      enqueue({child, stretch.records}, fates);
      return;
    }
    stretch.levels = 1;
    while (stretch.levels < levels_in_a_pass && node.size() > limit_ * stretch.buckets() / 2)
      ++stretch.levels;
    fates.unsorted.push_back(stretch);
  }

  /// On many ranks, most of the way down from the root parts none of a team's points, and so needs no pass.
  int only_child_with_records(const Node& node) const {
    int found = no_node;
    for (int child = node.first_child; child < node.end_of_children(); ++child) {
      if (!tree_.has_part_in(tree_.nodes[child])) continue;
      if (found != no_node) return no_node;
      found = child;
    }
    return found;
  }

  static void extend(std::vector<Range>& runs, Range more) {
    if (!runs.empty() && runs.back().end == more.begin) {
      runs.back().end = more.end;
    } else if (!more.empty()) {
      runs.push_back(more);
    }
  }

  void note(const Fates& fates) {
    forks_.insert(forks_.end(), fates.forks.begin(), fates.forks.end());
    for (BoxStretch stretch : fates.unsorted) {
      stretch.first_bucket = next_.empty() ? 0 : next_.back().first_bucket + next_.back().buckets();
      next_.push_back(stretch);
    }
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      std::vector<Range>& runs = finished_[passes_ % 2][set];
      runs.insert(runs.end(), fates.finished[set].begin(), fates.finished[set].end());
    }
  }

  bool must_split(const Node& node) const {
    return tree_.has_part_in(node) && (!node.is_leaf() || tree_.is_too_full(node, limit_));
  }

  void sort_pass(std::size_t set) {
    const Index buckets = open_.back().first_bucket + open_.back().buckets();
    starts_[set].hold(buckets);
    totals_[set].hold(buckets);
    const std::span totals = totals_[set].part({0, buckets});
    mover_.sort_pass(region_, {tree_, open_, static_cast<Set>(set), starts_[set].part({0, buckets}), totals},
                     sets_[set]);
    std::swap(sets_[set].sorted, sets_[set].spare);
    reductions_.sum(totals);
  }

  /// Where the sources are the targets, one set stands for both.
  std::size_t sorted_as(Set set) const { return sets_.size() == 1 ? 0 : set; }

  std::array<Index, 2> count_in(const BoxStretch& stretch, Range buckets) const {
    const auto sum = [&](Set set) {
      const Index* first = &totals_[sorted_as(set)][stretch.first_bucket];
      return std::accumulate(first + buckets.begin, first + buckets.end, Index{0});
    };
    return {sum(source_set), sum(target_set)};
  }

  bool fell_into_one_bucket(const Fork& fork) const {
    const Node& node = tree_.nodes[fork.node];
    for (Index bucket = fork.buckets.begin; node.is_leaf() && bucket < fork.buckets.end; ++bucket) {
      const auto count = count_in(*fork.stretch, {bucket, bucket + 1});
      if (count[source_set] + count[target_set] > 0) return count == node.count;
    }
    return false;
  }

  /// Points that no pass can part would be split for ever, and then summed in pairs.
  void mark_coincident() {
    std::vector<BoxStretch> suspects;
    std::ranges::copy_if(open_, std::back_inserter(suspects), [&](const BoxStretch& stretch) {
      return fell_into_one_bucket({&stretch, stretch.node, {0, stretch.buckets()}});
    });
    if (suspects.empty()) return;
    Bounds none{};
    none.fill(std::numeric_limits<double>::lowest());
    std::vector bounds(suspects.size(), none);
    std::vector<Range> runs(suspects.size());
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      std::ranges::transform(suspects, runs.begin(),
                             [&](const BoxStretch& stretch) { return stretch.records[set]; });
      mover_.widen_bounds(sets_[set], runs, bounds);
    }
    reductions_.max({reinterpret_cast<double*>(bounds.data()), bounds.size() * none.size()});
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      const Bounds& of = bounds[i];
      tree_.nodes[suspects[i].node].coincident = of[0] == -of[3] && of[1] == -of[4] && of[2] == -of[5];
    }
  }

  /// Calls `visit(octant, count)` for each child that a leaf is to get.
  template <class Visit>
  void for_each_new_child(const Fork& fork, const Visit& visit) const {
    if (const Node& node = tree_.nodes[fork.node]; !node.is_leaf() || !must_split(node)) return;
    for (int octant = 0; octant < 8; ++octant) {
      const auto count = count_in(*fork.stretch, share(fork.buckets, 8, octant));
      if (count[source_set] + count[target_set] > 0) visit(octant, count);
    }
  }

  /// Goes down one level. The new nodes follow the order of their parents, on any number of threads.
  void descend(std::span<const Fork> forks) {
    const int team = team_for_boxes(8 * std::ssize(forks), region_.threads());
    std::vector<int> numbers(team + 1, to_int(tree_.nodes.size()));
    region_.parallel(team, [&](Worker& worker) {
      const Range mine = worker.share({0, std::ssize(forks)});
      int children = 0;
      for (Index i = mine.begin; i < mine.end; ++i)
        for_each_new_child(forks[i], [&](int /*octant*/, const auto& /*count*/) { ++children; });
      numbers[worker.index() + 1] = children;
    });
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    tree_.nodes.resize(numbers.back());
    std::vector<Fates> all_fates(team);
    region_.parallel(team, [&](Worker& worker) {
      const Range mine = worker.share({0, std::ssize(forks)});
      int number = numbers[worker.index()];
      Fates fates;
      for (const Fork& fork : forks.subspan(mine.begin, mine.size())) {
        for_each_new_child(fork, [&](int octant, const auto& count) {
          tree_.make_child(number++, fork.node, octant, count);
        });
        pass_on(fork, fates);
      }
      all_fates[worker.index()] = std::move(fates);
    });
    for (const Fates& fates : all_fates) note(fates);
  }

  void pass_on(const Fork& fork, Fates& fates) {
    const Node& node = tree_.nodes[fork.node];
    if (node.is_leaf()) enqueue(stretch_of(fork), fates);  // Its points have turned out to coincide.
    for (int octant = 0; octant < 8; ++octant) {
      const Fork child{fork.stretch, node.child(octant), share(fork.buckets, 8, octant)};
      if (child.node == no_node) continue;
      const BoxStretch part = stretch_of(child);
      // Points that may coincide start a pass as soon as they have a box to themselves. Otherwise the level
      // of their leaf would depend on where passes start, and so on the ranks.
      if (child.buckets.size() == 1 || !must_split(tree_.nodes[child.node]) ||
          (tree_.nodes[child.node].count != node.count && fell_into_one_bucket(child))) {
        enqueue(part, fates);
      } else {
        tree_.nodes[child.node].first = {part.records[0].begin, part.records[1].begin};
        fates.forks.push_back(child);
      }
    }
  }

  BoxStretch stretch_of(const Fork& fork) const {
    const BoxStretch& whole = *fork.stretch;
    BoxStretch part{fork.node};
    for (const Set set : {source_set, target_set}) {
      const Index* starts = &starts_[sorted_as(set)][whole.first_bucket];
      part.records[set] = {starts[fork.buckets.begin], fork.buckets.end == whole.buckets()
                                                           ? whole.records[set].end
                                                           : starts[fork.buckets.end]};
    }
    return part;
  }

  /// Each pass swaps the two buffers, and finished leaves stay behind. The fewer records are moved.
  void settle(std::size_t set) {
    Records& records = sets_[set];
    int behind = (passes_ + 1) % 2;
    Index left = 0;
    for (const Range run : finished_[behind][set]) left += run.size();
    if (2 * left > records.count) {
      std::swap(records.sorted, records.spare);
      behind = 1 - behind;
    }
    mover_.copy_back(region_, records, finished_[behind][set]);
  }

  Tree& tree_;
  std::span<Records> sets_;
  Index limit_;
  RecordMover& mover_;
  const Reductions& reductions_;
  const Region& region_;
  std::array<Buffer<Index>, 2>& starts_;  ///< Of each bucket of the boxes that a pass sorts, on this rank.
  std::array<Buffer<Index>, 2>& totals_;
  int passes_ = 0;
  std::vector<BoxStretch> open_;
  std::vector<BoxStretch> next_;
  std::vector<Fork> forks_;
  /// After an even and an odd number of passes, for each set.
  std::array<std::array<std::vector<Range>, 2>, 2> finished_;
};

}  // namespace

InnerFaces inner_faces(const Tree& tree, const Node& node) {
  static_assert(levels_in_a_pass == 3);
  InnerFaces faces{};
  for (int axis = 0; axis < 3; ++axis) place_faces(node.centre, axis, tree.side_of(node) / 4, 1, faces);
  return faces;
}

void TreeGrower::grow(From start, Tree& tree, std::span<Records> sets, Index limit, RecordMover& mover,
                      const Reductions& reductions, const Region& region) {
  for (Records& records : sets) records.spare.hold(records.count);
  Growth(tree, sets, limit, mover, reductions, region, starts_, totals_).run(start);
}

}  // namespace roofbeam::fmm
