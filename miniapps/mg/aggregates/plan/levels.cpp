#include "miniapps/mg/aggregates/plan/levels.hpp"

#include <fmt/format.h>

#include "common/base/errors.hpp"

namespace roofbeam::mg::aggregates {
namespace {

/// Kernels read whole vectors around the neighbours, and one zero after a colour's floats.
Index margin_of(const CellLayout& layout) { return layout.reach + slice_nodes; }

Colours make_colours(const CellLayout& layout, Index margin, Index& made, const MemorySpace& memory) {
  made += 2;
  return {{{layout.floats, margin, made - 2, memory}, {layout.floats, margin, made - 1, memory}}};
}

}  // namespace

CellGrid::CellGrid(const Plan& plan, Index rank, int threads, const MemorySpace& memory)
    : layout(plan, plan.position_of(rank)), schedule(layout, plan.target(), threads) {
  const Index margin = margin_of(layout);
  if (2 * (layout.floats + margin) > INT32_MAX) {
    throw InputError(fmt::format(
        "aggregates number a rank's cells in 31 bits, and it has {}: use more ranks, or --coarsening boxes",
        layout.cells()));
  }
  Index made = 0;
  for (Colours& along : links) along = make_colours(layout, margin, made, memory);
  wall = make_colours(layout, 0, made, memory);
  resistivity = {2 * layout.floats, 2 * margin, made++, memory};
  u = {2 * layout.floats, 2 * margin, made++, memory};
  f = {2 * layout.floats, slice_nodes, made++, memory};
}

void CellGrid::make_vectors(const MemorySpace& memory) {
  Index made = 11;  // By the constructor.
  for (Colours* with_neighbours : {&z, &p})
    *with_neighbours = make_colours(layout, margin_of(layout), made, memory);
  for (Colours* alone : {&r, &q}) *alone = make_colours(layout, 0, made, memory);
  left = {layout.floats, slice_nodes, made, memory};
}

void CellGrid::drop_vectors() {
  for (Colours* each : {&r, &z, &p, &q}) *each = {};
  left = {};
}

Index CellGrid::bytes(const CellLayout& layout) {
  return layout.floats * (17 * single_bytes + 6 * double_bytes) +
         2 * margin_of(layout) * (10 * single_bytes + 4 * double_bytes);
}

Range SlicedGraph::windows_in(Range some) const {
  const auto first_from = [&](Index slot) {
    const Index next = std::ranges::upper_bound(windows, slot) - windows.begin();
    return next < std::ssize(windows) && (windows[next - 1] + windows[next]) / 2 < slot ? next : next - 1;
  };
  return {first_from(some.begin), first_from(some.end)};
}

}  // namespace roofbeam::mg::aggregates
