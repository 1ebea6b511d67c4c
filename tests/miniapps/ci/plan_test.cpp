#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <omp.h>
#include <numeric>
#include <random>
#include <set>

#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/options.hpp"
#include "miniapps/ci/plan/like_tasks.hpp"
#include "miniapps/ci/plan/plan.hpp"
#include "miniapps/ci/plan/tasks.hpp"
#include "miniapps/ci/problem/angular.hpp"
#include "miniapps/ci/problem/forces.hpp"

namespace roofbeam::ci {
namespace {

TEST(Angular, HasTheTabulatedValues) {
  EXPECT_NEAR(clebsch_gordan(1, -1, 1, 1, 0), -std::sqrt(0.5), 1e-15);
  EXPECT_NEAR(clebsch_gordan(3, 1, 2, 0, 5), std::sqrt(0.6), 1e-15);
  EXPECT_NEAR(six_j(2, 2, 2, 2, 2, 2), 1.0 / 6, 1e-15);
  EXPECT_NEAR(six_j(4, 4, 4, 4, 4, 4), -3.0 / 70, 1e-15);
}

RC_GTEST_PROP(Angular, CoupledStatesAreOrthonormalUpToTheHighestJ, ()) {
  const auto half_integer = rc::gen::resize(100, rc::gen::inRange(0, highest_twice_j / 2 + 1));
  const int ja = 2 * *half_integer + 1;
  const int jb = 2 * *half_integer + 1;
  const auto total = rc::gen::inRange(std::abs(ja - jb) / 2, (ja + jb) / 2 + 1);
  const int j = *total;
  const int other = *total;
  const int m = 2 * *rc::gen::inRange(0, std::min(j, other) + 1);
  double sum = 0;
  for (int ma = -ja; ma <= ja; ma += 2)
    sum += clebsch_gordan(ja, ma, jb, m - ma, 2 * j) * clebsch_gordan(ja, ma, jb, m - ma, 2 * other);
  RC_ASSERT(std::abs(sum - (j == other ? 1 : 0)) < 1e-12);
}

// A force of zero range that ignores spin binds one pair with each L, whose S is 1 for T = 0 and 0 for T = 1.
TEST(SurfaceDelta, BindsSpinTripletsAsItDoesSinglets) {
  const Space space = oscillator_shells(2, 2);
  const Interaction force = built_in_interaction(space, {}, [](int, int) { return true; });
  std::array<double, 6> like{};
  std::array<double, 6> mixed{};
  for (const auto& [element, value] : force.two_body) {
    if (element.a != element.c || element.b != element.d || element.a >= space.count(proton)) continue;
    (element.b < space.count(proton) ? like : mixed).at(element.j) += value;
  }
  EXPECT_NEAR(like[0], -6, 1e-12);
  const std::array triplets{0.0, like[0] + like[2], like[2], like[2] + like[4], like[4], like[4]};
  for (int j = 0; j < 6; ++j) EXPECT_NEAR(mixed[j] - like[j], triplets[j], 1e-12) << j;
}

TEST(BuiltInForces, HaveAboutTheElementsThatADryRunCounts) {
  for (const std::string_view force : force_names) {
    for (const std::string lawson : {"0", "10"}) {
      std::map<std::string, std::string> given{
          {"space", "0-5"}, {"max-excitation", "2"}, {"force", std::string(force)}, {"lawson", lawson}};
      SolverOptions options;
      for (const Option& option : options.options()) {
        if (given.contains(option.name)) option.assign(given[option.name]);
      }
      const Problem counted = options.problem(true);
      const double made = real(std::ssize(options.problem().interaction.two_body));
      EXPECT_TRUE(counted.interaction.two_body.empty());
      EXPECT_NEAR(real(counted.counted_elements.value_or(0)), made, 0.1 * made) << force << ", " << lawson;
    }
  }
}

double best_cut(std::span<const ByTerm<Index>> writes, Index parts) {
  double first = 0;
  double best = HUGE_VAL;
  for (std::size_t end = 0; parts > 1 && end <= writes.size(); ++end) {
    best = std::min(best, std::max(first, best_cut(writes.subspan(end), parts - 1)));
    if (end < writes.size()) first += real(writes[end][0]);
  }
  for (const ByTerm<Index>& row : parts == 1 ? writes : writes.first(0)) first += real(row[0]);
  return parts == 1 ? first : best;
}

RC_GTEST_PROP(CutByWrites, CoversTheRowsAndIsTheBestCut, ()) {
  std::vector<ByTerm<Index>> writes(*rc::gen::inRange(0, 10));
  for (ByTerm<Index>& row : writes) row[0] = *rc::gen::inRange(1, 100);
  const Index parts = *rc::gen::inRange(1, 6);
  Index end = 0;
  double most = 0;
  for (const Range& part : cut_by_writes(writes, {1, 1, 1, 1}, parts)) {
    RC_ASSERT(part.begin == end && part.size() >= 0);
    end = part.end;
    most = std::max(most, best_cut(std::span(writes).subspan(part.begin, part.size()), 1));
  }
  RC_ASSERT(end == std::ssize(writes));
  RC_ASSERT(most == best_cut(writes, parts));
}

RC_GTEST_PROP(RegionsByWrites, OwnEachRowOnce, ()) {
  std::vector<ByTerm<Index>> writes(*rc::gen::inRange(0, 300));
  for (ByTerm<Index>& row : writes) row[0] = Index{1} << *rc::gen::inRange(0, 12);
  std::vector<int> owners(writes.size());
  for (const ThreadRegion& region : regions_by_writes(writes, {1, 1, 1, 1}, *rc::gen::inRange(1, 9))) {
    for (const Range& run : region.runs) {
      for (Index row = run.begin; row < run.end; ++row) ++owners.at(row);
    }
  }
  RC_ASSERT(owners == std::vector(writes.size(), 1));
}

const Structure& chromium() {
  static const Structure structure(oscillator_shells(3, 3), {.valence = {4, 4}});
  return structure;
}

TEST(Teams, AreInProportionToTheirBlocks) {
  for (const Index ranks : {12, 97, 1009}) {
    const Teams teams(chromium(), Algorithm::original, ranks, std::nullopt);
    EXPECT_EQ(teams.ranks(), ranks);
    const auto work = [](const MatrixBlock& block) {
      return std::inner_product(block.operations.begin(), block.operations.end(), assumed_weights.begin(),
                                0.0);
    };
    // No rank would relieve a team that has more to do than its own.
    for (const MatrixBlock& giver : teams.blocks()) {
      for (const MatrixBlock& taker : teams.blocks())
        EXPECT_GE(work(giver) * real(taker.team.size()) * (1 + 1e-12),
                  work(taker) * real(giver.team.size() - 1));
    }
  }
}

TEST(Plan, FitsItsChunksToTheFirstCache) {
  const auto lengths = [](Index bytes) {
    const CachedLengths cached(
        Target(1, InstructionSet::baseline, std::array{Cache{1, bytes}, Cache{2, 16 * bytes}}));
    return std::array{cached.entries, cached.sums, cached.jumps};
  };
  EXPECT_EQ(lengths(48 << 10), (std::array<Index, 3>{1024, 2048, 512}));
  EXPECT_EQ(lengths(512 << 10), (std::array<Index, 3>{16384, 32768, 8192}));
  EXPECT_EQ(lengths(1), (std::array<Index, 3>{64, 64, 64}));
}

TEST(Plan, CountsTheVectorsThatAreKeptDuringTheSecondSearch) {
  const Problem problem{.space = oscillator_shells(1, 2), .nucleus = {.valence = {2, 2}}};
  const auto planned = [&](bool keeps) {
    return Plan(problem, {.states = 9, .with_other_parity = true, .keeps_vectors = keeps}, 1, 1);
  };
  const Plan keeping = planned(true);
  const Plan dropping = planned(false);
  EXPECT_EQ(keeping.array_bytes, dropping.array_bytes);
  EXPECT_EQ(keeping.other_parity->array_bytes - dropping.other_parity->array_bytes,
            9 * keeping.dimension() * 8);
}

TEST(Tasks, OfOneRoundWriteToDifferentRows) {
  const Structure structure(oscillator_shells(3, 3), {.valence = {4, 4}}, Target(256), 100);
  const Range all{0, structure.basis.side(rows).size()};
  const MixedTasks tasks = plan_mixed_tasks(structure, {all, all}, 256);
  EXPECT_TRUE(tasks.waves.empty()) << "so many threads would wait for the groups";
  Index writes = 0;
  for (const std::vector<SingleTask>& round : tasks.rounds) {
    std::set<int> written;
    for (const SingleTask& task : round) {
      for (const Removal& link : links_within(structure.mixed[rows][task.intermediate], task.output))
        EXPECT_TRUE(written.insert(link.determinant).second);
    }
    writes += std::ssize(written);
  }
  EXPECT_EQ(writes, 4 * all.size());
}

Target node_of(Index ranks, int threads = 1) {
  Target target(threads, InstructionSet::avx512,
                std::array{Cache{1, 32 << 10}, Cache{2, 1 << 20}, Cache{3, 32 << 20, 64, 8}});
  target.exchange = ExchangeKind::shared;
  target.ranks_per_node = ranks;
  return target;
}

Plan chromium_on(Index ranks, const Target& target) {
  return {{.space = oscillator_shells(3, 3), .nucleus = {.valence = {4, 4}}}, {.states = 0}, ranks, target};
}

TEST(Tasks, KeepManyThreadsBusy) {
  for (const int threads : {7, 64, 128, 192}) {
    for (const models::RegionModel& region : model_regions(chromium_on(1, node_of(1, threads))))
      EXPECT_GT(region.thread_use, 0.85) << region.path << " on " << threads;
  }
}

TEST(Tasks, OfASmallNucleusWakeFewThreads) {
  const Plan plan({.space = oscillator_shells(2, 2), .nucleus = {.valence = {2, 2}}}, {}, 1, node_of(1, 128));
  for (const models::RegionModel& region : model_regions(plan))
    EXPECT_LE(128 * region.thread_use, 8) << region.path;
}

TEST(Tasks, AreDealtEvenlyToTheRanksOfANode) {
  for (const Index ranks : {2, 7, 16, 61, 127}) {
    const Plan plan = chromium_on(ranks, node_of(ranks));
    std::array<std::vector<double>, 2> loads;
    for (Index rank = 0; rank < ranks; ++rank) {
      const TeamPlace place = plan.teams.assignment(rank);
      const MixedTasks mixed = plan_mixed_tasks(plan.structure, place, 1);
      double& load = loads[0].emplace_back();
      for (const std::vector<SingleTask>& round : mixed.rounds) load += total_cost(round);
      for (const Wave<GroupTask>& wave : mixed.waves) {
        for (Index task = wave.own.begin; task < wave.own.end; ++task) load += wave.tasks[task].cost;
      }
      loads[1].push_back(total_cost(plan_like_tasks(plan.structure, rows, place, 1, 8).whole));
    }
    for (const std::vector<double>& each : loads)
      EXPECT_LT(std::ranges::max(each) * real(ranks), 1.1 * std::reduce(each.begin(), each.end())) << ranks;
  }
}

RC_GTEST_PROP(CutAndDeal, GivesOutEachUnitOnce, ()) {
  const auto units = *rc::gen::container<std::vector<Index>>(rc::gen::inRange<Index>(1, 20));
  std::vector<Index> given(units.size());
  std::set<std::pair<Index, Index>> seen;
  const auto cost_of = [](Index task, Range some) { return real(task % 5 + (1 + task % 3) * some.size()); };
  for (const auto& own : cut_and_deal(units, *rc::gen::inRange(1, 30), *rc::gen::inRange(1, 30), cost_of)) {
    for (const auto& [task, some, cost] : own) {
      given[task] += some.size();
      for (Index unit = some.begin; unit < some.end; ++unit)
        RC_ASSERT(unit < units[task] && seen.emplace(task, unit).second);
    }
  }
  RC_ASSERT(given == units);
}

TEST(Plan, NeedsLittleMoreMemoryOnAnyCountOfRanksThanOnASmallerOne) {
  const Problem iron{.space = oscillator_shells(3, 3), .nucleus = {.valence = {4, 6}}};
  std::mt19937 chance(20);
  for (const Index on_a_node : {1, 16}) {
    double least = HUGE_VAL;
    Index idle = 0;
    for (Index ranks = 16; ranks < 5000;
         ranks += ranks == 16 ? 1 : std::uniform_int_distribution<Index>(1, 3 * ranks)(chance)) {
      const Plan plan(iron, {.states = 0}, choose_rank_use(iron, {.states = 0}, ranks, node_of(on_a_node)),
                      node_of(on_a_node));
      const double bytes = real(plan.peak_bytes() + program_bytes);
      EXPECT_LE(bytes, 1.3 * least) << ranks << " ranks, " << on_a_node << " on a node";
      least = std::min(least, bytes);
      idle += plan.ranks.idle;
    }
    EXPECT_EQ(idle > 0, on_a_node > 1);
  }
}

TEST(Intermediates, OfOneFamilyAreTheSameOnAnyThreads) {
  const Basis basis(oscillator_shells(4, 4), {.valence = {0, 7}, .twice_m = 1});
  const int usual = omp_get_max_threads();
  const auto found_by = [&](int threads) {
    omp_set_num_threads(threads);
    return like_intermediates(basis.side(rows), private_table);
  };
  const Intermediates alone = found_by(1);
  const Intermediates together = found_by(5);
  omp_set_num_threads(usual);
  EXPECT_EQ(alone.starts, together.starts);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(alone.links), std::as_bytes(together.links)));
}

TEST(RowGroups, FillTheLanesWhereThereIsOneProton) {
  for (const InstructionSet set : {InstructionSet::avx2, InstructionSet::avx512}) {
    const Structure structure(oscillator_shells(3, 3), {.valence = {1, 6}, .twice_m = 1, .parity = 1},
                              Target(2, set, std::array{Cache{1, 32 << 10}, Cache{2, 1 << 20}}));
    const MatrixBlock block = Teams(structure, Algorithm::blocked, 1, 1).blocks().front();
    EXPECT_GT(real(block.dense_operations), 0.95 * real(block.issued_operations));
    // Pauli would leave 9/16 of whole matrices.
    EXPECT_GT(real(block.operations[mixed_term]), 0.6 * real(block.dense_operations));
  }
}

TEST(LikeTasks, ShareOneSpeciesEvenlyInPiecesThatAStripHolds) {
  const Structure structure(oscillator_shells(4, 4), {.valence = {0, 7}, .twice_m = 1});
  const Range all{0, structure.basis.side(rows).size()};
  ASSERT_GT(all.size(), 2 * most_lines);
  for (const int threads : {1, 3, 128}) {
    const LikeTasks tasks = plan_like_tasks(structure, rows, {all, all}, threads, 8);
    std::vector<int> visits(structure.like[rows].size());
    ThreadPhases phases(threads);
    for (const Wave<LikeTask>& wave : tasks.cut) {
      phases.add_queue(costs_of(wave.tasks));
      for (const LikeTask& task : wave.tasks) {
        const Range intermediates = tasks.pieces[task.piece].intermediates;
        std::vector<bool> is_reached(all.size());
        for (Index i = intermediates.begin; i < intermediates.end; ++i) {
          ++visits[i];
          for (const Removal& link : structure.like[rows][i]) is_reached[link.determinant] = true;
        }
        EXPECT_LE(std::ranges::count(is_reached, true), most_lines);
      }
    }
    EXPECT_EQ(visits, std::vector(visits.size(), 1));
    EXPECT_GT(phases.thread_use(), 0.75) << threads;
  }
}

}  // namespace
}  // namespace roofbeam::ci
