#include "miniapps/ci/cuda/force_tables.hpp"

#include <algorithm>
#include <cmath>

namespace roofbeam::ci::cuda {
namespace {

constexpr Index most_lanes_of_a_task = 128;
constexpr Index lanes_of_a_tile = 16;
constexpr Index values_of_a_tile = Index{lines_of_a_tile} * lines_of_a_tile;

Index tiles_of(std::span<const PanelLine> lines) { return ceil_div(std::ssize(lines), lines_of_a_tile); }

/// Some of a panel's lanes.
struct Piece {
  const Panel* panel;
  Range lanes;
};

std::vector<Piece> cut_into_strips(const TermPanels& all, const std::vector<Panel>& panels) {
  std::vector<Piece> pieces;
  for (const Panel& panel : panels) {
    const Range lanes{0, all.lanes(panel)};
    const Index strips = ceil_div(lanes.size(), most_lanes_of_a_task);
    for (Index strip = 0; strip < strips; ++strip)
      pieces.push_back({&panel, share_in_grains(lanes, lanes_of_a_tile, strips, strip)});
  }
  // All intermediates go through one strip of columns before the next, which so stays in the cache.
  std::ranges::stable_sort(pieces, {}, [](const Piece& piece) {
    const bool goes_by_strips = piece.panel->kind == Panel::Kind::spectators_in_lanes;
    return piece.panel->spectators.begin + (goes_by_strips ? piece.lanes.begin : 0);
  });
  return pieces;
}

bool have_the_same_outer_items(const Panel& a, const Panel& b) {
  if (a.kind != b.kind) return false;
  return a.kind == Panel::Kind::mixed
             ? a.groups[rows] == b.groups[rows]
             : a.kind == Panel::Kind::spectators_outside && a.spectators == b.spectators;
}

}  // namespace

ForceTables::ForceTables(const Structure& structure, int term, const TeamPlace& place)
    : structure_(structure), term_(term), panels_(structure, term), layout_(lay_out_links()) {
  std::vector<LineOnGpu> lines;
  for (const std::vector<PanelLine>& matrix : panels_.matrices()) {
    first_lines_.push_back(to_int(lines.size()));
    first_tiles_.push_back(first_tiles_.back() + tiles_of(matrix) * tiles_of(matrix));
    for (const PanelLine& line : matrix) lines.push_back({line.of_outer, line.of_lane});
    lines.resize(round_up(std::ssize(lines), lines_of_a_tile));
  }
  lines_.assign(lines);
  input_links_.assign(links_into(place.input));
  if (place.output != place.input) output_links_.assign(links_into(place.output));
  view_ = {.lines = lines_.data(),
           .input_links = input_links_.data(),
           .output_links = (place.output == place.input ? input_links_ : output_links_).data()};
  list_tasks(place);
}

ForceTables::LinkLayout ForceTables::lay_out_links() const {
  LinkLayout layout;
  for (const int which : {rows, columns}) {
    for (const AlikeIntermediates& group : panels_.groups(which))
      layout.groups[which].push_back(
          std::exchange(layout.size, layout.size + group.width * std::ssize(group.members)));
  }
  layout.spectators = layout.size;
  if (term_ != mixed_term) layout.size += structure_.basis.side(1 - (term_ - rows_term)).size();
  return layout;
}

LinkPlaces ForceTables::places_of_group(int which, int group) const {
  const AlikeIntermediates& its = panels_.groups(which)[group];
  return {layout_.groups[which][group], is_outer_major(which) ? 1 : to_int(its.members.size()), its.width};
}

std::vector<Link> ForceTables::links_into(Range fragment) const {
  const Basis& basis = structure_.basis;
  const auto link_to = [&](int which, Index determinant) {
    const Side& side = basis.side(which);
    if (which == columns) return static_cast<Link>(determinant - side.family_start(side.sector(determinant)));
    const Index start = basis.row_starts()[determinant] - basis.row_starts()[fragment.begin];
    return fragment.contains(determinant) ? static_cast<Link>(start) : no_link;
  };
  const auto sign_bit_of = [](const Removal& link) { return link.sign < 0 ? negative_link : 0; };
  std::vector<Link> links(layout_.size, no_link);
  for (const int which : {rows, columns}) {
    const Intermediates& intermediates = (term_ == mixed_term ? structure_.mixed : structure_.like)[which];
    for (int group = 0; group < std::ssize(panels_.groups(which)); ++group) {
      LinkPlaces places = places_of_group(which, group);
      for (const std::int32_t member : panels_.groups(which)[group].members) {
        for (const Removal& link : intermediates[member]) {
          links[places.first + Index{panels_.place_of(link)} * places.step] =
              link_to(which, link.determinant) | sign_bit_of(link);
        }
        places.first += is_outer_major(which) ? places.width : 1;
      }
    }
  }
  for (Index spectator = 0; layout_.spectators + spectator < layout_.size; ++spectator)
    links[layout_.spectators + spectator] = link_to(1 - (term_ - rows_term), spectator);
  return links;
}

PanelStrip ForceTables::strip_of(const Panel& panel, Range lanes) const {
  const auto tiles_with = [](Range lines) {
    const int first = to_int(lines.begin / lines_of_a_tile);
    return std::pair(first, to_int(ceil_div(lines.end, lines_of_a_tile)) - first);
  };
  PanelStrip strip{.matrix = first_tiles_[panel.matrix],
                   .matrix_tiles = to_int(tiles_of(panels_.matrices()[panel.matrix])),
                   .first_line = first_lines_[panel.matrix],
                   .depth = panel.depth,
                   .lanes = to_int(lanes.size())};
  std::tie(strip.first_input_tile, strip.input_tiles) = tiles_with(panel.input_lines);
  std::tie(strip.first_output_tile, strip.output_tiles) = tiles_with(panel.output_lines);
  const int which = term_ == mixed_term ? columns : term_ - rows_term;
  strip.of_lanes = panel.kind == Panel::Kind::spectators_in_lanes
                       ? LinkPlaces{layout_.spectators + panel.spectators.begin, 0, INT32_MAX}
                       : places_of_group(which, panel.groups[which]);
  strip.of_lanes.first += lanes.begin;
  return strip;
}

StripRun ForceTables::run_of(const Panel& panel) const {
  if (panel.kind == Panel::Kind::spectators_outside)
    return {.of_outer = {layout_.spectators + panel.spectators.begin, 0, INT32_MAX}, .outer_step = 1};
  const LinkPlaces places = places_of_group(rows, panel.groups[rows]);
  return {.of_outer = places, .outer_step = is_outer_major(rows) ? places.width : 1};
}

/// The members of a team take the tasks in turn.
void ForceTables::list_tasks(const TeamPlace& place) {
  const std::vector<Panel> panels = panels_.between(place.input, place.output);
  const std::vector<Piece> pieces = cut_into_strips(panels_, panels);
  std::vector<PanelStrip> strips;
  std::vector<StripRun> runs;
  const auto own_before = [&](Index task) { return ceil_div(task - place.member, place.team_size); };
  Index tasks = 0;
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto end = std::find_if(first + 1, pieces.end(), [&](const Piece& piece) {
      return !have_the_same_outer_items(*first->panel, *piece.panel);
    });
    StripRun& run = runs.emplace_back(run_of(*first->panel));
    run.first_task = tasks;
    run.first_strip = to_int(strips.size());
    run.strips = to_int(end - first);
    const Index items = panels_.outer_items(*first->panel);
    tasks += to_int(items * run.strips);
    for (; first != end; ++first) {
      const Panel& panel = *first->panel;
      view_.most_tiles =
          std::max(view_.most_tiles, strips.emplace_back(strip_of(panel, first->lanes)).input_tiles);
      work_ += items * first->lanes.size() * Work{.flops = 2 * TermPanels::multiply_adds(panel)};
    }
  }
  work_.flops = share(work_.flops, place.team_size, place.member).size();
  strips_.assign(strips);
  runs_.assign(runs);
  view_.runs = runs_.data();
  view_.run_count = to_int(runs.size());
  view_.strips = strips_.data();
  view_.first_task = place.member;
  view_.task_step = place.team_size;
  view_.tasks = own_before(tasks);
}

ForceTables::Matrices ForceTables::matrices_of(std::span<const double> elements) const {
  const std::vector<Place>& places = structure_.places[term_].places;
  std::vector<gpu::Two<double>> tiles;
  tiles.reserve(first_tiles_.back() * values_of_a_tile / 2);
  double largest_row = 0;
  for (const std::vector<PanelLine>& lines : panels_.matrices()) {
    const Index side = tiles_of(lines);
    std::vector<double> row_sums(side * lines_of_a_tile);
    const auto value_at = [&](Index place) {
      const Index tile = place / values_of_a_tile;
      const TilePlace within = tile_place(to_int(place % values_of_a_tile));
      const Index to = tile / side * lines_of_a_tile + within.to;
      const Index from = tile % side * lines_of_a_tile + within.from;
      if (std::max(to, from) >= std::ssize(lines)) return 0.0;
      const double element = elements[places[lines[to].pair].row + places[lines[from].pair].column];
      row_sums[to] += std::abs(element);
      return element;
    };
    for (Index place = 0; place < side * side * values_of_a_tile; place += 2)
      tiles.push_back({value_at(place), value_at(place + 1)});
    largest_row = std::max(largest_row, std::ranges::max(row_sums));
  }
  const Basis& basis = structure_.basis;
  const Index intermediates_of_a_state =
      term_ == mixed_term ? Index{basis.side(rows).particles} * basis.side(columns).particles
                          : like_links(basis.side(term_ - rows_term));
  return {gpu::Table<gpu::Two<double>>(tiles), real(intermediates_of_a_state) * largest_row};
}

}  // namespace roofbeam::ci::cuda
