#include "miniapps/mg/aggregates/plan/cell_layout.hpp"

#include <algorithm>
#include <cmath>

#include "miniapps/mg/plan/couplings.hpp"

namespace roofbeam::mg::aggregates {
namespace {

constexpr Index most_nodes_in_tile = 36'000;

/// The nearest rank with cells on one side.
int peer_along(const Plan& plan, Shape position, int axis, Index step, bool is_ring) {
  const std::vector<Range>& owned = plan.levels().front().axes[axis].owned;
  Index& at = position[axis];
  do {
    at += step;
    if (!is_ring && (at < 0 || at == std::ssize(owned))) return no_rank;
    at = (at + std::ssize(owned)) % std::ssize(owned);
  } while (owned[at].empty());
  return to_int(plan.rank_at(position));
}

CellAxis cell_axis_of(const Plan& plan, const Shape& position, int a) {
  const LevelPlan& level = plan.levels().front();
  const poisson::Axis& whole = level.axes[a].grid;
  const Range mine = level.axes[a].owned[position[a]];
  CellAxis axis{.cells = mine.size(), .coupling = 2 * couplings_of(plan, level)[a]};
  // A ring of two is a line whose link counts twice.
  const bool is_ring = level.axes[a].periodic() && whole.cells > 2;
  if (level.axes[a].periodic() && !is_ring) axis.coupling *= 2;
  const std::array is_last{mine.begin == 0, mine.end == whole.cells};
  for (int side = 0; side < 2; ++side) {
    axis.peers[side] = peer_along(plan, position, a, 2 * side - 1, is_ring);
    axis.bridged[side] = is_last[side] && is_ring && whole.cells % 2 == 1;
    if (is_last[side] && whole.boundary == poisson::Boundary::dirichlet) axis.walls[side] = axis.coupling;
  }
  return axis;
}

/// Across the side that is longest in space, so that the cuts cross the weakest links.
void cut_into_tiles(const CellLayout& layout, const Box& box, std::vector<Box>& tiles) {
  constexpr Index shortest_cut_side = 16;
  if (volume(box) <= most_nodes_in_tile) {
    tiles.push_back(box);
    return;
  }
  const Shape sides = shape_of(box);
  const int axis = std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) {
    return sides[a] < shortest_cut_side ? 0 : real(sides[a]) / std::sqrt(layout.axes[a].coupling);
  });
  // Regular aggregates stay aligned for three levels.
  const Index cut = box[axis].begin + (sides[axis] + 8) / 16 * 8;
  for (const Range half : {Range{box[axis].begin, cut}, Range{cut, box[axis].end}}) {
    Box part = box;
    part[axis] = half;
    cut_into_tiles(layout, part, tiles);
  }
}

/// `last` says where each axis's own places end, and `keeps` which places are wanted.
template <class Keeps>
Border border_up_to(const CellLayout& layout, const Shape& last, const Keeps& keeps) {
  Border border;
  const auto add_face = [&](std::vector<RankNode>& list, int axis, int side, Index at) {
    const int peer = layout.axes[axis].peers[side];
    if (peer == no_rank) return;
    // A bridge has no links across its own axis.
    Box face{{{0, layout.axes[0].cells}, {0, layout.axes[1].cells}, {0, layout.axes[2].cells}}};
    face[axis] = {at, at + 1};
    for_each_cell(face, [&](const Shape& cell) {
      if (const Index place = layout.place(cell); keeps(place))
        list.push_back({peer, static_cast<NodeIndex>(place)});
    });
  };
  for (int axis = 0; axis < 3; ++axis) {
    add_face(border.sent, axis, 0, 0);
    add_face(border.sent, axis, 1, last[axis] - 1);
    add_face(border.ghosts, axis, 1, last[axis]);
    add_face(border.ghosts, axis, 0, -1);
  }
  return {grouped_by_rank(border.sent), grouped_by_rank(border.ghosts)};
}

}  // namespace

CellLayout::CellLayout(const Plan& plan, const Shape& position) {
  const Box box = plan.levels().front().owned(position);
  if (volume(box) == 0) return;
  const Shape callers_strides = plan.strides_for_user(box);
  Index stride = 1;
  Index places = 1;
  for (int a = 2; a >= 0; --a) {
    CellAxis& axis = axes[a] = cell_axis_of(plan, position, a);
    const Index before = axis.peers[0] != no_rank ? 1 : 0;
    const Index extent = before + axis.nodes() + (axis.peers[1] != no_rank ? 1 : 0);
    axis.callers_stride = callers_strides[a];
    has_ghosts |= axis.has_ghosts();
    if (extent == 1) continue;  // Its links are all zero, and may lead anywhere.
    axis.stride = stride;
    origin += before * stride;
    reach = stride / 2 + 1;
    places = stride * extent;
    stride *= extent | 1;
  }
  // All ranks give a cell the same colour.
  origin += (origin + box[0].begin + box[1].begin + box[2].begin) % 2;
  floats = round_up(places / 2 + 1, chunk_floats);
  reach = std::max<Index>(reach, 1);
}

std::vector<Box> CellLayout::tiles() const {
  std::vector<Box> tiles;
  if (cells() > 0)
    cut_into_tiles(*this, {{{0, axes[0].nodes()}, {0, axes[1].nodes()}, {0, axes[2].nodes()}}}, tiles);
  return tiles;
}

Border CellLayout::border_of_cells() const {
  return border_up_to(*this, {axes[0].cells, axes[1].cells, axes[2].cells},
                      [](Index /*place*/) { return true; });
}

Border CellLayout::border_of_colour(int colour) const {
  return border_up_to(*this, {axes[0].nodes(), axes[1].nodes(), axes[2].nodes()},
                      [colour](Index place) { return place % 2 == colour; });
}

}  // namespace roofbeam::mg::aggregates
