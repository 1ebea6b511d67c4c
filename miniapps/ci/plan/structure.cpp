#include "miniapps/ci/plan/structure.hpp"

#include <algorithm>

namespace roofbeam::ci {
namespace {

/// Each intermediate counts once or, given their ranges of members, as often as those take up lanes.
SectorTable count_jumps(const Side& side, const Intermediates& intermediates,
                        std::span<const Range> members = {}, Index lanes = 1) {
  SectorTable jumps(side);
  std::vector<LinkRun> runs;
  for (Index i = 0; i < intermediates.size(); ++i) {
    find_runs(side, intermediates[i], std::array{side.size()}, runs);
    for (const LinkRun& to : runs) {
      for (const LinkRun& from : runs)
        jumps(to.sector, from.sector) +=
            to.count * from.count * (members.empty() ? 1 : round_up(members[i].size(), lanes));
    }
  }
  return jumps;
}

/// From a table by sectors of columns to one by sectors of rows.
SectorTable sum_over_partners(const Basis& basis, SectorTable jumps) {
  const std::vector<Sector>& sectors = basis.side(columns).sectors;
  for (Index to = 0; to < std::ssize(sectors); ++to) {
    for (Index from = 0; from < std::ssize(sectors); ++from)
      jumps(to, from) += from > sectors[from].family.begin ? jumps(to, from - 1) : 0;
    for (Index from = 0; to > sectors[to].family.begin && from < std::ssize(sectors); ++from)
      jumps(to, from) += jumps(to - 1, from);
  }
  const std::vector<Sector>& of_rows = basis.side(rows).sectors;
  SectorTable sums(basis.side(rows));
  for (Index to = 0; to < std::ssize(of_rows); ++to) {
    for (Index from = 0; from < std::ssize(of_rows); ++from)
      sums(to, from) = jumps(of_rows[to].partner_sectors.end - 1, of_rows[from].partner_sectors.end - 1);
  }
  return sums;
}

std::vector<RowMoves> count_row_moves(const Basis& basis, const IntermediateSectors& sectors, Index lanes) {
  std::vector<RowMoves> moves;
  for (const Sector& of_rows : basis.side(rows).sectors) {
    RowMoves& sum = moves.emplace_back();
    for (Index sector = 0; sector < sectors.slots.size(); ++sector) {
      const Index pairs = std::ssize(links_within(sectors.slots[sector], of_rows.partners));
      sum.pairs += pairs;
      sum.lanes += pairs * round_up(sectors.members[sector].size(), lanes);
    }
  }
  return moves;
}

Intermediates like_if_any(const Side& side, const TableMaker& make_table) {
  return make_table ? like_intermediates(side, make_table) : Intermediates();
}

Intermediates mixed_if_any(const Basis& basis, int which, const TableMaker& make_table) {
  return make_table && basis.side(1 - which).particles > 0
             ? mixed_intermediates(basis.side(which), make_table)
             : Intermediates();
}

}  // namespace

void find_runs(const Side& side, std::span<const Removal> links, std::span<const Index> cuts,
               std::vector<LinkRun>& runs) {
  runs.clear();
  Index end = 0;
  for (const Removal& link : links) {
    if (link.determinant >= end) {
      const auto cut = std::ranges::upper_bound(cuts, link.determinant);
      runs.push_back({side.sector_of[link.determinant], to_int(cut - cuts.begin()), 0});
      end = std::min(*cut, side.sector(link.determinant).determinants.end);
      // Without truncation, the links of a like intermediate are nearly always one run.
      if (links.back().determinant < end) {
        runs.back().count = links.data() + links.size() - &link;
        return;
      }
    }
    ++runs.back().count;
  }
}

double sum_over_jumps(const Side& side, const SectorTable& table, std::span<const Removal> from,
                      std::span<const Removal> to) {
  std::vector<LinkRun> origins;
  std::vector<LinkRun> ends;
  origins.reserve(from.size());
  ends.reserve(to.size());
  find_runs(side, from, std::array{side.size()}, origins);
  find_runs(side, to, std::array{side.size()}, ends);
  double sum = 0;
  for (const LinkRun& end : ends) {
    for (const LinkRun& origin : origins)
      sum += real(end.count * origin.count * table(end.sector, origin.sector));
  }
  return sum;
}

Structure::Structure(const Space& space, const Nucleus& nucleus, const Target& target, Index ranks,
                     const TableMaker& make_table)
    : lanes(target.lanes()),
      basis(space, nucleus),
      like{like_if_any(basis.side(rows), make_table), like_if_any(basis.side(columns), make_table)},
      mixed{mixed_if_any(basis, rows, make_table), mixed_if_any(basis, columns, make_table)},
      mixed_sectors{group_by_numbers(basis.side(rows), mixed[rows]),
                    group_by_numbers(basis.side(columns), mixed[columns])},
      places{PairPlaces(), like_places(basis.side(rows), like[rows]),
             like_places(basis.side(columns), like[columns]),
             mixed_places(basis, {nucleus.twice_m, nucleus.parity, basis.most_weight()}, mixed_sectors)},
      like_jumps{count_jumps(basis.side(rows), like[rows]), count_jumps(basis.side(columns), like[columns])},
      column_jumps(sum_over_partners(basis, like_jumps[columns])),
      mixed_jumps(sum_over_partners(basis, count_jumps(basis.side(columns), mixed[columns]))),
      dense_mixed_jumps(sum_over_partners(
          basis,
          count_jumps(basis.side(columns), mixed_sectors[columns].slots, mixed_sectors[columns].members))),
      issued_mixed_jumps(
          sum_over_partners(basis, count_jumps(basis.side(columns), mixed_sectors[columns].slots,
                                               mixed_sectors[columns].members, lanes))),
      row_moves(count_row_moves(basis, mixed_sectors[columns], lanes)) {
  row_groups = group_rows(*this, target, ranks);
}

std::string_view Structure::name(int term) const {
  if (term == diagonal_term) return "spe";
  if (term == mixed_term) return "pn";
  return basis.side(term - rows_term).species == proton ? "pp" : "nn";
}

Index Structure::bytes(Index sharing) const {
  Index total = std::ssize(basis.row_starts()) * double_bytes + row_groups.bytes();
  for (const int which : {rows, columns}) {
    const Side& side = basis.side(which);
    total += like[which].bytes(sharing) + mixed[which].bytes(sharing) +
             side.size() * (side.particles + 1) * Index{sizeof(StateNumber)};
  }
  for (const PairPlaces& each : places) total += each.bytes();
  return total;
}

}  // namespace roofbeam::ci
