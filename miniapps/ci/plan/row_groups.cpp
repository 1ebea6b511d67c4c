#include "miniapps/ci/plan/row_groups.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/thread_bound.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"
#include "miniapps/ci/plan/structure.hpp"

namespace roofbeam::ci {
namespace {

/// Idle cores leave more of the last cache, but a strip is slow by then.
constexpr Index most_shared_bytes = Index{4} << 20;

Index shared_cache_bytes(const Target& target) {
  return std::min(most_shared_bytes, target.last_cache_share());
}

/// One way to go through a sector.
struct Filling {
  Index width = 0;      ///< Zero for singles.
  double cycles = 0;    ///< In all.
  double repeated = 0;  ///< What each piece of a group does again.

  /// Groups are cut about once for each thread's `share` of the work.
  double cycles_within(double share) const {
    return repeated < share / 2 ? cycles * share / (share - repeated) : HUGE_VAL;
  }
};

class RowGrouper {
 public:
  RowGrouper(const Structure& structure, Index sector)
      : structure_(structure),
        members_(structure.mixed_sectors[rows].members[sector]),
        slots_(structure.mixed_sectors[rows].slots[sector]),
        reached_(structure.basis.side(rows).states.size()) {}

  /// Those whose strips fit, by a few samples of each.
  std::vector<Filling> fillings(Index cached_bytes) {
    constexpr Index most_samples = 8;
    const std::span<const Removal> links = structure_.mixed[rows][members_.begin + members_.size() / 2];
    std::vector<Filling> all{{0, single_cycles(structure_, links, links) * real(members_.size())}};
    const Index lines = entries_of(structure_.basis, slots_);
    for (Index vectors = 1; vectors <= panel_vectors && lines <= most_lines; ++vectors) {
      const Index width = vectors * structure_.lanes;
      if (2 * lines * width * double_bytes > cached_bytes) break;
      const Index groups = ceil_div(members_.size(), width);
      const Index samples = std::min(groups, most_samples);
      Filling& filling = all.emplace_back(Filling{width});
      Index members = 0;
      for (Index sample = 0; sample < samples; ++sample) {
        const RowGroup group = make_group(width, share(groups, samples, sample).begin);
        const std::vector<Removal> slots = group.slots_within({0, structure_.basis.side(rows).size()});
        filling.cycles += group_cycles(structure_, group.members.size(), slots, slots);
        filling.repeated += group_cycles(structure_, group.members.size(), slots, {}) / real(samples);
        members += group.members.size();
      }
      filling.cycles *= real(members_.size()) / real(members);
    }
    return all;
  }

  RowGroups fill(Index width) {
    RowGroups made;
    for (Index i = members_.begin; width == 0 && i < members_.end; ++i) made.singles.push_back(i);
    for (Index i = 0; width > 0 && i < ceil_div(members_.size(), width); ++i)
      made.groups.push_back(make_group(width, i));
    return made;
  }

 private:
  RowGroup make_group(Index width, Index index) {
    RowGroup group{share_in_grains(members_, structure_.lanes, ceil_div(members_.size(), width), index)};
    for (const Removal& slot : slots_) reached_[slot.taken] = {slot.taken, INT32_MAX, -1};
    for (Index member = group.members.begin; member < group.members.end; ++member) {
      for (const Removal& link : structure_.mixed[rows][member]) {
        GroupSlot& slot = reached_[link.taken];
        slot.lowest_row = std::min(slot.lowest_row, link.determinant);
        slot.highest_row = std::max(slot.highest_row, link.determinant);
      }
    }
    group.slots.reserve(slots_.size());
    for (const Removal& slot : slots_) {
      if (reached_[slot.taken].highest_row >= 0) group.slots.push_back(reached_[slot.taken]);
    }
    return group;
  }

  const Structure& structure_;
  Range members_;
  std::span<const Removal> slots_;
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
  const Index sectors = structure.mixed_sectors[rows].slots.size();
  const Index links = std::ssize(structure.mixed[rows].links);
  std::vector<std::vector<Filling>> fillings(sectors);
  make_side_by_side(sectors, links, [&](Index sector) {
    fillings[sector] =
        RowGrouper(structure, sector).fillings(target.core_cache_bytes + shared_cache_bytes(target));
  });
  double total = 0;
  for (const std::vector<Filling>& some : fillings)
    total += std::ranges::min(some, {}, &Filling::cycles).cycles;
  const Index workers = ranks * threads_for_cycles(total / real(ranks), target.threads);
  std::vector<RowGroups> of_sectors(sectors);
  make_side_by_side(sectors, links, [&](Index sector) {
    const Filling best = std::ranges::min(fillings[sector], {}, [&](const Filling& each) {
      return workers == 1 ? each.cycles : each.cycles_within(total / real(workers));
    });
    of_sectors[sector] = RowGrouper(structure, sector).fill(best.width);
  });
  RowGroups all{.usual_patch = std::max(target.core_cache_bytes, shared_cache_bytes(target)) / double_bytes};
  for (RowGroups& some : of_sectors) {
    std::ranges::move(some.groups, std::back_inserter(all.groups));
    all.singles.insert(all.singles.end(), some.singles.begin(), some.singles.end());
  }
  return all;
}

int threads_for_cycles(double cycles, int all) {
  return threads_worth_waking(static_cast<Index>(cycles / cycles_worth_a_thread), 1, all);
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
