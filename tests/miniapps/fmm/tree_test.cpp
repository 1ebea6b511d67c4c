#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/model/regions.hpp"
#include "miniapps/fmm/model/survey.hpp"
#include "miniapps/fmm/plan/tree/dealer.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"
#include "tests/support/awkward_points.hpp"
#include "tests/support/played_rank.hpp"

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

TEST(FmmTree, SplitsAnyNumberOfRanksIntoNestedTeams) {
  EXPECT_TRUE(rc::check([] {
    const Index ranks = *rc::gen::inRange<Index>(1, Index{2} << *rc::gen::inRange(0, 20));
    const Index rank = *rc::gen::inRange<Index>(0, ranks);
    const Stages stages(ranks, Plan({}, 1, true));
    RC_ASSERT(stages.count() <= std::ceil(std::log2(real(ranks)) / 4));
    Range team{0, ranks};
    for (int number = 0; number < stages.count(); ++number) {
      const Stage stage = stages.of(rank, number);
      RC_ASSERT(stage.team.begin == team.begin && stage.parts.back().end == team.end);
      RC_ASSERT(std::ssize(stage.parts) <= 16);
      Index next = team.begin;
      for (const Range part : stage.parts)
        RC_ASSERT(std::exchange(next, part.end) == part.begin && !part.empty());
      team = stage.parts[stage.own_part];
    }
    RC_ASSERT(team.begin == rank && team.size() == 1);
  }));
}

TEST(FmmTree, NeedsLittleMoreMemoryOnMoreRanks) {
  EXPECT_TRUE(rc::check([](bool periodic) {
    const auto any_up_to = [](int bits) {
      return *rc::gen::inRange<Index>(1, Index{2} << *rc::gen::resize(100, rc::gen::inRange(0, bits)));
    };
    const Index points = any_up_to(40);
    const Plan plan({.period = periodic ? std::optional(1.0) : std::nullopt}, points, true);
    const auto bytes_on = [&](Index ranks) {
      return real(
          RunModel{plan, EvenCube{plan, real(points), real(points), ranks}.census(), ranks}.array_bytes());
    };
    constexpr double of_any_process = 10e6;
    const Index fewer = any_up_to(19);
    RC_ASSERT(of_any_process + bytes_on(fewer + any_up_to(19)) <= 1.3 * (of_any_process + bytes_on(fewer)));
  }));
}

void follow_curve(HilbertCurve curve, int levels, const Path& path, Shape corner,
                  std::vector<std::pair<Path, Shape>>& cells) {
  if (levels == 0) cells.emplace_back(path, corner);
  for (unsigned place = 0; levels > 0 && place < 8; ++place) {
    const int octant = curve.octant_at(place);
    const Shape inner{2 * corner[0] + (octant & 1), 2 * corner[1] + (octant >> 1 & 1),
                      2 * corner[2] + (octant >> 2)};
    follow_curve(curve.in_child(place), levels - 1, path + static_cast<char>(octant), inner, cells);
  }
}

TEST(FmmTree, TheCurveGoesFromFaceToFaceThroughEveryBox) {
  std::vector<std::pair<Path, Shape>> cells;
  follow_curve({}, 4, {}, {}, cells);
  ASSERT_EQ(std::set(cells.begin(), cells.end()).size(), 4096);
  for (std::size_t i = 1; i < cells.size(); ++i) {
    Index steps = 0;
    for (int axis = 0; axis < 3; ++axis) steps += std::abs(cells[i].second[axis] - cells[i - 1].second[axis]);
    ASSERT_EQ(steps, 1) << i;
    ASSERT_LT(places_along_curve(cells[i - 1].first), places_along_curve(cells[i].first)) << i;
  }
}

TEST(FmmTree, DealsRunsInProportionToUnequalTeams) {
  const std::vector<double> rows = lattice(32);
  const Settings settings({.period = 1, .leaf_size = 16}, 1, true);
  SerialTree built(std::array{rows_of(rows)}, settings, 16);
  const Stage stage = Stages(37, settings).of(0, 0);
  Dealer dealer(built.tree, stage);
  dealer.weigh(built.tree.neighbours, settings);
  dealer.deal_by_work();
  const std::vector<Range> runs = dealer.allot(source_set, rows_of(rows).count).runs;
  ASSERT_EQ(runs.size(), stage.parts.size());
  for (std::size_t part = 0; part < runs.size(); ++part)
    EXPECT_NEAR(real(runs[part].size()) / real(rows_of(rows).count * stage.parts[part].size()) * 37, 1, 0.02);
}

TEST(FmmTree, CostsARankLittleMoreAmongAMillion) {
  constexpr Index points = 20'000;
  for (const Index ranks : {509, 100'000, 999'983}) {
    for (const Index rank : {Index{0}, ranks / 3, ranks / 2}) {
      const PlayedRank::Costs costs = PlayedRank(ranks, rank, points).play();
      EXPECT_LE(costs.stages, 5);
      EXPECT_LT(costs.most_boxes * Index{sizeof(Node) + sizeof(Around)}, 3'000'000);
      EXPECT_LT(costs.summed_values, 20'000 * costs.stages);
      EXPECT_LT(costs.partners, 100 * costs.stages);
      EXPECT_NEAR(real(costs.own_points), points, 0.4 * points);
    }
  }
}

}  // namespace
}  // namespace roofbeam::fmm
