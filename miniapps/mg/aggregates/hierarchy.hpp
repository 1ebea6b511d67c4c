#pragma once

#include <deque>
#include <map>

#include "miniapps/mg/aggregates/exchange/graph_moves.hpp"

namespace roofbeam::mg::aggregates {

/// The levels below the grid, and the K-cycle over them. Every call that is not `const` is collective.
class GraphHierarchy {
 public:
  explicit GraphHierarchy(const Workplace& place) : place_(place), exchange_(place.world, place.memory()) {}

  /// From the grid's links. `of_grid` are this rank's sizes of that.
  void build(const CellGrid& grid, const Quantities& of_grid);
  const Census& census() const { return census_; }

  /// Solves roughly for the correction of the level above `depth`, whose residual is given. The parents of
  /// `transfer(depth)` point into the result.
  const float* correct(std::size_t depth, const float* residual);
  const LevelTransfer& transfer(std::size_t depth) const { return levels_[depth].from_above; }

 private:
  struct Level {
    Level(std::size_t number, const MemorySpace& memory);

    std::string name;
    LevelTransfer from_above;
    /// Where ranks merge, a rank's aggregates wait in `carried` on their way to and from the holder.
    std::optional<ShipmentPair<float>> to_holder;
    MarginArray<float> carried;
    bool is_held = true;                    ///< By this rank. Otherwise all below is empty.
    const Communicator* holders = nullptr;  ///< Null if only one has nodes.
    SlicedGraph graph;
    std::optional<ShipmentPair<float>> halo;
  };

  // hierarchy_building.cpp
  NodeGraph add_level(const CellGrid& grid, NodeGraph fine, float laxity, Holders& holders);
  void make_shipments(Level& level, const NodeGraph& graph, std::optional<RankRun> given,
                      std::vector<RankRun> taken) const;
  const Communicator* communicator_of(const Holders& holders);
  void take_census(const Quantities& mine, const Holders& holders, const Communicator* reducers);
  Quantities sizes_of(const Level& level, const NodeGraph& graph) const;

  // hierarchy.cpp
  void solve(std::size_t depth);
  void cycle(std::size_t depth, float* x, std::optional<float> alpha);
  Yield run(const Level& level, std::string_view region, const LevelTask& task) const;
  void fill_ghosts(const Level& level, float* x, Index half = 0);
  void sum_over_holders(const Level& level, std::span<double> values) const;

  const Workplace& place_;
  Exchange exchange_;
  std::deque<Level> levels_;
  Buffer<double> eliminated_;  ///< The last level.
  Census census_;
  std::map<Shape, Communicator> communicators_;  ///< By the holders' spacing. The next k will need the same.
};

}  // namespace roofbeam::mg::aggregates
