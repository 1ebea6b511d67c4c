#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/model/survey.hpp"
#include "miniapps/fmm/plan/tree/partition.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"
#include "tests/support/awkward_points.hpp"

namespace roofbeam::fmm {
namespace {

struct SerialTree {
  Profiler profiler{2};
  Region region{profiler, "test"};
  std::unique_ptr<Operations> operations = backend_for(Target())();
  Plan plan;
  std::vector<Records> sets;
  EssentialTree tree;

  SerialTree(std::span<const Strided> points, const Plan& given, Index limit) : plan(given) {
    Extent extent;
    for (const Strided& set : points)
      extent.include(
          operations->fill_records(region, set, plan.period, sets.emplace_back(operations->memory())));
    plant_root(tree, extent, {points.front().count, points.back().count}, plan);
    grow(limit);
  }

  void grow(Index limit) {
    operations->sort(region, plan, tree, sets, limit, {});
    operations->find_neighbours(region, tree, tree.levels(), tree.neighbours);
  }

  Index grow_global_tree(Index ranks, Index leaf_size) {
    grow_blocks(tree, ranks, leaf_size, [&](Index limit) { grow(limit); });
    return std::ranges::count_if(tree.nodes, &Node::is_leaf);
  }
};

Strided rows_of(const std::vector<double>& rows) { return {rows.data(), std::ssize(rows) / 4, 4}; }

std::vector<double> lattice(Index side) {
  std::vector<double> rows;
  for (Index i = 0; i < side * side * side; ++i) {
    for (const Index along : {i % side, i / side % side, i / side / side})
      rows.push_back((static_cast<double>(along) + 0.5) / static_cast<double>(side));
    rows.push_back(1);
  }
  return rows;
}

bool lies_in(const Tree& tree, const Node& leaf, const Position& at) {
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs((at[axis] - leaf.centre.high[axis]) - leaf.centre.low[axis]) > tree.side_of(leaf) / 2)
      return false;
  }
  return true;
}

TEST(FmmTree, PutsEachPointInOneLeafThatHoldsIt) {
  EXPECT_TRUE(rc::check([](std::uint16_t seed, bool periodic) {
    const std::vector<double> rows = awkward_points(seed, *rc::gen::inRange(1, 3000));
    const Settings settings(
        {.period = periodic ? std::optional(0.7) : std::nullopt, .leaf_size = *rc::gen::inRange(1, 40)}, 1,
        true);
    const SerialTree built(std::array{rows_of(rows)}, settings, settings.leaf_size);
    std::vector<int> times_seen(rows.size() / 4);
    built.tree.for_each_leaf(0, [&](int number) {
      const Node& leaf = built.tree.nodes[number];
      const auto records =
          built.sets[0].sorted.part({leaf.first[source_set], leaf.first[source_set] + leaf.size()});
      RC_ASSERT(leaf.coincident || leaf.size() <= settings.leaf_size);
      for (const Record& record : records) {
        ++times_seen[record.origin];
        RC_ASSERT(lies_in(built.tree, leaf, record.at));
        RC_ASSERT(!leaf.coincident || record.at == records.front().at);
      }
    });
    RC_ASSERT(std::ranges::count(times_seen, 1) == std::ssize(times_seen));
  }));
}

/// For each node, the sources that its own lists give to each target under it.
std::vector<Index> sources_reaching(const SerialTree& built, const Lists& lists) {
  const Tree& tree = built.tree;
  std::vector<Index> reaching(tree.nodes.size());
  for (const SourceLists* kind : {&lists.p2p, &lists.m2p, &lists.p2l}) {
    for (Index i = 0; i < kind->size(); ++i) {
      for (const Source& source : kind->sources(i)) {
        reaching[kind->target(i)] += tree.nodes[source.node].count[source_set];
        if (source.mutual) reaching[source.node] += tree.nodes[kind->target(i)].count[source_set];
      }
    }
  }
  for (std::size_t number = 1; number < tree.nodes.size(); ++number) {
    built.tree.neighbours.for_each_well_separated(tree, tree.nodes[number], [&](int, int source) {
      reaching[number] += tree.nodes[source].count[source_set];
    });
    reaching[number] += reaching[tree.nodes[number].parent];
  }
  return reaching;
}

TEST(FmmTree, ListsGiveEachTargetEachSourceOnce) {
  EXPECT_TRUE(rc::check([](std::uint16_t seed, bool periodic, bool mutual) {
    const std::vector<double> sources = awkward_points(seed, *rc::gen::inRange(1, 1500));
    const std::vector<double> targets = awkward_points(seed + 1, *rc::gen::inRange(1, 1500));
    const Settings settings(
        {.period = periodic ? std::optional(1.0) : std::nullopt, .leaf_size = *rc::gen::inRange(1, 30)}, 1,
        mutual);
    const std::array both{rows_of(sources), rows_of(targets)};
    SerialTree built({both.data(), mutual ? 1U : 2U}, settings, settings.leaf_size);
    built.plan.direct_limit = *rc::gen::element(0, 10, 200);
    built.operations->make_lists(built.region, built.plan, built.tree);
    const Lists& lists = built.tree.lists;
    const std::vector<Index> reaching = sources_reaching(built, lists);
    for (const int leaf : lists.leaves) {
      if (built.tree.nodes[leaf].count[target_set] > 0)
        RC_ASSERT(reaching[leaf] == both[0].count * (periodic ? 27 : 1));
    }
  }));
}

TEST(FmmTree, HoldsTheWorkOfTheFormulasOnALattice) {
  for (const auto& [side, periodic] :
       {std::pair{24, false}, {40, false}, {32, false}, {4, true}, {32, true}}) {
    const std::vector<double> rows = lattice(side);
    const auto points = static_cast<double>(rows_of(rows).count);
    const Settings settings({.period = periodic ? std::optional(1.0) : std::nullopt, .leaf_size = 16}, 1,
                            true);
    const Census counted = survey(rows_of(rows), settings);
    const Census modelled = EvenCube{settings, points, points}.census();
    EXPECT_EQ(counted.boxes, modelled.boxes) << side;
    EXPECT_EQ(counted.pairs, modelled.pairs) << side;
    EXPECT_EQ(counted.mutual_sums, modelled.mutual_sums) << side;
    EXPECT_EQ(counted.m2l, modelled.m2l) << side;
  }
}

TEST(FmmTree, KeepsTheGlobalTreeSmallAndEveryRankSomeBlocks) {
  const std::vector<double> rows = lattice(64);
  const Settings settings({.period = 1, .leaf_size = 4}, 1, true);
  for (const Index ranks : {31, 64, 100, 250, 509, 1000, 1100}) {
    const Index blocks =
        SerialTree(std::array{rows_of(rows)}, settings, INT32_MAX).grow_global_tree(ranks, 4);
    EXPECT_GE(blocks, 4 * ranks);
    EXPECT_LE(blocks, std::max<Index>(7000, 32 * ranks));
  }
}

TEST(FmmTree, DealsRunsOfAboutEqualSizeToManyRanks) {
  constexpr int ranks = 509;
  const std::vector<double> rows = lattice(64);
  const Settings settings({.period = 1, .leaf_size = 16}, 1, true);
  SerialTree built(std::array{rows_of(rows)}, settings, INT32_MAX);
  built.grow_global_tree(ranks, 16);
  deal_blocks(built.tree, built.tree.neighbours, settings, ranks);
  std::vector<int> owners;
  built.tree.for_each_leaf(0, [&](int block) { owners.push_back(built.tree.nodes[block].first_rank); });
  EXPECT_TRUE(std::ranges::is_sorted(owners));
  for (int rank = 0; rank < ranks; ++rank)
    EXPECT_LE(std::abs(std::ranges::count(owners, rank) - std::ssize(owners) / ranks), 8) << rank;
}

}  // namespace
}  // namespace roofbeam::fmm
