#include <rapidcheck.h>

#include <set>

#include "miniapps/fft/forecast.hpp"
#include "miniapps/fft/storage.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::fft {
namespace {

poisson::Problem problem_of(Index nx, Index ny, Index nz) { return {{{{nx}, {ny}, {nz}}}}; }

TEST(Plan, TakesSlabsWhileTheyLastAndPencilsBeyond) {
  EXPECT_EQ(Plan(problem_of(256, 256, 256), {}, 2, 1).grid().columns, 1);
  EXPECT_EQ(Plan(problem_of(1, 512, 512), {}, 4, 1).grid().rows, 1);
  const Grid large = Plan(problem_of(8192, 8192, 8192), {}, Index{1} << 20, 1).grid();
  EXPECT_EQ(large.rows, 1024);
  EXPECT_EQ(large.columns, 1024);
  EXPECT_TRUE(refuses([] { Plan(problem_of(8, 8, 8), {.grid = Grid{2, 2}}, 3, 1); }, "needs 4 ranks"));
}

TEST(Plan, KeepsMemoryNearFourFields) {
  for (const Index ranks : {1, 2, 6, 64, 4096}) {
    const Plan plan(problem_of(1024, 1024, 1024), {}, ranks, 2);
    EXPECT_LT(static_cast<double>(storage_of(plan, 0).bytes(2)),
              4.4 * 8 * static_cast<double>(volume(plan.z_pencil(0))))
        << ranks;
  }
}

TEST(Plan, RefusesAnAllToAllBeyondIntCounts) {
  const Plan plan(problem_of(2048, 2048, 2048), {.transpose = TransposeKind::alltoall}, 2, 1);
  EXPECT_TRUE(refuses([&] { storage_of(plan, 0); }, "pipelined"));
}

TEST(Plan, EveryBlockSentIsABlockReceivedAndTheModelSumsThem) {
  EXPECT_TRUE(rc::check([] {
    const auto upto = [](Index most) { return *rc::gen::inRange<Index>(1, most + 1); };
    const Grid grid{upto(12), upto(12)};
    const Index ranks = grid.rows * grid.columns;
    const Plan plan(problem_of(upto(300), upto(300), upto(300)), {.grid = grid}, ranks, 1);
    Index cells = 0;
    Index sent = 0;
    for (Index rank = 0; rank < ranks; ++rank) {
      cells += volume(plan.z_pencil(rank));
      const auto check = [&](auto layout_of, Index stride) {
        const TransposeLayout mine = layout_of(plan, rank);
        for (Index peer = 0; peer < std::ssize(mine.outer); ++peer) {
          const Slot theirs = layout_of(plan, rank + (peer - mine.me) * stride).inner[mine.me];
          RC_ASSERT(theirs.size() == mine.outer[peer].size());
          RC_ASSERT(theirs.y == mine.outer[peer].y && theirs.z == mine.outer[peer].z);
          if (peer != mine.me) sent += theirs.size();
        }
      };
      check(layout_zy, 1);
      check(layout_yx, grid.columns);
    }
    RC_ASSERT(cells == volume(plan.problem().shape()));
    Work modelled;
    for (const auto& region : model_regions(plan)) modelled += region.total;
    RC_ASSERT(modelled.message_bytes == 2 * sent * double_bytes);
  }));
}

TEST(Block, GivesEveryValueAPlaceOfItsOwnAndPadsLittle) {
  EXPECT_TRUE(rc::check([] {
    const Block block{.y = {0, *rc::gen::inRange<Index>(1, 40)}, .z = {0, *rc::gen::inRange<Index>(1, 40)}};
    std::set<Index> places;
    for (Index n = 0; n < block.y.size() * block.z.size(); ++n)
      places.insert(block.position(n / block.z.size(), n % block.z.size()));
    RC_ASSERT(std::ssize(places) == block.y.size() * block.z.size());
    RC_ASSERT(*places.rbegin() == std::ssize(places) - 1);
  }));
  for (Index values = 0; values < 100'000; ++values) {
    ASSERT_GE(plane_pitch(values), values);
    ASSERT_LE(100 * plane_pitch(values), 103 * values);
  }
}

}  // namespace
}  // namespace roofbeam::fft
