#include "miniapps/mg/aggregates/model/typical.hpp"

#include "miniapps/mg/aggregates/plan/holders.hpp"
#include "miniapps/mg/aggregates/plan/pass_schedule.hpp"
#include "miniapps/mg/aggregates/plan/teams.hpp"
#include "miniapps/mg/plan/couplings.hpp"

namespace roofbeam::mg::aggregates {
namespace {

constexpr double typical_degree = 8;
constexpr double typical_padding = 1.15;
constexpr Index nodes_in_tile = 32'768;

/// Aggregates reach only along the axes of strong coupling.
double typical_shrinking(const Plan& plan) {
  const auto is_strong = [](double coupling) { return coupling > 0.1; };
  const Index axes = std::ranges::count_if(couplings_of(plan, plan.levels().front()), is_strong);
  return std::array{3.8, 3.8, 5.5, 6.5}[axes];
}

void assume(LevelCensus& level, std::size_t quantity, double on_each, Index ranks) {
  level.most[quantity] = std::llround(on_each);
  level.total[quantity] = std::llround(on_each * real(ranks));
}

struct BlockFaces {
  double neighbours = 0;
  double remote_cells = 0;
  double cells = 0;  ///< With those of rings that close within the block.
};

/// Of the holder with the most, or the mean of all.
BlockFaces faces_of_block(const Plan& plan, const Holders& holders, bool is_mean) {
  const LevelPlan& finest = plan.levels().front();
  const double cells = real(volume(finest.shape())) / real(volume(holders.shape()));
  BlockFaces faces;
  for (int axis = 0; axis < 3; ++axis) {
    const double ranks = real(holders.shape()[axis]);
    const bool is_ring = finest.axes[axis].periodic() && finest.shape()[axis] > 2;
    const double inner_sides = is_mean ? 2 - 2 / ranks : std::min(ranks - 1, 2.0);
    const double sides = is_ring ? 2 : inner_sides;
    const double area = cells * ranks / real(finest.shape()[axis]);
    faces.cells += sides * area;
    faces.neighbours += std::min(ranks - 1, sides);
    faces.remote_cells += ranks > 1 ? sides * area : 0;
  }
  return faces;
}

/// That there are `factor` of a quantity for each of some part of the holders' faces.
void assume_on_faces(const Plan& plan, LevelCensus& level, std::size_t quantity, double BlockFaces::* part,
                     double factor) {
  const Holders holders(plan, level.spacing);
  level.most[quantity] = std::llround(factor * (faces_of_block(plan, holders, false).*part));
  level.total[quantity] =
      std::llround(factor * (faces_of_block(plan, holders, true).*part) * real(volume(holders.shape())));
}

LevelCensus typical_grid(const Plan& plan) {
  const Holders all(plan);
  const Index ranks = volume(all.shape());
  const CellLayout layout = largest_layout(plan);
  LevelCensus grid;
  grid.total[Quantity::nodes] = volume(plan.problem().shape());
  grid.most[Quantity::nodes] = layout.cells();
  assume(grid, Quantity::slots, 2 * real(layout.floats), ranks);
  const PassSchedule schedule(layout, plan.target(), plan.target().threads);
  for (int stage = 1; stage < most_stages; ++stage)
    assume(grid, Quantity::rims_1 + stage - 1, real(schedule.chunks_in_rims(stage) * chunk_floats), ranks);
  // A cycle has nine exchanges of one colour.
  assume_on_faces(plan, grid, Quantity::sent, &BlockFaces::cells, 4.5);
  assume_on_faces(plan, grid, Quantity::messages, &BlockFaces::neighbours, 9);
  assume_on_faces(plan, grid, Quantity::remote, &BlockFaces::remote_cells, 4.5);
  assume_on_faces(plan, grid, Quantity::sent_cells, &BlockFaces::cells, 1);
  assume_on_faces(plan, grid, Quantity::cell_messages, &BlockFaces::neighbours, 1);
  assume_on_faces(plan, grid, Quantity::remote_cells, &BlockFaces::remote_cells, 1);
  assume(grid, Quantity::reducers, plan.ranks() > 1 ? 1 : 0, plan.ranks());
  return grid;
}

LevelCensus typical_graph(const Plan& plan, const Holders& finer, const Holders& holders, Index all_nodes,
                          Index all_fine_nodes) {
  const bool is_first = all_fine_nodes == volume(plan.problem().shape());
  // Only the grid's red cells are restricted.
  const double children = real(all_fine_nodes) / (is_first ? 2 : 1);
  const Index ranks = volume(holders.shape());
  const Index givers = volume(finer.shape());
  const double nodes = real(all_nodes) / real(ranks);
  // Aggregates are ragged, so more of them touch a face than cubes would.
  const double nodes_on_face =
      1.3 * std::pow(real(all_nodes) / real(volume(plan.problem().shape())), 2.0 / 3);
  LevelCensus level{.spacing = holders.spacing()};
  assume(level, Quantity::nodes, nodes, ranks);
  assume(level, Quantity::links, typical_degree * nodes, ranks);
  assume(level, Quantity::slots, nodes + 4 * slice_nodes, ranks);
  // Windows and blocks are made of whole pieces, and so come out larger than they must.
  const Index in_window = nodes_in_window(std::llround(nodes), volume(plan.levels().front().owned({})));
  assume(level, Quantity::windows, std::max(1.0, nodes / (1.3 * real(in_window))), ranks);
  const Index in_piece = is_first ? nodes_in_tile : nodes_in_block * 11 / 10;
  assume(level, Quantity::pieces, std::max(1.0, real(all_fine_nodes) / real(givers * in_piece)), givers);
  assume(level, Quantity::earlier, 0.45 * typical_padding * typical_degree * nodes, ranks);
  assume(level, Quantity::later, 0.55 * typical_padding * typical_degree * nodes, ranks);
  assume(level, Quantity::sums, real(all_nodes) / real(givers), givers);
  assume(level, Quantity::children, 1.5 * children / real(givers), givers);
  assume_on_faces(plan, level, Quantity::sent, &BlockFaces::remote_cells, nodes_on_face);
  assume_on_faces(plan, level, Quantity::messages, &BlockFaces::neighbours, 1);
  assume_on_faces(plan, level, Quantity::remote, &BlockFaces::remote_cells, nodes_on_face);
  assume(level, Quantity::reducers, ranks > 1 ? 1 : 0, ranks);
  if (givers == ranks) return level;
  assume(level, Quantity::taken, nodes, ranks);
  assume(level, Quantity::moves, real(givers - ranks) / real(ranks), ranks);
  assume(level, Quantity::moved, nodes * real(givers - ranks) / real(givers), ranks);
  return level;
}

}  // namespace

CellLayout largest_layout(const Plan& plan) {
  Shape position = plan.levels().front().active_ranks();
  for (Index& along : position) along = along > 2 ? 1 : 0;
  return {plan, position};
}

Census typical_census(const Plan& plan) {
  Census census{typical_grid(plan)};
  Holders holders(plan);
  Index nodes = census.front().total[Quantity::nodes];
  do {
    const Index fine_nodes = std::exchange(nodes, std::llround(real(nodes) / typical_shrinking(plan)));
    const Holders finer = std::exchange(holders, holders.next(fine_nodes, nodes));
    census.push_back(typical_graph(plan, finer, holders, nodes, fine_nodes));
  } while (nodes > most_direct_nodes);
  choose_cycles(census);
  return census;
}

Effort typical_effort(const Plan& plan, Index cycles) {
  return {.true_residuals = ceil_div(cycles, 6), .estimated = true, .census = typical_census(plan)};
}

}  // namespace roofbeam::mg::aggregates
