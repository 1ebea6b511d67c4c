#include "miniapps/mg/plan/routes.hpp"

#include <algorithm>

namespace roofbeam::mg {
namespace {

/// What each position wants: `ranges` grown on the grid of `on`, or nothing where `present` is empty.
std::vector<Range> grown_ranges(const LevelAxis& on, const std::vector<Range>& ranges, Index by,
                                const std::vector<Range>& present) {
  std::vector<Range> wanted(ranges.size());
  for (std::size_t position = 0; position < ranges.size(); ++position) {
    if (!present[position].empty()) wanted[position] = on.grown(ranges[position], by);
  }
  return wanted;
}

HaloRoute ghost_route(const LevelPlan& level, const Shape& depths) {
  HaloRoute route;
  for (int a = 0; a < 3; ++a) {
    const LevelAxis& axis = level.axes[a];
    route[a] = {axis.grid.cells, axis.owned, grown_ranges(axis, axis.owned, depths[a], axis.owned)};
  }
  return route;
}

Shape each_axis(const LevelPlan& level, Index LevelAxis::* member) {
  return {level.axes[0].*member, level.axes[1].*member, level.axes[2].*member};
}

Box wanted_at(const HaloRoute& route, const Shape& position) {
  return {route[0].wanted[position[0]], route[1].wanted[position[1]], route[2].wanted[position[2]]};
}

struct Overlap {
  Range held;
  Range wanted;
};

/// For each peer along one axis, the overlaps with it.
using Overlaps = std::vector<std::pair<Index, std::vector<Overlap>>>;

Overlaps overlaps_along(const RouteAxis& axis, Index me, bool sending) {
  Overlaps all;
  for (Index peer = 0; peer < std::ssize(axis.held); ++peer) {
    const Range held = axis.held[sending ? me : peer];
    const Range wanted = axis.wanted[sending ? peer : me];
    std::vector<Overlap> overlaps;
    for (Index shift = -round_up(std::max<Index>(0, -wanted.begin), axis.cells); shift < wanted.end;
         shift += axis.cells) {
      const Range common{std::max(wanted.begin, held.begin + shift), std::min(wanted.end, held.end + shift)};
      if (common.begin < common.end) overlaps.push_back({{common.begin - shift, common.end - shift}, common});
    }
    if (!overlaps.empty()) all.emplace_back(peer, std::move(overlaps));
  }
  return all;
}

std::vector<CellPiece> pieces_of(const std::vector<Overlap>& xs, const std::vector<Overlap>& ys,
                                 const std::vector<Overlap>& zs) {
  std::vector<CellPiece> pieces;
  for (const Overlap& x : xs) {
    for (const Overlap& y : ys) {
      for (const Overlap& z : zs)
        pieces.push_back({{x.held, y.held, z.held}, {x.wanted, y.wanted, z.wanted}});
    }
  }
  return pieces;
}

std::vector<CellParcel> parcels(const HaloRoute& route, const Shape& position, bool sending) {
  std::array<Overlaps, 3> along;
  for (int axis = 0; axis < 3; ++axis) along[axis] = overlaps_along(route[axis], position[axis], sending);
  std::vector<CellParcel> all;
  for (const auto& [x, xs] : along[0]) {
    for (const auto& [y, ys] : along[1]) {
      for (const auto& [z, zs] : along[2]) all.push_back({{x, y, z}, pieces_of(xs, ys, zs)});
    }
  }
  return all;
}

}  // namespace

std::vector<HaloRoute> halo_routes(const LevelPlan& level) {
  if (level.fused) return {ghost_route(level, each_axis(level, &LevelAxis::depth))};
  return face_routes(level);
}

std::vector<HaloRoute> face_routes(const LevelPlan& level) {
  return {ghost_route(level, {1, 0, 0}), ghost_route(level, {0, 1, 0}), ghost_route(level, {0, 0, 1})};
}

std::vector<HaloRoute> margin_routes(const LevelPlan& level) { return {ghost_route(level, level.margins())}; }

std::vector<HaloRoute> down_routes(const LevelPlan& fine, const LevelPlan& coarse) {
  HaloRoute route = ghost_route(coarse, coarse.fused ? each_axis(coarse, &LevelAxis::depth) : Shape{});
  for (int axis = 0; axis < 3; ++axis) route[axis].held = fine.axes[axis].image;
  return {route};
}

std::vector<HaloRoute> up_routes(const LevelPlan& fine, const LevelPlan& coarse) {
  HaloRoute route = ghost_route(coarse, {});
  for (int a = 0; a < 3; ++a) {
    const LevelAxis& axis = fine.axes[a];
    route[a].wanted = grown_ranges(coarse.axes[a], axis.image, axis.image_depth, axis.owned);
  }
  return {route};
}

FieldLayout level_layout(const Plan& plan, std::size_t level, const Shape& position) {
  const LevelPlan& here = plan.levels()[level];
  Shape depths = each_axis(here, &LevelAxis::depth);
  for (int axis = 0; axis < 3 && level > 0 && !plan.levels()[level - 1].gathers; ++axis) {
    depths[axis] = std::max(depths[axis], plan.levels()[level - 1].axes[axis].image_depth);
  }
  return {here.owned(position), wanted_at(ghost_route(here, depths), position), plan.value_bytes()};
}

FieldLayout image_layout(const Plan& plan, std::size_t level, const Shape& position) {
  const LevelPlan& fine = plan.levels()[level];
  const Box image{fine.axes[0].image[position[0]], fine.axes[1].image[position[1]],
                  fine.axes[2].image[position[2]]};
  return {image, wanted_at(up_routes(fine, plan.levels()[level + 1]).front(), position), plan.value_bytes()};
}

FieldLayout outer_layout(const Plan& plan, const Shape& position) {
  const LevelPlan& finest = plan.levels().front();
  return {finest.owned(position), wanted_at(ghost_route(finest, {1, 1, finest.axes[2].depth}), position),
          plan.value_bytes()};
}

Index cells_in(std::span<const CellPiece> pieces) {
  Index sum = 0;
  for (const CellPiece& piece : pieces) sum += volume(piece.held);
  return sum;
}

std::vector<CellParcel> parcels_from(const HaloRoute& route, const Shape& position) {
  return parcels(route, position, true);
}
std::vector<CellParcel> parcels_to(const HaloRoute& route, const Shape& position) {
  return parcels(route, position, false);
}

}  // namespace roofbeam::mg
