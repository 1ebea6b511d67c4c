#include "miniapps/ci/node_tables.hpp"

#include "miniapps/ci/plan/structure.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::ci {
namespace {

struct NodeTables : testing::Test {
  static constexpr int on_a_node = 3;

  NodeTables() { world.choose_exchange(ExchangeKind::shared, on_a_node); }

  Communicator world{MPI_COMM_WORLD};
};

TEST_F(NodeTables, HoldTheLinksThatARankFindsAlone) {
  // One family of rows, and several.
  for (const int protons : {0, 1}) {
    const Nucleus nucleus{.valence = {protons, 6 + 2 * (1 - protons)}, .twice_m = protons, .parity = protons};
    const Structure alone(oscillator_shells(3, 3), nucleus);
    int most_parts = 0;
    with_node_tables(world, world.size(), [&](const TableMaker& make_table) {
      const auto watched = [&](Index bytes, const FillPart& fill) {
        return make_table(bytes, [&](std::span<std::byte> table, int part, int parts) {
          most_parts = std::max(most_parts, parts);
          fill(table, part, parts);
        });
      };
      const Structure together(oscillator_shells(3, 3), nucleus, {}, 1, watched);
      for (const auto kind : {&Structure::like, &Structure::mixed}) {
        EXPECT_EQ((alone.*kind)[rows].starts, (together.*kind)[rows].starts);
        EXPECT_TRUE(std::ranges::equal(std::as_bytes((alone.*kind)[rows].links),
                                       std::as_bytes((together.*kind)[rows].links)));
      }
    });
    EXPECT_EQ(most_parts, std::min(on_a_node, world.size() - world.rank() / on_a_node * on_a_node));
  }
}

TEST_F(NodeTables, MakeOneRanksFailureEveryones) {
  for (int failing_step = 0; failing_step < 5; ++failing_step) {
    Index failing_rank = 0;
    const auto make_two = [&](const TableMaker& make_table) {
      if (!make_table) return;
      int steps = 0;
      const auto step = [&] {
        if (steps++ == failing_step && world.rank() == failing_rank) throw std::bad_alloc();
      };
      step();
      for (int table = 0; table < 2; ++table) {
        make_table(least_shared_table_bytes, [&](std::span<std::byte>, int, int) { step(); });
        step();
      }
    };
    for (const RankUse ranks : {RankUse(world.size()), RankUse(world.size(), world.size() / 2)}) {
      failing_rank = ranks.working() - 1;
      EXPECT_TRUE(refuses([&] { with_node_tables(world, ranks, make_two); }, "does not fit")) << failing_step;
    }
  }
}

}  // namespace
}  // namespace roofbeam::ci
