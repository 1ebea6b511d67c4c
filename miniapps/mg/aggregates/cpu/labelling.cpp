// Chooses the aggregates, in each tile of the grid or block of a graph by itself.

#include <numeric>

#include "miniapps/mg/aggregates/cpu/growth.hpp"
#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

void copy_from_colours(const Colours& colours, Index place, Index count, float* to) {
  const float* const even = colours[place & 1].data() + (place >> 1);
  const float* const odd = colours[~place & 1].data() + ((place + 1) >> 1);
  for (Index pair = 0; pair < count / 2; ++pair) {
    to[2 * pair] = even[pair];
    to[2 * pair + 1] = odd[pair];
  }
  if (count % 2 == 1) to[count - 1] = even[count / 2];
}

/// A copy of one tile in C order, without the links that leave it.
class TileNetwork {
 public:
  void load(const CellGrid& grid, const Box& tile) {
    sides_ = shape_of(tile);
    const Index row = sides_[2];
    // Along an axis of one cell there are no links, and they may lead anywhere.
    strides_ = {to_int(sides_[0] > 1 ? sides_[1] * row : 1), to_int(sides_[1] > 1 ? row : 1), 1};
    margin_ = std::ranges::max(strides_);
    growth_.start(volume(tile), margin_);
    for (std::vector<float>& links : links_) {
      links.resize(margin_ + volume(tile));
      std::fill_n(links.begin(), margin_, 0.0F);
    }
    rows_.resize(4 * row + 1);
    Index node = 0;
    for_each_row(grid.layout, tile, [&](const Shape& first, Index place) {
      load_row(grid, place, node);
      for (int axis = 0; axis < 2; ++axis) {
        if (first[axis] + 1 == tile[axis].end) std::fill_n(&link(axis, node), row, 0.0F);
      }
      node += row;
      link(2, node - 1) = 0;
    });
  }

  /// Aligned cubes of eight are quick to find, and make coarse nodes with only six links.
  void label_cubes() {
    for (Index x = 0; x + 1 < sides_[0]; x += 2) {
      for (Index y = 0; y + 1 < sides_[1]; y += 2) {
        for (Index z = 0; z + 1 < sides_[2]; z += 2) label_if_whole((x * sides_[1] + y) * sides_[2] + z);
      }
    }
  }

  template <class Visit>
  void for_each_link(NodeIndex node, const Visit& visit) const {
#pragma GCC unroll 3
    for (int axis = 2; axis >= 0; --axis) {
      const float* const links = links_[axis].data() + margin_;
      visit(node + strides_[axis], links[node]);
      visit(node - strides_[axis], links[node - strides_[axis]]);
    }
  }

  AggregateGrowth& growth() { return growth_; }

 private:
  float& link(int axis, Index node) { return links_[axis][margin_ + node]; }

  void load_row(const CellGrid& grid, Index place, Index node) {
    const Index count = sides_[2];
    float* const walls = rows_.data();
    float* const x_below = walls + count;
    float* const y_below = x_below + count;
    float* const along_z = y_below + count;
    float* const x_above = &link(0, node);
    float* const y_above = &link(1, node);
    copy_from_colours(grid.wall, place, count, walls);
    copy_from_colours(grid.links[0], place - grid.layout.axes[0].stride, count, x_below);
    copy_from_colours(grid.links[1], place - grid.layout.axes[1].stride, count, y_below);
    copy_from_colours(grid.links[0], place, count, x_above);
    copy_from_colours(grid.links[1], place, count, y_above);
    copy_from_colours(grid.links[2], place - 1, count + 1, along_z);
    std::copy_n(along_z + 1, count, &link(2, node));
    const auto larger = [](float a, float b) { return a > b ? a : b; };
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      const float strongest = larger(larger(larger(x_below[i], x_above[i]), larger(y_below[i], y_above[i])),
                                     larger(along_z[i], along_z[i + 1]));
      const float sum = x_below[i] + x_above[i] + y_below[i] + y_above[i] + along_z[i] + along_z[i + 1];
      walls[i] = weight_of(strongest, sum, larger(walls[i], 0));
    }
    for (Index i = 0; i < count; ++i) growth_[node + i].weight = walls[i];
  }

  void label_if_whole(Index first) {
    constexpr float least_share = 0.1F;
    const auto corner_at = [&](int corner) {
      return first + Index{strides_[0]} * (corner >> 2) + Index{strides_[1]} * (corner >> 1 & 1) +
             (corner & 1);
    };
    bool is_whole = true;
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; ++corner) {
      const float weakest = std::min(
          {link(0, corner_at(corner & 3)), link(1, corner_at(corner & 5)), link(2, corner_at(corner & 6))});
      is_whole &= weakest > least_share * std::abs(growth_[corner_at(corner)].weight);
    }
    if (!is_whole) return;
    const NodeIndex label = growth_.new_label();
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; ++corner) {
      growth_[corner_at(corner)].label = label;
      growth_[corner_at(corner)].resistance = 1 / link(2, corner_at(corner & 6));
    }
  }

  Shape sides_{};
  std::array<NodeIndex, 3> strides_{};
  Index margin_ = 0;
  std::array<std::vector<float>, 3> links_;
  std::vector<float> rows_;
  AggregateGrowth growth_;
};

struct BlockNetwork {
  template <class Visit>
  void for_each_link(NodeIndex node, const Visit& visit) const {
    for (const auto [to, conductance] : nodes[node].links()) {
      if (static_cast<std::uint32_t>(to - first) < nodes.size()) visit(to - first, conductance);
    }
  }

  std::span<const GraphNode> nodes;
  NodeIndex first;
};

void shift_labels(NodeIndex* labels, Index count, Index by) {
  const auto shift = static_cast<NodeIndex>(by);
  for (Index i = 0; i < count; ++i) labels[i] += labels[i] == no_node ? 0 : shift;
}

void label_grid(const Crew& crew, const CellGrid& grid, float laxity, Aggregation& aggregation) {
  const CellLayout& layout = grid.layout;
  const std::vector<Box> tiles = layout.tiles();
  std::vector<Index>& pieces = aggregation.pieces;
  aggregation.margin = 2 * layout.reach;
  const Index places = 2 * (layout.floats + aggregation.margin);
  crew.fill(aggregation.labels.hold(places), places, no_node);
  pieces.assign(tiles.size() + 1, 0);
  crew.deal<TileNetwork>(std::ssize(tiles), [&](Index t, TileNetwork& network, Worker& /*worker*/) {
    network.load(grid, tiles[t]);
    network.label_cubes();
    AggregateGrowth& growth = network.growth();
    growth.grow_over_the_rest(network, laxity);
    pieces[t + 1] = growth.renumber();
    Index node = 0;
    for_each_row(layout, tiles[t], [&](const Shape& /*first*/, Index place) {
      NodeIndex* const labels = aggregation.of() + place;
      for (Index i = 0; i < tiles[t][2].size(); ++i) labels[i] = growth.number_of(node++);
    });
  });
  std::partial_sum(pieces.begin(), pieces.end(), pieces.begin());
  crew.deal(std::ssize(tiles), [&](Index t) {
    for_each_row(layout, tiles[t], [&](const Shape& /*first*/, Index place) {
      shift_labels(aggregation.of() + place, tiles[t][2].size(), pieces[t]);
    });
  });
  crew.count(layout.cells() * Work{0, 8 * single_bytes});
}

void label_graph(const Crew& crew, const NodeGraph& graph, float laxity, Aggregation& aggregation) {
  const std::vector<Index>& blocks = aggregation.blocks = coalesced(graph.pieces, nodes_in_block);
  std::vector<Index>& pieces = aggregation.pieces;
  NodeIndex* const labels = aggregation.labels.hold(graph.size() + std::ssize(graph.border.ghosts));
  pieces.assign(blocks.size(), 0);
  const Index count = std::ssize(blocks) - 1;
  crew.deal<AggregateGrowth>(count, [&](Index b, AggregateGrowth& growth, Worker& worker) {
    const BlockNetwork network{graph.nodes.part({blocks[b], blocks[b + 1]}), to_int(blocks[b])};
    const Index size = std::ssize(network.nodes);
    growth.start(size, 0);
    Index links = 0;
    for (Index i = 0; i < size; ++i) {
      float strongest = 0;
      float sum = 0;
      for (const NodeLink link : network.nodes[i].links()) {
        strongest = std::max(strongest, link.conductance);
        sum += link.conductance;
      }
      growth[i].weight = weight_of(strongest, sum, network.nodes[i].wall);
      links += network.nodes[i].degree;
    }
    growth.grow_over_the_rest(network, laxity);
    pieces[b + 1] = growth.renumber();
    for (Index i = 0; i < size; ++i) labels[blocks[b] + i] = growth.number_of(i);
    worker.count({.bytes = (7 * size + 2 * links) * single_bytes});
  });
  std::partial_sum(pieces.begin(), pieces.end(), pieces.begin());
  crew.deal(count, [&](Index b) { shift_labels(labels + blocks[b], blocks[b + 1] - blocks[b], pieces[b]); });
}

}  // namespace

Yield perform(const Crew& crew, const task::Aggregate& task) {
  if (task.graph != nullptr) {
    label_graph(crew, *task.graph, task.laxity, task.aggregation);
  } else {
    label_grid(crew, task.grid, task.laxity, task.aggregation);
  }
  return {};
}

}  // namespace roofbeam::mg::aggregates::cpu
