#include "miniapps/fmm/cpu/sorter.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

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
  Index first_count;
};

/// Finds the box three levels below a node that holds a point.
class Faces {
 public:
  Faces(const Tree& tree, const Node& node) {
    for (int axis = 0; axis < 3; ++axis) place(node.centre, axis, tree.side_of(node) / 4, 1);
  }

  unsigned digits_of(const Position& at) const {
    static_assert(levels_in_a_pass == 3);
    static constexpr std::array<unsigned, 8> spread{0, 1, 8, 9, 64, 65, 72, 73};
    unsigned digits = 0;
    for (int axis = 0; axis < 3; ++axis) {
      std::size_t heap = 1;
      for (int level = 0; level < 3; ++level)
        heap = 2 * heap + static_cast<std::size_t>(at[axis] >= least_above_[axis][heap]);
      digits |= spread[heap - 8] << axis;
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
         const Region& region, std::uint16_t* digits)
      : tree_(tree),
        sets_(sets),
        limit_(limit),
        piece_records_(piece_records),
        reductions_(reductions),
        region_(region),
        digits_(digits) {}

  void run() {
    enqueue({0, {Range{0, sets_.front().count}, Range{0, sets_.back().count}}});
    while (!next_.empty()) {
      open_ = std::exchange(next_, {});
      const Index buckets = open_.back().first_bucket + open_.back().buckets();
      for (std::size_t set = 0; set < sets_.size(); ++set) sort_pass(set, buckets);
      ++passes_;
      if (sets_.size() == 1) {
        starts_[target_set] = starts_[source_set];
        totals_[target_set] = totals_[source_set];
      }
      mark_coincident();
      for (const Stretch& stretch : open_) descend(stretch, stretch.node, {0, stretch.buckets()});
    }
    settle();
  }

 private:
  /// For the next pass, unless it is a finished leaf.
  void enqueue(Stretch stretch) {
    Node& node = tree_.nodes[stretch.node];
    node.first = {stretch.records[0].begin, stretch.records[1].begin};
    if (node.is_leaf() && node.size() > limit_ && tree_.side_of(node) < smallest_side) node.coincident = true;
    if (!must_split(node)) {
      finished_[passes_ % 2].push_back(stretch);
      return;
    }
    stretch.levels = 1;
    while (stretch.levels < levels_in_a_pass && node.size() > limit_ * stretch.buckets() / 2)
      ++stretch.levels;
    stretch.first_bucket = next_.empty() ? 0 : next_.back().first_bucket + next_.back().buckets();
    next_.push_back(stretch);
  }

  bool must_split(const Node& node) const {
    return tree_.has_part_in(node) && (!node.is_leaf() || tree_.is_too_full(node, limit_));
  }

  void sort_pass(std::size_t set, Index buckets) {
    std::vector<Piece> pieces;
    Index all_counts = 0;
    for (const Stretch& stretch : open_) {
      const Range records = stretch.records[set];
      const Index parts = ceil_div(records.size(), piece_records_);
      for (Index part = 0; part < parts; ++part, all_counts += stretch.buckets())
        pieces.push_back({&stretch, share(records, parts, part), all_counts});
    }
    std::vector<Index> counts(all_counts);
    const Record* from = sets_[set].sorted.data();
    for_each(pieces, [&](const Piece& piece, Worker& /*worker*/) {
      const Faces faces(tree_, tree_.nodes[piece.stretch->node]);
      const int unused_bits = 3 * (levels_in_a_pass - piece.stretch->levels);
      Index* count = &counts[piece.first_count];
      for (Index i = piece.records.begin; i < piece.records.end; ++i) {
        digits_[i] = static_cast<std::uint16_t>(faces.digits_of(from[i].at) >> unused_bits);
        ++count[digits_[i]];
      }
    });
    counts_to_places(set, buckets, pieces, counts);
    Record* to = sets_[set].spare.data();
    for_each(pieces, [&](const Piece& piece, Worker& worker) {
      Index* place = &counts[piece.first_count];
      for (Index i = piece.records.begin; i < piece.records.end; ++i) to[place[digits_[i]]++] = from[i];
      worker.count({.bytes = piece.records.size() * 3 * record_bytes});
    });
    std::swap(sets_[set].sorted, sets_[set].spare);
  }

  void counts_to_places(std::size_t set, Index buckets, std::span<const Piece> pieces,
                        std::vector<Index>& counts) {
    starts_[set].resize(buckets);
    totals_[set].resize(buckets);
    for (const Stretch& stretch : open_) {
      const auto own = pieces.first(ceil_div(stretch.records[set].size(), piece_records_));
      pieces = pieces.subspan(own.size());
      Index place = stretch.records[set].begin;
      for (Index bucket = 0; bucket < stretch.buckets(); ++bucket) {
        const Index start = starts_[set][stretch.first_bucket + bucket] = place;
        for (const Piece& piece : own) place += std::exchange(counts[piece.first_count + bucket], place);
        totals_[set][stretch.first_bucket + bucket] = place - start;
      }
    }
    reductions_.sum(totals_[set]);
  }

  std::array<Index, 2> count_in(const Stretch& stretch, Range buckets) const {
    const auto sum = [&](Set set) {
      const auto first = totals_[set].begin() + stretch.first_bucket;
      return std::accumulate(first + buckets.begin, first + buckets.end, Index{0});
    };
    return {sum(source_set), sum(target_set)};
  }

  bool fell_into_one_bucket(const Stretch& stretch) const {
    const Node& node = tree_.nodes[stretch.node];
    for (Index bucket = 0; node.is_leaf() && bucket < stretch.buckets(); ++bucket) {
      const auto count = count_in(stretch, {bucket, bucket + 1});
      if (count[source_set] + count[target_set] > 0) return count == node.count;
    }
    return false;
  }

  /// Points that no pass can part would be split for ever, and then summed in pairs.
  void mark_coincident() {
    std::vector<int> suspects;
    std::vector<double> bounds;  // For each, the greatest of x and of -x, and so on.
    for (const Stretch& stretch : open_) {
      if (!fell_into_one_bucket(stretch)) continue;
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

  void descend(const Stretch& stretch, int number, Range buckets) {
    Stretch part{number};
    for (const Set set : {source_set, target_set}) {
      const Index* starts = &starts_[set][stretch.first_bucket];
      part.records[set] = {starts[buckets.begin],
                           buckets.end == stretch.buckets() ? stretch.records[set].end : starts[buckets.end]};
    }
    if (buckets.size() == 1 || !must_split(tree_.nodes[number])) {
      enqueue(part);
      return;
    }
    tree_.nodes[number].first = {part.records[0].begin, part.records[1].begin};
    const bool is_new = tree_.nodes[number].is_leaf();
    for (int octant = 0; is_new && octant < 8; ++octant) {
      const auto count = count_in(stretch, share(buckets, 8, octant));
      if (count[source_set] + count[target_set] > 0) tree_.add_child(number, octant, count);
    }
    for (int octant = 0; octant < 8; ++octant) {
      if (const int child = tree_.nodes[number].child(octant); child != no_node)
        descend(stretch, child, share(buckets, 8, octant));
    }
  }

  /// Each pass swaps the two buffers, and finished leaves stay behind. The fewer records are moved.
  void settle() {
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      int behind = (passes_ + 1) % 2;
      Index left = 0;
      for (const Stretch& leaf : finished_[behind]) left += leaf.records[set].size();
      Records& records = sets_[set];
      if (2 * left > records.count) {
        std::swap(records.sorted, records.spare);
        behind = 1 - behind;
      }
      region_.parallel([&](Worker& worker) {
        const Range mine = worker.share({0, std::ssize(finished_[behind])});
        for (const Stretch& leaf : std::span(finished_[behind]).subspan(mine.begin, mine.size())) {
          std::ranges::copy(records.spare.part(leaf.records[set]), &records.sorted[leaf.records[set].begin]);
          worker.count({.bytes = leaf.records[set].size() * 2 * record_bytes});
        }
      });
    }
  }

  template <class Body>
  void for_each(const std::vector<Piece>& pieces, const Body& body) const {
    region_.parallel([&](Worker& worker) {
#pragma omp for schedule(guided) nowait
      for (const Piece& piece : pieces) body(piece, worker);
    });
  }

  Tree& tree_;
  std::span<Records> sets_;
  Index limit_;
  Index piece_records_;
  const Reductions& reductions_;
  const Region& region_;
  std::uint16_t* digits_;
  int passes_ = 0;
  std::vector<Stretch> open_;
  std::vector<Stretch> next_;
  std::array<std::vector<Stretch>, 2> finished_;  ///< After an even and an odd number of passes.
  std::array<std::vector<Index>, 2> starts_;      ///< Of each bucket of the open stretches, on this rank.
  std::array<std::vector<Index>, 2> totals_;
};

}  // namespace

void Sorter::grow(Tree& tree, std::span<Records> sets, Index limit, Index piece_records,
                  const Reductions& reductions, const Region& region) {
  for (Records& records : sets) records.spare.hold(records.count);
  Growth(tree, sets, limit, piece_records, reductions, region,
         digits_.hold(std::max(sets.front().count, sets.back().count)))
      .run();
}

}  // namespace roofbeam::fmm::cpu
