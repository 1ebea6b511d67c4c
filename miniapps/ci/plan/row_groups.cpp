#include "miniapps/ci/plan/row_groups.hpp"

#include <algorithm>

#include "miniapps/ci/plan/structure.hpp"

namespace roofbeam::ci {
namespace {

class RowGrouper {
 public:
  RowGrouper(const Structure& structure, const Target& target, Index ranks)
      : structure_(structure),
        sectors_(structure.mixed_sectors[rows]),
        cached_bytes_(target.core_cache_bytes +
                      std::min(most_shared_bytes, target.last_cache_bytes / target.last_cache_cores)),
        reached_(structure.basis.side(rows).states.size()) {
    double total = 0;
    for (Index sector = 0; sector < sectors_.slots.size(); ++sector)
      total += cycles_of_a_single(sector) * real(sectors_.members[sector].size());
    // Groups take about half the time of singles, and each thread should have two.
    const Index workers = ranks * target.threads;
    most_cycles_ = workers == 1 ? total : total / real(4 * workers);
  }

  void add_sector(Index sector, RowGroups& all) {
    const Range members = sectors_.members[sector];
    const Index width = best_width(sector);
    for (Index i = members.begin; width == 0 && i < members.end; ++i) all.singles.push_back(i);
    for (Index i = 0; width > 0 && i < ceil_div(members.size(), width); ++i)
      all.groups.push_back(make_group(sector, width, i));
  }

 private:
  /// Idle cores leave more of the last cache, but a strip is slow by then.
  static constexpr Index most_shared_bytes = Index{4} << 20;

  double cycles_of_a_single(Index sector) const {
    const Range members = sectors_.members[sector];
    const std::span<const Removal> links = structure_.mixed[rows][members.begin + members.size() / 2];
    return single_cycles(structure_, links, links);
  }

  /// By a few samples of each. Zero for singles.
  Index best_width(Index sector) {
    constexpr Index most_samples = 8;
    const Index lines = entries_of(structure_.basis, sectors_.slots[sector]);
    double least = cycles_of_a_single(sector);
    Index best = 0;
    for (Index vectors = 1; vectors <= panel_vectors && lines <= most_lines; ++vectors) {
      const Index width = vectors * structure_.lanes;
      if (2 * lines * width * double_bytes > cached_bytes_) break;
      const Index groups = ceil_div(sectors_.members[sector].size(), width);
      const Index samples = std::min(groups, most_samples);
      double cycles = 0;
      Index members = 0;
      for (Index sample = 0; sample < samples; ++sample) {
        const RowGroup group = make_group(sector, width, share(groups, samples, sample).begin);
        const std::vector<Removal> slots = group.slots_within({0, structure_.basis.side(rows).size()});
        cycles += group_cycles(structure_, group.members.size(), slots, slots);
        members += group.members.size();
      }
      if (cycles / real(samples) > most_cycles_ || cycles / real(members) >= least) continue;
      least = cycles / real(members);
      best = width;
    }
    return best;
  }

  RowGroup make_group(Index sector, Index width, Index index) {
    const Range all = sectors_.members[sector];
    RowGroup group{share_in_grains(all, structure_.lanes, ceil_div(all.size(), width), index)};
    for (const Removal& slot : sectors_.slots[sector]) reached_[slot.taken] = {slot.taken, INT32_MAX, -1};
    for (Index member = group.members.begin; member < group.members.end; ++member) {
      for (const Removal& link : structure_.mixed[rows][member]) {
        GroupSlot& slot = reached_[link.taken];
        slot.lowest_row = std::min(slot.lowest_row, link.determinant);
        slot.highest_row = std::max(slot.highest_row, link.determinant);
      }
    }
    group.slots.reserve(sectors_.slots[sector].size());
    for (const Removal& slot : sectors_.slots[sector]) {
      if (reached_[slot.taken].highest_row >= 0) group.slots.push_back(reached_[slot.taken]);
    }
    return group;
  }

  const Structure& structure_;
  const IntermediateSectors& sectors_;
  Index cached_bytes_;
  double most_cycles_;              ///< Of one group.
  std::vector<GroupSlot> reached_;  ///< By state.
};

}  // namespace

std::vector<Removal> RowGroup::slots_within(Range some_rows) const {
  std::vector<Removal> links;
  for (const GroupSlot& slot : slots) {
    const Range reached = common_part(some_rows, {slot.lowest_row, slot.highest_row + 1});
    if (reached.empty()) continue;
    links.reserve(slots.size());
    links.push_back({to_int(reached.begin), slot.state});
  }
  return links;
}

Index RowGroups::bytes() const {
  std::size_t total = singles.size() * sizeof(Index) + groups.size() * sizeof(RowGroup);
  for (const RowGroup& group : groups) total += group.slots.capacity() * sizeof(GroupSlot);
  return static_cast<Index>(total);
}

RowGroups group_rows(const Structure& structure, const Target& target, Index ranks) {
  RowGrouper grouper(structure, target, ranks);
  RowGroups all;
  for (Index sector = 0; sector < structure.mixed_sectors[rows].slots.size(); ++sector)
    grouper.add_sector(sector, all);
  return all;
}

Index entries_of(const Basis& basis, std::span<const Removal> links) {
  Index entries = 0;
  for (const Removal& link : links) entries += basis.side(rows).sector(link.determinant).partners.size();
  return entries;
}

double multiply_cycles(Index vectors) {
  // Spreading the element over the lanes costs more than a multiply-add.
  return 0.7 + 0.4 * real(vectors);
}

double single_cycles(const Structure& structure, std::span<const Removal> from, std::span<const Removal> to) {
  constexpr double of_a_lane = 3;
  constexpr double of_a_pair = 15;
  constexpr double of_a_row = 100;
  const Side& side = structure.basis.side(rows);
  double cycles = multiply_cycles(2) * sum_over_jumps(side, structure.issued_mixed_jumps, from, to) /
                  real(2 * structure.lanes);
  for (const std::span<const Removal> links : {from, to}) {
    for (const Removal& link : links) {
      const RowMoves& moves = structure.row_moves[side.sector_of[link.determinant]];
      cycles += of_a_lane * real(moves.lanes) + of_a_pair * real(moves.pairs) + of_a_row;
    }
  }
  return cycles;
}

double group_cycles(const Structure& structure, Index members, std::span<const Removal> from,
                    std::span<const Removal> to) {
  constexpr double of_a_link = 4;
  constexpr double of_a_linked_vector = 1;
  constexpr double of_a_packed_lane = 1;
  constexpr double of_a_row = 4;
  const Basis& basis = structure.basis;
  const Index vectors = ceil_div(members, structure.lanes);
  const double width = real(vectors * structure.lanes);
  const double of_a_line = basis.side(columns).particles * (of_a_link + of_a_linked_vector * real(vectors)) +
                           of_a_packed_lane * width;
  return multiply_cycles(vectors) * sum_over_jumps(basis.side(rows), structure.mixed_jumps, from, to) +
         of_a_line * real(entries_of(basis, from) + entries_of(basis, to)) +
         of_a_row * width * real(std::ssize(from) + std::ssize(to));
}

}  // namespace roofbeam::ci
