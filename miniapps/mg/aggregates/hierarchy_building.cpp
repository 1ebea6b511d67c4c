// Coarsens level by level, until one is small enough to be solved directly.

#include <fmt/format.h>

#include "miniapps/mg/aggregates/hierarchy.hpp"
#include "miniapps/mg/aggregates/plan/elimination.hpp"

namespace roofbeam::mg::aggregates {
namespace {

Border border_of_floats(const CellLayout& layout) {
  Border border = layout.border_of_colour(0);
  const Border black = layout.border_of_colour(1);
  border.sent.insert(border.sent.end(), black.sent.begin(), black.sent.end());
  border.ghosts.insert(border.ghosts.end(), black.ghosts.begin(), black.ghosts.end());
  return {grouped_by_rank(border.sent), grouped_by_rank(border.ghosts)};
}

}  // namespace

GraphHierarchy::Level::Level(std::size_t number, const MemorySpace& memory)
    : name(fmt::format("graph_{}", number)), from_above(memory), graph(memory) {}

void GraphHierarchy::build(const CellGrid& grid, const Quantities& of_grid) {
  levels_.clear();
  census_.clear();
  Holders holders(place_.plan);
  take_census(of_grid, holders, &place_.world);
  const auto nodes_on = [&](std::size_t level) { return census_[level].total[Quantity::nodes]; };
  NodeGraph graph;
  float laxity = 1;
  do {
    const bool can_merge = volume(holders.shape()) > 1;
    graph = add_level(grid, std::move(graph), laxity, holders);
    if (!can_merge && has_stalled(nodes_on(levels_.size() - 1), nodes_on(levels_.size()))) laxity *= 2;
  } while (nodes_on(levels_.size()) > most_direct_nodes);
  choose_cycles(census_);
  place_.world.agree([&] {
    const Region region(place_.profiler, "eliminate", Activity::compute);
    eliminated_ = uploaded<double>(eliminate(graph), place_.memory());
    place_.profiler.count({.flops = graph.size() * graph.size() * graph.size() / 3});
  });
}

/// `fine` is the graph of the last level so far, and the result that of the new one.
NodeGraph GraphHierarchy::add_level(const CellGrid& grid, NodeGraph fine, float laxity, Holders& holders) {
  const Communicator& world = place_.world;
  const bool is_first = levels_.empty();
  const NodeGraph* const fine_graph = is_first ? nullptr : &fine;
  const SlicedGraph* const fine_slices = is_first ? nullptr : &levels_.back().graph;
  Aggregation aggregation;
  world.agree([&] { place_.run("aggregate", task::Aggregate{grid, fine_graph, laxity, aggregation}); });
  NodeGraph graph;
  graph.border = is_first ? exchange_labels(place_, border_of_floats(grid.layout), std::nullopt, aggregation)
                          : exchange_labels(place_, fine.border, fine.size(), aggregation);
  world.agree([&] { place_.run("contract", task::Contract{grid, fine_graph, aggregation, graph}); });
  fine = {};

  const Index nodes = world.reduced(graph.size(), Reduction::sum);
  const Holders finer = std::exchange(holders, holders.next(census_.back().total[Quantity::nodes], nodes));
  std::optional<RankRun> given;
  std::vector<RankRun> taken;
  if (holders.spacing() != finer.spacing()) {
    given = {holders.holder_of(world.rank()), {0, graph.size()}};
    taken = move_to_holders(place_, finer, holders, graph);
  }
  Level& level = levels_.emplace_back(levels_.size() + 1, place_.memory());
  level.is_held = holders.holder_of(world.rank()) == world.rank();
  level.holders = communicator_of(holders);
  world.agree([&] {
    place_.run("slice", task::Slice{grid, graph, level.graph});
    place_.run("connect", task::Connect{grid, fine_slices, aggregation, given ? nullptr : &level.graph,
                                        level.from_above});
    make_shipments(level, graph, given, std::move(taken));
  });
  Quantities sizes = sizes_of(level, graph);
  sizes[Quantity::pieces] = std::ssize(aggregation.pieces) - 1;
  take_census(sizes, holders, level.holders);
  return graph;
}

void GraphHierarchy::make_shipments(Level& level, const NodeGraph& graph, std::optional<RankRun> given,
                                    std::vector<RankRun> taken) const {
  const MemorySpace& memory = place_.memory();
  const bool has_halo = !graph.border.sent.empty() || !graph.border.ghosts.empty();
  if (!has_halo && !given) return;
  std::vector<NodeIndex> slots(graph.size());
  memory.copy(level.graph.slot_of.data(), slots.data(), graph.size() * Index{sizeof(NodeIndex)});
  if (has_halo) {
    level.halo = {shipment_of<float>(graph.border.sent, memory, [&](NodeIndex node) { return slots[node]; }),
                  {runs_of(graph.border.ghosts), memory}};
  }
  if (!given) return;
  level.to_holder = {{{*given}, memory}, {std::move(taken), slots, memory}};
  level.carried = {level.from_above.slots, slice_nodes, 0, memory};
}

const Communicator* GraphHierarchy::communicator_of(const Holders& holders) {
  const Communicator& world = place_.world;
  if (volume(holders.shape()) == 1) return nullptr;
  if (holders.are_all()) return &world;
  if (!communicators_.contains(holders.spacing()))
    communicators_.emplace(holders.spacing(),
                           world.split(holders.holder_of(world.rank()) == world.rank() ? 0 : 1));
  return &communicators_.at(holders.spacing());
}

Quantities GraphHierarchy::sizes_of(const Level& level, const NodeGraph& graph) const {
  const int rank = place_.world.rank();
  Quantities sizes{};
  sizes[Quantity::nodes] = graph.size();
  sizes[Quantity::links] = graph.links;
  sizes[Quantity::slots] = level.graph.slots();
  sizes[Quantity::windows] = std::ssize(level.graph.windows) - 1;
  sizes[Quantity::earlier] = slice_nodes * level.graph.earlier.size;
  sizes[Quantity::later] = slice_nodes * level.graph.later.size;
  sizes[Quantity::sums] = level.from_above.slots;
  sizes[Quantity::children] = slice_nodes * level.from_above.children.size;
  if (level.halo) {
    sizes[Quantity::sent] = level.halo->out.values();
    level.halo->out.count(rank, sizes[Quantity::messages], sizes[Quantity::remote]);
  }
  if (level.to_holder) {
    sizes[Quantity::taken] = level.to_holder->in.values();
    level.to_holder->in.count(rank, sizes[Quantity::moves], sizes[Quantity::moved]);
  }
  return sizes;
}

void GraphHierarchy::take_census(const Quantities& mine, const Holders& holders,
                                 const Communicator* reducers) {
  const Communicator& world = place_.world;
  LevelCensus& level = census_.emplace_back(LevelCensus{mine, mine, holders.spacing()});
  const bool reduces =
      reducers != nullptr && reducers->size() > 1 && holders.holder_of(world.rank()) == world.rank();
  level.total[Quantity::reducers] = level.most[Quantity::reducers] = reduces ? 1 : 0;
  world.all_reduce(level.total, Reduction::sum);
  world.all_reduce(level.most, Reduction::max);
}

}  // namespace roofbeam::mg::aggregates
