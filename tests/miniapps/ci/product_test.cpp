// Every algorithm and kernel against the direct rows, and their counts against the model, on random nuclei.

#include "miniapps/ci/product.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "common/measure/summary.hpp"
#include "miniapps/ci/cpu/operations.hpp"
#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/node_tables.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/random_nuclei.hpp"

namespace roofbeam::ci {
namespace cpu::emulated512 {
Kernels kernels();
}
namespace {

struct Setting {
  int threads;
  Index planned_lanes;
  bool has_room_for_groups = true;
  int on_a_node = 1;  ///< Ranks that share memory.
  int planned_on_a_node = on_a_node;
  std::optional<Index> fragments =
      threads == 2 ? 1 : static_cast<Index>(std::sqrt(Communicator(MPI_COMM_WORLD).size()));
};

Target target_of(const Setting& setting) {
  // From a first cache that holds next to nothing to one that holds every list.
  const Index cache_bytes = Index{1} << (7 * std::min(3, setting.threads));
  Target target(setting.threads,
                static_cast<InstructionSet>(std::countr_zero<unsigned>(to_int(setting.planned_lanes / 2))),
                std::array{Cache{1, cache_bytes}, Cache{2, cache_bytes}});
  target.core_cache_bytes = target.last_cache_bytes = setting.has_room_for_groups ? 8 << 20 : 1;
  target.exchange = ExchangeKind::shared;
  target.ranks_per_node = setting.planned_on_a_node;
  return target;
}

void expect_counts_as_modelled(const Communicator& world, const std::vector<RegionSample>& samples,
                               const Plan& plan) {
  const std::vector<RegionSummary> counted = summarise(world, {samples});
  if (world.rank() >= plan.ranks.working()) return;
  for (const models::RegionModel& model : model_regions(plan)) {
    const auto region = std::ranges::find(counted, model.path, &RegionSummary::path);
    ASSERT_NE(region, counted.end()) << model.path;
    // Which messages stay within a node is for the frame to say.
    const auto on_any_way = [&](const Work& work) {
      return plan.target.sharing_ranks() == 1
                 ? work
                 : Work{work.flops, work.bytes, 0, work.message_bytes + work.shared_bytes};
    };
    EXPECT_EQ(models::describe(on_any_way(region->work)), models::describe(on_any_way(model.total)))
        << model.path;
  }
}

void expect_product(const Problem& problem, Algorithm algorithm, const cpu::Kernels& set,
                    const Setting& setting, DirectProduct& direct) {
  Communicator world(MPI_COMM_WORLD);
  Profiler profiler(setting.threads);
  world.count_into(&profiler);
  if (setting.on_a_node > 1) world.choose_exchange(ExchangeKind::shared, setting.on_a_node);
  std::unique_ptr<Plan> made;
  const Index on_last = world.size() % setting.planned_on_a_node;
  const bool leaves_idle = setting.threads == 3 && !setting.fragments && on_last < world.size();
  const RankUse ranks(world.size(), leaves_idle ? on_last : 0);
  with_node_tables(world, ranks, [&](const TableMaker& make_table) {
    made = std::make_unique<Plan>(problem, Choices{.algorithm = algorithm, .fragments = setting.fragments},
                                  ranks, target_of(setting), make_table);
  });
  const Plan& plan = *made;
  Product product(plan, world, profiler, cpu::backend(set, cpu::vector_kernels(InstructionSet::baseline)));
  Vectors vectors(3, product);
  vectors.set_random(0, 1);
  vectors.set_random(1, 2);
  product.apply(vectors[0], vectors[2]);
  profiler.take();
  {
    const Region region(profiler, models::job_region);
    product.apply(vectors[0], vectors[1]);
  }
  if (setting.on_a_node == setting.planned_on_a_node) expect_counts_as_modelled(world, profiler.take(), plan);
  EXPECT_LT(direct.distance_from(plan, product.slice(), vectors[1]), 1e-11);
  EXPECT_TRUE(std::equal(vectors[1], vectors[1] + product.slice().size(), vectors[2])) << "a repeat differs";
}

TEST(Product, EqualsTheDirectRowsAndCountsWhatIsModelled) {
  const auto sets = kernel_sets(cpu::kernels, cpu::emulated512::kernels());
  const int seeds = Communicator(MPI_COMM_WORLD).size() > 3 ? 8 : 18;
  for (int seed = 0; seed < seeds; ++seed) {
    const Problem problem = random_problem(seed);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << problem.nucleus.valence[proton] << " and "
                                    << problem.nucleus.valence[neutron]);
    DirectProduct direct;
    int turn = seed;
    for (const auto& [name, set] : sets) {
      SCOPED_TRACE(name);
      expect_product(problem, Algorithm::blocked, set, {1 + turn++ % 3, set.lanes}, direct);
      // Without groups, or with those of other vectors.
      expect_product(problem, Algorithm::blocked, set, {1 + turn % 3, 2 << seed % 3, seed % 4 == 3}, direct);
    }
    for (const Algorithm algorithm : {Algorithm::original, Algorithm::locality, Algorithm::balanced}) {
      SCOPED_TRACE(name_of(algorithm, algorithm_names));
      expect_product(problem, algorithm, sets.back().second, {1 + turn++ % 3, 2}, direct);
    }
    SCOPED_TRACE("in crews");
    for (const Algorithm algorithm : {Algorithm::blocked, static_cast<Algorithm>(seed % 3)})
      expect_product(problem, algorithm, sets.back().second,
                     {1 + seed % 3, 2, seed % 5 < 3, seed % 4 < 2 ? 3 : 16}, direct);
  }
}

// These have groups of every width even on many ranks, several waves, or strips that must be cut.
TEST(Product, EqualsSampledRowsOfLargerNuclei) {
  const auto sets = kernel_sets(cpu::kernels, cpu::emulated512::kernels());
  const int ranks = Communicator(MPI_COMM_WORLD).size();
  std::vector<Problem> problems{
      {.space = oscillator_shells(3, 3), .nucleus = {.valence = {1, 5}}},
      {.space = oscillator_shells(3, 3), .nucleus = {.valence = {6, 0}}},
      {.space = oscillator_shells(0, 3), .nucleus = {.valence = {3, 5}, .max_excitation = 2}},
      {.space = oscillator_shells(2, 2), .nucleus = {.valence = {4, 5}, .twice_m = 1}}};
  if (ranks == 1) problems.push_back({.space = oscillator_shells(3, 3), .nucleus = {.valence = {2, 6}}});
  if (ranks < 3) problems.push_back({.space = oscillator_shells(4, 4), .nucleus = {.valence = {0, 6}}});
  for (int turn = 0; const Problem& each : problems) {
    SCOPED_TRACE(testing::Message() << each.nucleus.valence[proton] << " and "
                                    << each.nucleus.valence[neutron]);
    const Problem problem = with_random_force(each, turn);
    DirectProduct direct(Basis(problem.space, problem.nucleus).dimension() / 200 + 1);
    for (const auto& [name, set] : sets) {
      SCOPED_TRACE(name);
      expect_product(problem, Algorithm::blocked, set, {1 + turn++ % 3, set.lanes}, direct);
    }
    ++turn;
    const cpu::Kernels& set = sets.front().second;
    if (ranks == 1) {
      SCOPED_TRACE("on many threads");
      expect_product(problem, Algorithm::blocked, set, {61, set.lanes}, direct);
      continue;
    }
    SCOPED_TRACE("in crews");
    // One node; several, of which the last is idle; no groups; and other nodes than were planned for.
    for (const Setting& setting :
         {Setting{1, set.lanes, true, 16, 16, {}}, Setting{3, set.lanes, true, 2, 2, {}},
          Setting{2, set.lanes, false, 4}, Setting{1, set.lanes, true, 2, 5}})
      expect_product(problem, Algorithm::blocked, set, setting, direct);
  }
}

}  // namespace
}  // namespace roofbeam::ci
