#include "miniapps/ci/plan/panels.hpp"

#include <algorithm>

#include "miniapps/ci/plan/like_tasks.hpp"
#include "miniapps/ci/plan/tasks.hpp"

namespace roofbeam::ci {
namespace {

constexpr Index code_bytes = sizeof(std::uint32_t);

/// Every sector of spectators has its own list of links, and a rank needs those of its own strips.
Index bytes_of_like(const Structure& structure, int which, Index ranks, int threads) {
  const Index each = like_links(structure.basis.side(which));
  if (each == 0) return 0;
  Index links = 0;
  Index most_strips = 0;
  Index largest_strip = 0;
  Index entries = 0;
  for (const Sector& sector : structure.basis.side(1 - which).sectors) {
    const Index width = std::min(strip_width(structure, which, sector, structure.lanes),
                                 round_up(sector.determinants.size(), structure.lanes));
    const Index strips = ceil_div(sector.determinants.size(), width);
    links += sector.partners.size() * each;
    most_strips = std::max(most_strips, strips);
    largest_strip =
        std::max(largest_strip, std::min(most_lines, sector.partners.size()) * std::max<Index>(2, width));
    entries += strips * sector.partners.size() * std::max<Index>(2, width);
  }
  // A strip that is cut lies in as many pieces as its determinants have links, at most.
  const Index in_pieces = std::max(largest_strip, entries * each / ranks);
  const bool is_cut = most_strips * std::ssize(structure.basis.side(1 - which).sectors) < threads;
  const Index outputs = threads * (is_cut ? strips_in_a_wave(structure, largest_strip, threads) : 1);
  return code_bytes * (links / ceil_div(ranks, most_strips)) +
         double_bytes *
             (std::min(largest_strip * threads, in_pieces) + std::min(largest_strip * outputs, in_pieces));
}

Index bytes_of_groups(const Structure& structure, const Teams& teams, int threads) {
  Index codes = 0;
  Index largest_strip = 0;
  Index all_strips = 0;
  for (const RowGroup& group : structure.row_groups.groups) {
    const Index width = round_up(group.members.size(), structure.lanes);
    codes += std::ssize(group.slots) * (width + 2);
    const std::vector<Removal> slots = group.slots_within({0, structure.basis.side(rows).size()});
    const Index strip = width * entries_of(structure.basis, slots);
    largest_strip = std::max(largest_strip, strip);
    all_strips += strip;
  }
  if (codes == 0) return 0;
  const Index of_a_rank = std::max(largest_strip, all_strips / teams.ranks());
  const Index patch =
      std::min(std::max(structure.row_groups.usual_patch, tasks_that_even_out * largest_strip),
               structure.basis.dimension() / std::ssize(teams.fragments()));
  const Index patches = threads - (teams.assignment(0).may_have_crews ? 0 : 1);
  // The pieces of a group each pack all of its input, and a part of its output.
  return code_bytes * (2 * codes / teams.ranks() + std::ssize(structure.mixed[columns].links)) +
         double_bytes * (largest_strip * threads + std::min(largest_strip * threads, of_a_rank)) +
         double_bytes * std::min(patch * patches, of_a_rank);
}

Index bytes_of_singles(const Structure& structure, int threads) {
  if (structure.row_groups.singles.empty()) return 0;
  const IntermediateSectors& sectors = structure.mixed_sectors[columns];
  Index lanes = 0;
  for (Index sector = 0; sector < sectors.slots.size(); ++sector)
    lanes += std::ssize(sectors.slots[sector]) * round_up(sectors.members[sector].size(), most_lanes);
  return lanes * (double_bytes + code_bytes) +
         std::ssize(structure.row_groups.singles) * Index{sizeof(SingleTask)} +
         threads * double_bytes * widest_panel * largest_matrix(structure);
}

}  // namespace

Index largest_matrix(const Structure& structure) {
  Index largest = 1;
  for (const PairPlaces& each : structure.places) {
    for (const Place& place : each.places) largest = std::max<Index>(largest, place.stride);
  }
  return largest;
}

Index bytes_of_panels(const Structure& structure, const Teams& teams, int threads) {
  return bytes_of_like(structure, rows, teams.ranks(), threads) +
         bytes_of_like(structure, columns, teams.ranks(), threads) +
         bytes_of_groups(structure, teams, threads) + bytes_of_singles(structure, threads);
}

}  // namespace roofbeam::ci
