// Makes the next level's graph. Two aggregates are linked by the sum of the links between their members.

#include <numeric>

#include "miniapps/mg/aggregates/cpu/piece.hpp"
#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

struct ContractionScratch {
  /// `for_each_node(visit(node))` goes through the tile or block.
  template <class ForEachNode>
  void list_members(const NodeIndex* labels, Range aggregates, const ForEachNode& for_each_node) {
    // Nodes without an aggregate are listed first, as if they were one.
    const auto list_of = [&](Index node) { return std::max<Index>(labels[node] - aggregates.begin + 1, 0); };
    ends.assign(aggregates.size() + 2, 0);
    for_each_node([&](Index node) { ++ends[list_of(node) + 1]; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    members.resize(ends.back());
    for_each_node([&](Index node) { members[ends[list_of(node)]++] = static_cast<NodeIndex>(node); });
  }
  std::span<const NodeIndex> members_of(Index aggregate) const {
    return {members.data() + ends[aggregate], members.data() + ends[aggregate + 1]};
  }

  std::vector<NodeIndex> ends;
  std::vector<NodeIndex> members;
  GraphPiece piece;
  Index links = 0;
};

class GridContraction {
 public:
  GridContraction(const CellGrid& grid, const NodeIndex* labels) : labels_(labels) {
    for (int axis = 0; axis < 3; ++axis) strides_[axis] = grid.layout.axes[axis].stride;
    for (int colour = 0; colour < 2; ++colour) {
      walls_[colour] = grid.wall[colour].data();
      for (int axis = 0; axis < 3; ++axis) links_[axis][colour] = grid.links[axis][colour].data();
    }
  }

  void add_aggregate(std::span<const NodeIndex> members, GraphPiece& piece) const {
    GraphPiece::Row row(piece);
    for (const Index place : members) row.add_wall(walls_[place & 1][place >> 1]);
    if (is_cube(members)) {
      add_cube(members.front(), row);
    } else {
      for (const Index place : members) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
          row.add_link(labels_[place - strides_[axis]], link(axis, place - strides_[axis]));
          row.add_link(labels_[place + strides_[axis]], link(axis, place));
        }
      }
    }
    row.finish();
  }

 private:
  float link(int axis, Index place) const { return links_[axis][place & 1][place >> 1]; }

  bool is_cube(std::span<const NodeIndex> members) const {
    if (members.size() != 8) return false;
    Index misfit = 0;
#pragma GCC unroll 8
    for (Index corner = 1; corner < 8; ++corner)
      misfit |= members[corner] - members[0] - (corner >> 2) * strides_[0] - (corner >> 1 & 1) * strides_[1] -
                (corner & 1);
    return misfit == 0;
  }

  /// Only its faces matter, and most of those touch one other aggregate.
  void add_cube(Index first, GraphPiece::Row& row) const {
#pragma GCC unroll 6
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const std::array<Index, 4> cells{0, strides_[(axis + 1) % 3], strides_[(axis + 2) % 3],
                                       strides_[(axis + 1) % 3] + strides_[(axis + 2) % 3]};
      const Index lower = first + (face % 2 == 0 ? -strides_[axis] : strides_[axis]);
      const NodeIndex* const beyond = labels_ + lower + (face % 2 == 0 ? 0 : strides_[axis]);
      const auto link_of = [&](int cell) { return link(axis, lower + cells[cell]); };
      if (((beyond[0] ^ beyond[cells[1]]) | (beyond[0] ^ beyond[cells[2]]) |
           (beyond[0] ^ beyond[cells[3]])) == 0) {
        row.add_link(beyond[0], (link_of(0) + link_of(1)) + (link_of(2) + link_of(3)));
      } else {
        for (int cell = 0; cell < 4; ++cell) row.add_link(beyond[cells[cell]], link_of(cell));
      }
    }
  }

  const NodeIndex* labels_;
  Shape strides_{};
  std::array<const float*, 2> walls_{};
  std::array<std::array<const float*, 2>, 3> links_{};
};

void contract_tile(const task::Contract& task, const Box& tile, Range aggregates,
                   ContractionScratch& scratch) {
  const NodeIndex* const labels = task.aggregation.of();
  scratch.list_members(labels, aggregates, [&](const auto& visit) {
    for_each_row(task.grid.layout, tile, [&](const Shape& /*first*/, Index place) {
      for (Index at = place, end = place + tile[2].size(); at < end; ++at) visit(at);
    });
  });
  scratch.piece.start(aggregates, 6 * volume(tile));
  const GridContraction contraction(task.grid, labels);
  for (Index i = 0; i < aggregates.size(); ++i)
    contraction.add_aggregate(scratch.members_of(i), scratch.piece);
}

void contract_block(const task::Contract& task, Range block, Range aggregates, ContractionScratch& scratch) {
  const NodeIndex* const labels = task.aggregation.of();
  const GraphNode* const nodes = task.graph->nodes.data();
  scratch.list_members(labels, aggregates, [&](const auto& visit) {
    for (Index node = block.begin; node < block.end; ++node) visit(node);
  });
  Index links = 0;
  for (Index node = block.begin; node < block.end; ++node) links += nodes[node].degree;
  scratch.piece.start(aggregates, links);
  for (Index i = 0; i < aggregates.size(); ++i) {
    GraphPiece::Row row(scratch.piece);
    for (const NodeIndex member : scratch.members_of(i)) {
      row.add_wall(nodes[member].wall);
      for (const auto [to, conductance] : nodes[member].links()) row.add_link(labels[to], conductance);
    }
    row.finish();
  }
}

}  // namespace

Yield perform(const Crew& crew, const task::Contract& task) {
  const std::vector<Index>& blocks = task.aggregation.blocks;
  const std::vector<Box> tiles = task.graph == nullptr ? task.grid.layout.tiles() : std::vector<Box>();
  NodeGraph& coarse = task.coarse;
  coarse.pieces = task.aggregation.pieces;
  coarse.nodes.hold(coarse.size());
  const Index pieces = std::ssize(coarse.pieces) - 1;
  auto of_threads =
      crew.deal<ContractionScratch>(pieces, [&](Index p, ContractionScratch& scratch, Worker& /*worker*/) {
        const Range aggregates{coarse.pieces[p], coarse.pieces[p + 1]};
        if (task.graph == nullptr) {
          contract_tile(task, tiles[p], aggregates, scratch);
        } else {
          contract_block(task, {blocks[p], blocks[p + 1]}, aggregates, scratch);
        }
        scratch.piece.thin();
        scratch.links += scratch.piece.store(coarse, ceil_div(pieces - p, crew.region.threads()));
      });
  for (ContractionScratch& scratch : of_threads) {
    coarse.links += scratch.links;
    std::ranges::move(scratch.piece.stores(), std::back_inserter(coarse.stores));
  }
  const Index read =
      task.graph == nullptr ? 5 * task.grid.layout.cells() : 5 * task.graph->size() + 2 * task.graph->links;
  crew.count({.bytes = (read + 4 * coarse.size() + 2 * coarse.links) * single_bytes});
  return {};
}

}  // namespace roofbeam::mg::aggregates::cpu
