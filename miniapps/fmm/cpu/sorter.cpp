#include "miniapps/fmm/cpu/sorter.hpp"

#include <algorithm>
#include <numeric>

#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm::cpu {
namespace {

constexpr Index record_bytes = sizeof(Record);

/// The part of a stretch that one thread sorts.
struct Piece {
  const BoxStretch* stretch;
  Range records;
  Index first_count;  ///< Negative if it is the whole stretch.
};

/// Neighbouring buckets of a stretch that has several pieces.
struct BucketGroup {
  const BoxStretch* stretch;
  Index first_bucket;
  Range counts;  ///< Of all its pieces.
};

using BucketCounts = std::array<Index, 1 << 3 * levels_in_a_pass>;
using Pair [[gnu::vector_size(16)]] = double;
using Digits [[gnu::vector_size(16)]] = std::int64_t;

/// Of two points at once. A level's digit is the parity of the planes below a point, down to that level.
Digits digits_of(const InnerFaces& faces, const Position& one, const Position& other) {
  Digits digits{};
  for (int axis = 0; axis < 3; ++axis) {
    const Pair at{one[axis], other[axis]};
    const auto is_above = [&](int plane) { return static_cast<Digits>(at >= faces[axis][plane]); };
    const Digits first = is_above(1);
    const Digits second = first ^ is_above(2) ^ is_above(3);
    const Digits third = second ^ is_above(4) ^ is_above(5) ^ is_above(6) ^ is_above(7);
    digits |= (first & 64 << axis) | (second & 8 << axis) | (third & 1 << axis);
  }
  return digits;
}

class ThreadedPass {
 public:
  ThreadedPass(const Region& region, const SortPass& pass, const Records& records, Index piece_records,
               std::uint16_t* digits, Buffer<Index>& counts)
      : region_(region),
        pass_(pass),
        records_(records),
        piece_records_(piece_records),
        digits_(digits),
        counts_(counts) {}

  /// A stretch that is small beside a thread's share is one piece, whose records then move while they are in
  /// the cache. The pieces of the others are all counted first.
  void run() {
    Index records = 0;
    for (const BoxStretch& stretch : pass_.stretches) records += stretch.records[pass_.set].size();
    const int team = team_for_points(records, region_.threads());
    const Index small = team == 1 ? records : std::max<Index>(2048, records / 4 / team);
    std::vector<Piece> pieces;
    std::vector<Piece> wholes;
    std::vector<BucketGroup> groups;
    Index all_counts = 0;
    for (const BoxStretch& stretch : pass_.stretches) {
      const Range own = stretch.records[pass_.set];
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
    counts_.hold(all_counts);
    for_each(team, pieces,
             [&](const Piece& piece, Worker& /*worker*/) { count(piece, &counts_[piece.first_count]); });
    for_each(threads_worth_waking(all_counts, 4096, team), groups,
             [&](const BucketGroup& group, Worker& /*worker*/) { add_up(group); });
    pieces.insert(pieces.end(), wholes.begin(), wholes.end());
    for_each(team, pieces, [&](const Piece& piece, Worker& worker) {
      move(piece);
      worker.count({.bytes = piece.records.size() * 3 * record_bytes});
    });
  }

 private:
  void count(const Piece& piece, Index* counts) const {
    const InnerFaces faces = inner_faces(pass_.tree, pass_.tree.nodes[piece.stretch->node]);
    const int unused_bits = 3 * (levels_in_a_pass - piece.stretch->levels);
    const Record* from = records_.sorted.data();
    std::fill_n(counts, piece.stretch->buckets(), 0);
    const Range records = piece.records;
    for (Index i = records.begin; i < records.end; i += 2) {
      const Index next = std::min(i + 1, records.end - 1);
      const Digits digits = digits_of(faces, from[i].at, from[next].at);
      digits_[i] = static_cast<std::uint16_t>(digits[0] >> unused_bits);
      digits_[next] = static_cast<std::uint16_t>(digits[1] >> unused_bits);
    }
    for (Index i = records.begin; i < records.end; ++i) ++counts[digits_[i]];
  }

  /// Turns each piece's count into that of the pieces before it.
  void add_up(const BucketGroup& group) const {
    std::array<Index, 8> sums{};
    for (Index at = group.counts.begin; at < group.counts.end; at += group.stretch->buckets()) {
      for (int i = 0; i < 8; ++i) sums[i] += std::exchange(counts_[at + group.first_bucket + i], sums[i]);
    }
    std::ranges::copy(sums, &pass_.counts[group.stretch->first_bucket + group.first_bucket]);
  }

  void move(const Piece& piece) const {
    const BoxStretch& stretch = *piece.stretch;
    Index* totals = &pass_.counts[stretch.first_bucket];
    if (piece.first_count < 0) count(piece, totals);
    BucketCounts places;
    std::exclusive_scan(totals, totals + stretch.buckets(), places.begin(), stretch.records[pass_.set].begin);
    if (piece.records.begin == stretch.records[pass_.set].begin) {
      std::copy_n(places.begin(), stretch.buckets(), &pass_.starts[stretch.first_bucket]);
    } else {
      for (Index bucket = 0; bucket < stretch.buckets(); ++bucket)
        places[bucket] += counts_[piece.first_count + bucket];
    }
    const Record* from = records_.sorted.data();
    Record* to = records_.spare.data();
    const Range records = piece.records;
    for (Index i = records.begin; i < records.end; ++i) to[places[digits_[i]]++] = from[i];
  }

  template <class Item, class Body>
  void for_each(int team, const std::vector<Item>& items, const Body& body) const {
    const Index count = std::ssize(items);
    in_tasks(region_, Tasks(count, HUGE_VAL, team, 1 + count / 16 / team), [&](Range task, Worker& worker) {
      for (Index i = task.begin; i < task.end; ++i) body(items[i], worker);
    });
  }

  const Region& region_;
  const SortPass& pass_;
  const Records& records_;
  Index piece_records_;
  std::uint16_t* digits_;
  Buffer<Index>& counts_;
};

}  // namespace

void Sorter::sort_pass(const Region& region, const SortPass& pass, const Records& records) {
  ThreadedPass(region, pass, records, piece_records_, digits_.hold(records.count), counts_).run();
}

void Sorter::widen_bounds(const Records& records, std::span<const Range> runs, std::span<Bounds> bounds) {
  for (std::size_t i = 0; i < runs.size(); ++i) widen(bounds[i], records.sorted.data(), runs[i]);
}

void Sorter::copy_back(const Region& region, const Records& records, std::span<const Range> runs) {
  std::vector<Index> before{0};
  for (const Range run : runs) before.push_back(before.back() + run.size());
  over_points(region, before.back(), [&](Range mine, Worker& worker) {
    for (Index i = std::ranges::upper_bound(before, mine.begin) - before.begin() - 1; before[i] < mine.end;
         ++i) {
      const Range part = common_part(mine, {before[i], before[i + 1]});
      const Index first = runs[i].begin + part.begin - before[i];
      std::copy_n(&records.spare[first], part.size(), &records.sorted[first]);
    }
    worker.count({.bytes = mine.size() * 2 * record_bytes});
  });
}

}  // namespace roofbeam::fmm::cpu
