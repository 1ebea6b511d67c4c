#include "miniapps/ci/plan/gpu_panels.hpp"

#include <algorithm>
#include <numeric>

namespace roofbeam::ci {
namespace {

/// With fewer, most lanes of the tensor cores would idle.
constexpr Index least_spectators_in_lanes = 12;

/// From the first to the last of the lines that reach some of these rows.
Range lines_into(Range some_rows, std::span<const PanelLine> lines, const std::vector<Range>& reached) {
  Range found;
  for (Index line = 0; line < std::ssize(lines); ++line) {
    if (!common_part(reached[lines[line].of_outer], some_rows).empty())
      found = {found.empty() ? line : found.begin, line + 1};
  }
  return found;
}

}  // namespace

TermPanels::TermPanels(const Structure& structure, int term) : structure_(structure), term_(term) {
  list_matrices();
  if (term != mixed_term) {
    group_like();
    return;
  }
  for (const int which : {rows, columns}) group_mixed(which);
}

Numbers TermPanels::numbers_of_pair(Index pair) const {
  const Basis& basis = structure_.basis;
  const std::vector<State>& first = basis.side(term_ == mixed_term ? rows : side()).states;
  const std::vector<State>& second = basis.side(term_ == mixed_term ? columns : side()).states;
  const Numbers of_second = second[pair % std::ssize(second)].numbers;
  if (term_ != mixed_term && like_bodies(basis.side(side())) < 2) return of_second;
  return first[pair / std::ssize(second)].numbers + of_second;
}

void TermPanels::list_matrices() {
  const std::vector<Place>& places = structure_.places[term_].places;
  const Index column_states = std::ssize(structure_.basis.side(columns).states);
  for (Index pair = 0; pair < std::ssize(places); ++pair) {
    if (!places[pair].exists()) continue;
    const Numbers numbers = numbers_of_pair(pair);
    const auto [entry, is_new] = matrix_of_family_.try_emplace(numbers.family(), to_int(matrices_.size()));
    if (is_new) matrices_.emplace_back();
    const int column = places[pair].column;
    matrices_[entry->second].push_back(
        term_ == mixed_term
            ? PanelLine{pair, numbers.weight, to_int(pair / column_states), to_int(pair % column_states)}
            : PanelLine{pair, numbers.weight, column, column});
  }
  // A fragment holds a few families of rows, whose lines then follow each other.
  const auto order = [&](const PanelLine& line) {
    if (term_ != mixed_term) return std::tuple(line.of_outer, 0, 0);
    const Numbers& of_row = structure_.basis.side(rows).states[line.of_outer].numbers;
    return std::tuple(line.weight, of_row.twice_m, of_row.parity);
  };
  for (std::vector<PanelLine>& lines : matrices_) std::ranges::stable_sort(lines, {}, order);
}

int TermPanels::place_of(const Removal& link) const {
  return term_ == mixed_term ? link.taken : structure_.places[term_].places[link.taken].column;
}

void TermPanels::group_mixed(int which) {
  const IntermediateSectors& sectors = structure_.mixed_sectors[which];
  for (Index sector = 0; sector < sectors.slots.size(); ++sector) {
    AlikeIntermediates& group = groups_[which].emplace_back();
    group.members.resize(sectors.members[sector].size());
    std::iota(group.members.begin(), group.members.end(), to_int(sectors.members[sector].begin));
    group.width = std::ranges::max(sectors.slots[sector], {}, &Removal::taken).taken + 1;
  }
}

void TermPanels::group_like() {
  const Side& own = structure_.basis.side(side());
  const Intermediates& like = structure_.like[side()];
  std::map<std::pair<Index, Numbers>, std::size_t> known;
  for (Index i = 0; i < like.size(); ++i) {
    const Sector& sector = own.sector(like[i].front().determinant);
    const Numbers taken = numbers_of_pair(like[i].front().taken);
    const GroupNumbers numbers{sector.numbers - taken, own.family_start(sector),
                               matrix_of_family_.at(taken.family())};
    const auto [entry, is_new] = known.try_emplace({numbers.family_start, numbers.left}, known.size());
    if (is_new) {
      groups_[side()].emplace_back();
      like_numbers_.push_back(numbers);
    }
    AlikeIntermediates& group = groups_[side()][entry->second];
    group.members.push_back(to_int(i));
    for (const Removal& link : like[i]) group.width = std::max(group.width, place_of(link) + 1);
  }
}

int TermPanels::depth_within(int matrix, int most_weight) const {
  const std::vector<PanelLine>& lines = matrices_[matrix];
  return to_int(std::ranges::upper_bound(lines, most_weight, {}, &PanelLine::weight) - lines.begin());
}

void TermPanels::add_mixed(Range input, Range output, std::vector<Panel>& panels) const {
  const Basis& basis = structure_.basis;
  const Side& side = basis.side(rows);
  const auto& [of_rows, of_columns] = structure_.mixed_sectors;
  const Sector& any = side.sectors.front();
  const Numbers whole = any.numbers + basis.side(columns).sector(any.partners.begin).numbers;
  for (int outer = 0; outer < std::ssize(of_rows.numbers); ++outer) {
    std::vector<Range> reached(side.states.size());
    for (const Removal& slot : of_rows.slots[outer])
      reached[slot.taken] = side.sector(slot.determinant).determinants;
    for (int inner = 0; inner < std::ssize(of_columns.numbers); ++inner) {
      const Numbers held = of_rows.numbers[outer] + of_columns.numbers[inner];
      const auto matrix = matrix_of_family_.find((whole - held).family());
      if (matrix == matrix_of_family_.end()) continue;
      const int depth = depth_within(matrix->second, basis.most_weight() - held.weight);
      const auto lines = std::span(matrices_[matrix->second]).first(depth);
      const Panel panel{Panel::Kind::mixed,
                        matrix->second,
                        depth,
                        lines_into(input, lines, reached),
                        lines_into(output, lines, reached),
                        {outer, inner}};
      if (multiply_adds(panel) > 0) panels.push_back(panel);
    }
  }
}

void TermPanels::add_like(Range input, Range output, std::vector<Panel>& panels) const {
  const Basis& basis = structure_.basis;
  for (const Sector& sector : basis.side(1 - side()).sectors) {
    const Range spectators =
        side() == rows ? sector.determinants : common_part(sector.determinants, common_part(input, output));
    const auto meets = [&](Range some_rows) {
      return side() == columns || !common_part(sector.partners, some_rows).empty();
    };
    if (spectators.empty() || !meets(input) || !meets(output)) continue;
    // The rows' spectators lie side by side in a vector, and the columns' do not.
    const Panel::Kind kind = side() == rows && spectators.size() >= least_spectators_in_lanes
                                 ? Panel::Kind::spectators_in_lanes
                                 : Panel::Kind::spectators_outside;
    for (int group = 0; group < std::ssize(like_numbers_); ++group) {
      const auto& [left, family_start, matrix] = like_numbers_[group];
      if (family_start != sector.partners.begin) continue;
      const int depth =
          std::min(groups_[side()][group].width,
                   depth_within(matrix, basis.most_weight() - sector.numbers.weight - left.weight));
      if (depth > 0)
        panels.push_back({kind, matrix, depth, {0, depth}, {0, depth}, {group, group}, spectators});
    }
  }
}

std::vector<Panel> TermPanels::between(Range input, Range output) const {
  std::vector<Panel> panels;
  term_ == mixed_term ? add_mixed(input, output, panels) : add_like(input, output, panels);
  return panels;
}

Index TermPanels::outer_items(const Panel& panel) const {
  if (panel.kind == Panel::Kind::spectators_outside) return panel.spectators.size();
  return std::ssize(groups_[rows][panel.groups[rows]].members);
}

Index TermPanels::lanes(const Panel& panel) const {
  if (panel.kind == Panel::Kind::spectators_in_lanes) return panel.spectators.size();
  const int which = term_ == mixed_term ? columns : side();
  return std::ssize(groups_[which][panel.groups[which]].members);
}

Index TermPanels::link_bytes() const {
  Index links = term_ == mixed_term ? 0 : structure_.basis.side(1 - side()).size();
  for (const auto& of_side : groups_) {
    for (const AlikeIntermediates& group : of_side) links += group.width * std::ssize(group.members);
  }
  return links * Index{sizeof(std::uint32_t)};
}

}  // namespace roofbeam::ci
