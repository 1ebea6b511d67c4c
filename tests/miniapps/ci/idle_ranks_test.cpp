// Ranks that a plan leaves idle hold nothing, and know the answers all the same.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "miniapps/ci/model/forecast.hpp"
#include "miniapps/ci/model/whole_run.hpp"
#include "miniapps/ci/node_tables.hpp"
#include "miniapps/ci/problem/forces.hpp"
#include "miniapps/ci/solver.hpp"

namespace roofbeam::ci {
namespace {

struct IdleRanks : testing::Test {
  IdleRanks() {
    world.choose_exchange(ExchangeKind::shared, 2);
    target.exchange = world.exchange();
    target.ranks_per_node = std::min(2, world.size());
  }

  static Problem problem_in(Space space, Nucleus nucleus) {
    Problem problem{.space = std::move(space), .nucleus = nucleus};
    problem.interaction = built_in_interaction(problem.space, {}, [](int, int) { return true; });
    return problem;
  }

  Communicator world{MPI_COMM_WORLD};
  Target target;
  Profiler profiler{1};
};

TEST_F(IdleRanks, AreThoseThatWouldHoldLargeTablesAlone) {
  const Problem problem{.space = oscillator_shells(4, 4), .nucleus = {.valence = {0, 7}, .twice_m = 1}};
  const auto plan = plan_on(world, problem, {.states = 0}, target);
  const bool has_lone_rank = world.size() > 1 && world.size() % 2 == 1;
  EXPECT_EQ(plan->ranks.idle, has_lone_rank ? 1 : 0);
  const bool is_idle = has_lone_rank && world.rank() == world.size() - 1;
  EXPECT_EQ(plan->structure.like[rows].links.empty(), is_idle);
  EXPECT_EQ(plan->teams.slice(world.rank()).empty(), is_idle);
  EXPECT_EQ(plan_on(world, problem_in(oscillator_shells(2, 2), {.valence = {2, 2}}), {}, target)->ranks.idle,
            0);
}

TEST_F(IdleRanks, LearnTheLevelsThatOneRankFinds) {
  const Problem problem = problem_in(oscillator_shells(1, 2), {.valence = {1, 2}, .twice_m = 1});
  const Communicator self(MPI_COMM_SELF);
  const std::string saved = world.broadcast(testing::TempDir() + "idle" + std::to_string(getpid()));
  for (const Algorithm algorithm : {Algorithm::blocked, Algorithm::balanced}) {
    Choices choices{.states = 3, .tolerance = 1e-7, .with_other_parity = true, .algorithm = algorithm};
    const Plan whole(problem, choices, 1, 1);
    Solver alone(whole, self, profiler, backend_for(1));
    const std::vector<NuclearLevel> expected = alone.solve().levels;

    choices.checkpoint = saved;
    const RankUse ranks(world.size(), world.size() / 2);
    std::unique_ptr<Plan> plan;
    with_node_tables(world, ranks, [&](const TableMaker& make_table) {
      plan = std::make_unique<Plan>(problem, choices, ranks, target, make_table);
      if (make_table) plan->budget.affordable = 12;  // Far fewer than an idle rank could.
    });
    Solver solver(*plan, world, profiler, backend_for(target));
    const Spectrum& found = solver.solve();
    ASSERT_EQ(found.levels.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_NEAR(found.levels[i].energy, expected[i].energy, 1e-9);
    // The second turn resumes from the first one's files.
    EXPECT_EQ(found.resumed_after > 0, algorithm == Algorithm::balanced);

    Forecast forecast = make_forecast(*plan, SolverOptions());
    foresee_whole_run(*plan, forecast);
    revise_whole_run(*plan, found, forecast);
    EXPECT_EQ(forecast.layout["idle_ranks"], ranks.idle);
  }
  world.on_root([&] {
    for (const char* ending : {"", ".other-parity"}) std::filesystem::remove(saved + ending);
  });
}

}  // namespace
}  // namespace roofbeam::ci
