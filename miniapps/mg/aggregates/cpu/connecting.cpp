// Lists each node's parent and each aggregate's children, by their slots. Restriction then gathers, so that
// no two threads add to one value.

#include <numeric>

#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

/// Calls `visit(slot, aggregate)` for the nodes of a tile or block that have one. Of the grid, only the red
/// cells take part: the black ones have no residual, and a sweep overwrites them before they are read.
template <class Visit>
void for_each_child(const task::Connect& task, std::span<const Box> tiles, Index piece, const Visit& visit) {
  const NodeIndex* const labels = task.aggregation.of();
  if (task.graph != nullptr) {
    const std::vector<Index>& blocks = task.aggregation.blocks;
    for (Index node = blocks[piece]; node < blocks[piece + 1]; ++node) {
      if (labels[node] != no_node) visit(task.graph->slot_of[node], labels[node]);
    }
    return;
  }
  for_each_row(task.grid.layout, tiles[piece], [&](const Shape& /*first*/, Index place) {
    for (Index red = (place + 1) / 2, end = (place + tiles[piece][2].size() + 1) / 2; red < end; ++red) {
      if (labels[2 * red] != no_node) visit(red, labels[2 * red]);
    }
  });
}

}  // namespace

Yield perform(const Crew& crew, const task::Connect& task) {
  LevelTransfer& transfer = task.transfer;
  const std::vector<Box> tiles = task.graph == nullptr ? task.grid.layout.tiles() : std::vector<Box>();
  const Index pieces = std::ssize(task.aggregation.pieces) - 1;
  const Index fine_slots = task.graph != nullptr ? task.graph->slots() : task.grid.layout.floats;
  transfer.slots =
      task.coarse != nullptr ? task.coarse->slots() : round_up(task.aggregation.size(), slice_nodes);
  const NodeIndex* const coarse_slots = task.coarse != nullptr ? task.coarse->slot_of.data() : nullptr;
  const auto slot_of = [coarse_slots](NodeIndex aggregate) {
    return static_cast<std::uint32_t>(coarse_slots != nullptr ? coarse_slots[aggregate] : aggregate);
  };

  Buffer<NodeIndex> counts;
  crew.fill(counts.hold(transfer.slots), transfer.slots, 0);
  crew.fill(transfer.parents.hold(fine_slots), fine_slots, static_cast<std::uint32_t>(transfer.slots));
  crew.deal(pieces, [&](Index piece) {
    for_each_child(task, tiles, piece, [&](Index child, NodeIndex aggregate) {
      ++counts[transfer.parents[child] = slot_of(aggregate)];
    });
  });

  const Index slices = transfer.slots / slice_nodes;
  Index* const first = transfer.children.first.hold(slices + 1);
  first[0] = 0;
  crew.share(transfer.slots, [&](Worker& worker) {
    const Range mine = worker.share({0, slices});
    for (Index slice = mine.begin; slice < mine.end; ++slice) {
      const std::span<NodeIndex> of_slice = counts.part({slice * slice_nodes, (slice + 1) * slice_nodes});
      first[slice + 1] = std::ranges::max(of_slice);
      std::ranges::fill(of_slice, 0);
    }
  });
  std::partial_sum(first, first + slices + 1, first);
  const Index rows = transfer.children.size = first[slices];
  std::array<std::uint32_t, slice_nodes> padding{};
  padding.fill(static_cast<std::uint32_t>(fine_slots));
  crew.fill(transfer.children.rows.hold(rows), rows, padding);
  crew.deal(pieces, [&](Index piece) {
    for_each_child(task, tiles, piece, [&](Index child, NodeIndex aggregate) {
      const std::uint32_t slot = slot_of(aggregate);
      transfer.children.rows[first[slot / slice_nodes] + counts[slot]++][slot % slice_nodes] =
          static_cast<std::uint32_t>(child);
    });
  });
  const Index words = 4 * fine_slots + 4 * transfer.slots + 2 * slice_nodes * rows;
  crew.count({.bytes = words * single_bytes});
  return {};
}

}  // namespace roofbeam::mg::aggregates::cpu
