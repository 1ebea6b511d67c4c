#include "miniapps/fmm/cpu/sorter.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm::cpu {
namespace {

constexpr Index record_bytes = sizeof(Record);

/// A box and this rank's records in it.
struct Stretch {
  int node;
  std::array<Range, 2> records;
  int levels = 0;
  Index first_bucket = 0;

  Index buckets() const { return Index{1} << 3 * levels; }
};

/// The part of a stretch that one thread sorts.
struct Piece {
  const Stretch* stretch;
  Range records;
  Index first_count;  ///< Negative if it is the whole stretch.
};

/// Neighbouring buckets of a stretch that has several pieces.
struct BucketGroup {
  const Stretch* stretch;
  Index first_bucket;
  Range counts;  ///< Of all its pieces.
};

/// A box that a pass has sorted further, and its buckets.
struct Fork {
  const Stretch* stretch;
  int node;
  Range buckets;
};

/// What becomes of the boxes that one thread has come to.
struct Fates {
  std::vector<Fork> forks;
  std::vector<Stretch> unsorted;
  std::array<std::vector<Range>, 2> finished;  ///< The records of each set.
};

using BucketCounts = std::array<Index, 1 << 3 * levels_in_a_pass>;

/// Finds the box three levels below a node that holds a point.
class Faces {
 public:
  Faces(const Tree& tree, const Node& node) {
    for (int axis = 0; axis < 3; ++axis) place(node.centre, axis, tree.side_of(node) / 4, 1);
  }

  using Pair [[gnu::vector_size(16)]] = double;
  using Digits [[gnu::vector_size(16)]] = std::int64_t;

  /// Of two points at once. A level's digit is the parity of the planes below a point, down to that level.
  Digits digits_of(const Position& one, const Position& other) const {
    static_assert(levels_in_a_pass == 3);
    Digits digits{};
    for (int axis = 0; axis < 3; ++axis) {
      const Pair at{one[axis], other[axis]};
      const auto is_above = [&](int plane) { return static_cast<Digits>(at >= least_above_[axis][plane]); };
      const Digits first = is_above(1);
      const Digits second = first ^ is_above(2) ^ is_above(3);
      const Digits third = second ^ is_above(4) ^ is_above(5) ^ is_above(6) ^ is_above(7);
      digits |= (first & 64 << axis) | (second & 8 << axis) | (third & 1 << axis);
    }
    return digits;
  }

 private:
  void place(const Centre& centre, int axis, double step, int heap) {
    const double high = centre.high[axis];
    least_above_[axis][heap] = centre.low[axis] > 0 ? std::nextafter(high, HUGE_VAL) : high;
    for (int half = 0; heap < 4 && half < 2; ++half) {
      Centre inner = centre;
      move_along(inner, axis, half == 0 ? -step : step);
      place(inner, axis, step / 2, 2 * heap + half);
    }
  }

  std::array<std::array<double, 8>, 3> least_above_{};  ///< A binary heap of the planes across each axis.
};

class Growth {
 public:
  Growth(Tree& tree, std::span<Records> sets, Index limit, Index piece_records, const Reductions& reductions,
         const Region& region, SortingRoom& room)
      : tree_(tree),
        sets_(sets),
        limit_(limit),
        piece_records_(piece_records),
        reductions_(reductions),
        region_(region),
        digits_(room.digits.hold(std::max(sets.front().count, sets.back().count))),
        starts_(room.starts),
        totals_(room.totals),
        counts_(room.counts) {}

  void run(Sorter::From start) {
    std::vector<Stretch> firsts{{0, {Range{0, sets_.front().count}, Range{0, sets_.back().count}}}};
    if (start == Sorter::From::leaves) firsts = leaves_in(firsts.front());
    Fates fates;
    for (const Stretch& stretch : firsts) enqueue(stretch, fates);
    note(fates);
    while (!next_.empty()) {
      open_ = std::exchange(next_, {});
      for (std::size_t set = 0; set < sets_.size(); ++set) sort_pass(set);
      ++passes_;
      mark_coincident();
      for (const Stretch& stretch : open_) forks_.push_back({&stretch, stretch.node, {0, stretch.buckets()}});
      while (!forks_.empty()) descend(std::exchange(forks_, {}));
    }
    for (std::size_t set = 0; set < sets_.size(); ++set) settle(set);
  }

 private:
  std::vector<Stretch> leaves_in(const Stretch& all) const {
    std::vector<Stretch> leaves;
    tree_.for_each_leaf(all.node, [&](int number) {
      const Node& leaf = tree_.nodes[number];
      if (!tree_.owns(leaf)) return;
      Stretch rest{number, all.records};
      for (const Set set : {source_set, target_set}) {
        rest.records[set].begin = leaf.first[set];
        if (!leaves.empty()) leaves.back().records[set].end = leaf.first[set];
      }
      leaves.push_back(rest);
    });
    return leaves;
  }

  /// For the next pass, unless it is a finished leaf.
  void enqueue(Stretch stretch, Fates& fates) {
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
    for (Stretch stretch : fates.unsorted) {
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

  /// A stretch that is small beside a thread's share is one piece, whose records then move while they are in
  /// the cache. The pieces of the others are all counted first.
  void sort_pass(std::size_t set) {
    Index records = 0;
    for (const Stretch& stretch : open_) records += stretch.records[set].size();
    const int team = team_for_points(records, region_.threads());
    const Index small = team == 1 ? records : std::max<Index>(2048, records / 4 / team);
    std::vector<Piece> pieces;
    std::vector<Piece> wholes;
    std::vector<BucketGroup> groups;
    Index all_counts = 0;
    for (const Stretch& stretch : open_) {
      const Range own = stretch.records[set];
      if (own.size() <= small) {
        wholes.push_back({&stretch, own, -1});
        continue;
      }
      const Index parts = ceil_div(own.size(), std::min(small, piece_records_));
      const Range counts{all_counts, all_counts + parts * stretch.buckets()};
      for (Index part = 0; part < parts; ++part, all_counts += stretch.buckets())
        pieces.push_back({&stretch, share(own, parts, part), all_counts});
      for (Index bucket = 0; bucket < stretch.buckets(); bucket += 8)
        groups.push_back({&stretch, bucket, counts});
    }
    const Index buckets = open_.back().first_bucket + open_.back().buckets();
    starts_[set].hold(buckets);
    totals_[set].hold(buckets);
    counts_.hold(all_counts);
    for_each(team, pieces,
             [&](const Piece& piece, Worker& /*worker*/) { count(set, piece, &counts_[piece.first_count]); });
    for_each(threads_worth_waking(all_counts, 4096, team), groups,
             [&](const BucketGroup& group, Worker& /*worker*/) { add_up(set, group); });
    pieces.insert(pieces.end(), wholes.begin(), wholes.end());
    for_each(team, pieces, [&](const Piece& piece, Worker& worker) {
      move(set, piece);
      worker.count({.bytes = piece.records.size() * 3 * record_bytes});
    });
    std::swap(sets_[set].sorted, sets_[set].spare);
    reductions_.sum(totals_[set].part({0, buckets}));
  }

  void count(std::size_t set, const Piece& piece, Index* counts) const {
    const Faces faces(tree_, tree_.nodes[piece.stretch->node]);
    const int unused_bits = 3 * (levels_in_a_pass - piece.stretch->levels);
    const Record* from = sets_[set].sorted.data();
    std::fill_n(counts, piece.stretch->buckets(), 0);
    const Range records = piece.records;
    for (Index i = records.begin; i < records.end; i += 2) {
      const Index next = std::min(i + 1, records.end - 1);
      const Faces::Digits digits = faces.digits_of(from[i].at, from[next].at);
      digits_[i] = static_cast<std::uint16_t>(digits[0] >> unused_bits);
      digits_[next] = static_cast<std::uint16_t>(digits[1] >> unused_bits);
    }
    for (Index i = records.begin; i < records.end; ++i) ++counts[digits_[i]];
  }

  /// Turns each piece's count into that of the pieces before it.
  void add_up(std::size_t set, const BucketGroup& group) const {
    std::array<Index, 8> sums{};
    for (Index at = group.counts.begin; at < group.counts.end; at += group.stretch->buckets()) {
      for (int i = 0; i < 8; ++i) sums[i] += std::exchange(counts_[at + group.first_bucket + i], sums[i]);
    }
    std::ranges::copy(sums, &totals_[set][group.stretch->first_bucket + group.first_bucket]);
  }

  void move(std::size_t set, const Piece& piece) const {
    const Stretch& stretch = *piece.stretch;
    Index* totals = &totals_[set][stretch.first_bucket];
    if (piece.first_count < 0) count(set, piece, totals);
    BucketCounts places;
    std::exclusive_scan(totals, totals + stretch.buckets(), places.begin(), stretch.records[set].begin);
    if (piece.records.begin == stretch.records[set].begin) {
      std::copy_n(places.begin(), stretch.buckets(), &starts_[set][stretch.first_bucket]);
    } else {
      for (Index bucket = 0; bucket < stretch.buckets(); ++bucket)
        places[bucket] += counts_[piece.first_count + bucket];
    }
    const Record* from = sets_[set].sorted.data();
    Record* to = sets_[set].spare.data();
    const Range records = piece.records;
    for (Index i = records.begin; i < records.end; ++i) to[places[digits_[i]]++] = from[i];
  }

  /// Where the sources are the targets, one set stands for both.
  std::size_t sorted_as(Set set) const { return sets_.size() == 1 ? 0 : set; }

  std::array<Index, 2> count_in(const Stretch& stretch, Range buckets) const {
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
    std::vector<int> suspects;
    std::vector<double> bounds;  // For each, the greatest of x and of -x, and so on.
    for (const Stretch& stretch : open_) {
      if (!fell_into_one_bucket({&stretch, stretch.node, {0, stretch.buckets()}})) continue;
      suspects.push_back(stretch.node);
      std::array<double, 6> greatest{};
      greatest.fill(std::numeric_limits<double>::lowest());
      for (std::size_t set = 0; set < sets_.size(); ++set) {
        for (const Record& record : sets_[set].sorted.part(stretch.records[set])) {
          for (int i = 0; i < 6; ++i)
            greatest[i] = std::max(greatest[i], i < 3 ? record.at[i] : -record.at[i - 3]);
          if (greatest[0] != -greatest[3]) break;
        }
      }
      bounds.insert(bounds.end(), greatest.begin(), greatest.end());
    }
    if (!suspects.empty()) reductions_.max(bounds);
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      const double* of = &bounds[6 * i];
      tree_.nodes[suspects[i]].coincident = of[0] == -of[3] && of[1] == -of[4] && of[2] == -of[5];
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
    in_shares(region_, team, std::ssize(forks), [&](Range mine, Worker& worker) {
      int children = 0;
      for (Index i = mine.begin; i < mine.end; ++i)
        for_each_new_child(forks[i], [&](int /*octant*/, const auto& /*count*/) { ++children; });
      numbers[worker.index() + 1] = children;
    });
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    tree_.nodes.resize(numbers.back());
    std::vector<Fates> all_fates(team);
    in_shares(region_, team, std::ssize(forks), [&](Range mine, Worker& worker) {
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
      const Stretch part = stretch_of(child);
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

  Stretch stretch_of(const Fork& fork) const {
    const Stretch& whole = *fork.stretch;
    Stretch part{fork.node};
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
    const std::vector<Range>& runs = finished_[behind][set];
    std::vector<Index> before{0};
    for (const Range run : runs) before.push_back(before.back() + run.size());
    over_points(region_, before.back(), [&](Range mine, Worker& worker) {
      for (Index i = std::ranges::upper_bound(before, mine.begin) - before.begin() - 1; before[i] < mine.end;
           ++i) {
        const Range part = common_part(mine, {before[i], before[i + 1]});
        const Index first = runs[i].begin + part.begin - before[i];
        std::copy_n(&records.spare[first], part.size(), &records.sorted[first]);
      }
      worker.count({.bytes = mine.size() * 2 * record_bytes});
    });
  }

  template <class Item, class Body>
  void for_each(int team, const std::vector<Item>& items, const Body& body) const {
    const Index count = std::ssize(items);
    in_tasks(region_, Tasks(count, HUGE_VAL, team, 1 + count / 16 / team), [&](Range task, Worker& worker) {
      for (Index i = task.begin; i < task.end; ++i) body(items[i], worker);
    });
  }

  Tree& tree_;
  std::span<Records> sets_;
  Index limit_;
  Index piece_records_;
  const Reductions& reductions_;
  const Region& region_;
  std::uint16_t* digits_;
  std::array<Buffer<Index>, 2>& starts_;
  std::array<Buffer<Index>, 2>& totals_;
  Buffer<Index>& counts_;
  int passes_ = 0;
  std::vector<Stretch> open_;
  std::vector<Stretch> next_;
  std::vector<Fork> forks_;
  /// After an even and an odd number of passes, for each set.
  std::array<std::array<std::vector<Range>, 2>, 2> finished_;
};

}  // namespace

void Sorter::grow(From start, Tree& tree, std::span<Records> sets, Index limit, Index piece_records,
                  const Reductions& reductions, const Region& region) {
  for (Records& records : sets) records.spare.hold(records.count);
  Growth(tree, sets, limit, piece_records, reductions, region, room_).run(start);
}

}  // namespace roofbeam::fmm::cpu
