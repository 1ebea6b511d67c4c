#include <rapidcheck.h>

#include <numeric>
#include <random>
#include <set>

#include "common/system/array.hpp"
#include "miniapps/fft/model/regions.hpp"
#include "miniapps/fft/plan/schedule.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::fft {
namespace {

poisson::Problem problem_of(Index nx, Index ny, Index nz) { return {{{{nx}, {ny}, {nz}}}}; }

TEST(Plan, TakesSlabsWhileTheyLastAndPencilsBeyond) {
  EXPECT_EQ(Plan(problem_of(256, 256, 256), {}, 2, 1).grid().columns, 1);
  EXPECT_EQ(Plan(problem_of(1, 512, 512), {}, 4, 1).grid().rows, 1);
  const PencilGrid large = Plan(problem_of(8192, 8192, 8192), {}, Index{1} << 20, 1).grid();
  EXPECT_EQ(large.rows, 1024);
  EXPECT_EQ(large.columns, 1024);
  EXPECT_TRUE(refuses([] { Plan(problem_of(8, 8, 8), {.grid = PencilGrid{2, 2}}, 3, 1); }, "needs 4 ranks"));
}

TEST(Plan, KeepsMemoryNearFourFields) {
  for (const Index ranks : {1, 2, 6, 64, 4096}) {
    const Plan plan(problem_of(1024, 1024, 1024), {}, ranks, 2);
    EXPECT_LT(static_cast<double>(storage_of(plan, 0).bytes(2)),
              4.4 * 8 * static_cast<double>(volume(plan.z_pencil(0))))
        << ranks;
  }
}

TEST(Plan, NeedsThreeFieldsOnOneRankAlsoWithSeparatePasses) {
  const Plan plan(problem_of(1, 4096, 4096), {}, 1, 1);
  ASSERT_FALSE(plan.fused());
  const PencilStorage storage = storage_of(plan, 0);
  EXPECT_LT(real(storage.bytes(1) - storage.tables * double_bytes), 3.1 * 8 * 4096 * 4096);
}

TEST(Plan, NeedsTwoFieldsOnOneRankWithFusedPasses) {
  const Plan plan(problem_of(512, 128, 128), {}, 1, 2);
  EXPECT_LT(real(storage_of(plan, 0).bytes(2)), 2.05 * 8 * 512 * 128 * 128);
}

TEST(Plan, ThreadsWithoutLinesGetNoRoomForThem) {
  for (const poisson::Problem& line : {problem_of(1, 1, 1 << 20), problem_of(1, 1, 999'999),
                                       problem_of(2, 1 << 20, 2), problem_of(1 << 20, 2, 2)}) {
    const auto bytes = [&](int threads) {
      return real(storage_of(Plan(line, {}, 1, threads), 0).bytes(threads));
    };
    EXPECT_LT(bytes(192), 1.2 * bytes(1));
  }
}

TEST(Plan, FusesForManyThreadsWherePlanesDivideEvenly) {
  const auto is_fused = [](Index planes, int threads) {
    return Plan(problem_of(planes, 128, 128), {}, 1, threads).fused();
  };
  EXPECT_TRUE(is_fused(256, 128));
  EXPECT_TRUE(is_fused(512, 192));
  EXPECT_TRUE(is_fused(256, 192));
  EXPECT_TRUE(is_fused(128, 128));
  EXPECT_FALSE(is_fused(129, 128));
  EXPECT_FALSE(is_fused(64, 128));
}

TEST(Plan, WakesOnlyTheThreadsThatPay) {
  Target target(192);
  target.first_cache_bytes = 32 << 10;
  const auto team = [&](Index side) { return Plan(problem_of(side, side, side), {}, 1, target).team(); };
  EXPECT_EQ(team(16), 1);
  EXPECT_EQ(team(32), 8);
  EXPECT_EQ(team(128), 192);
}

TEST(Plan, CountsOnOneLastCacheHoweverManyItsThreadsSpan) {
  const std::array caches{Cache{1, 32 << 10}, Cache{2, 1 << 20}, Cache{3, 96 << 20, 64, 8}};
  const auto cached = [&](int threads, Index ranks) {
    Target target(threads, InstructionSet::baseline, caches);
    target.ranks_per_node = ranks;
    return Plan(problem_of(512, 512, 512), {}, ranks, target).cached_bytes();
  };
  EXPECT_LT(cached(192, 1), 200 << 20);
  EXPECT_GT(cached(8, 24), 90 << 20);
  EXPECT_LT(cached(1, 192), 12 << 20);
}

TEST(Plan, TasksAlongXCoverEachLineOnceAndStartAtTiles) {
  EXPECT_TRUE(rc::check([] {
    const auto upto = [](Index most) { return *rc::gen::inRange<Index>(1, most + 1); };
    std::vector<PartSlot> parts(upto(4));
    for (PartSlot& part : parts) part = {.planes = upto(2000), .y = {0, upto(300) - 1}, .z = {0, upto(300)}};
    std::vector<Index> done(parts.size());
    for (const auto [part, lines] : tasks_along_x(parts, to_int(upto(200)))) {
      RC_ASSERT(lines.begin == done[part] && lines.begin % 16 == 0 && !lines.empty());
      done[part] = lines.end;
    }
    for (std::size_t i = 0; i < parts.size(); ++i)
      RC_ASSERT(done[i] == parts[i].y.size() * parts[i].z.size());
  }));
}

Target on_nodes_of(Index ranks, int threads = 1) {
  const std::array caches{Cache{1, 32 << 10}, Cache{2, 1 << 20}, Cache{3, 32 << 20, 64, 8}};
  Target target(threads, InstructionSet::baseline, caches);
  target.exchange = ExchangeKind::shared;
  target.ranks_per_node = ranks;
  return target;
}

TEST(Plan, KeepsATransposeWithinEachNode) {
  for (const Index on_node : {48, 128, 192}) {
    const Plan plan(problem_of(2048, 2048, 2048), {}, 32 * on_node, on_nodes_of(on_node));
    EXPECT_EQ(on_node % plan.grid().columns, 0) << on_node;
    EXPECT_TRUE(plan.shares_y_pencil());
  }
  const Plan on_one(problem_of(512, 512, 512), {}, 128, on_nodes_of(128));
  EXPECT_TRUE(on_one.fused() && on_one.shares_x_pencil());
  EXPECT_EQ(largest_storage(on_one).lengths[Home::staging], 0);
}

TEST(Plan, SaysHowManyRanksAreIdle) {
  EXPECT_GE(Plan(problem_of(4, 4, 4), {}, 999'983, 1).idle_ranks(), 999'983 - 16);
  EXPECT_EQ(Plan(problem_of(4, 5, 4), {.grid = PencilGrid{7, 1}}, 7, 1).idle_ranks(), 2);
  EXPECT_EQ(Plan(problem_of(1009, 1009, 1009), {}, 1009, on_nodes_of(1009)).idle_ranks(), 0);
  const Index idle = Plan(problem_of(8192, 8192, 8192), {}, 999'983, 1).idle_ranks();
  EXPECT_TRUE(idle > 0 && idle < 200'000) << idle;
}

TEST(Plan, KnowsItsLargestRankAndSizesSharedPencilsWithoutTheSharers) {
  for (const Shape shape : {Shape{72, 72, 64}, Shape{9, 50, 7}}) {
    for (const PencilGrid grid : {PencilGrid{9, 1}, PencilGrid{6, 2}, PencilGrid{8, 5}, PencilGrid{1, 9}}) {
      constexpr Index on_node = 8;
      const Plan plan(problem_of(shape[0], shape[1], shape[2]), {.grid = grid}, grid.size(),
                      on_nodes_of(on_node));
      Index most = 0;
      for (Index rank = 0; rank < grid.size(); ++rank) {
        std::vector<int> sharers(on_node);
        std::iota(sharers.begin(), sharers.end(), to_int(rank - rank % on_node));
        const PencilStorage storage = storage_of(plan, rank, sharers);
        most = std::max(most, storage.bytes(1));
        EXPECT_TRUE(!plan.shares_x_pencil() ||
                    storage.lengths[Home::x_pencil] == storage_of(plan, rank).lengths[Home::x_pencil]);
      }
      EXPECT_GE(1.02 * real(largest_storage(plan).bytes(1)), most) << grid.rows << ',' << grid.columns;
    }
  }
}

TEST(Plan, NoCountOfRanksNeedsMuchMoreMemoryThanASmallerOne) {
  std::mt19937 engine(20);
  const auto upto = [&](Index most) { return static_cast<Index>(1 + engine() % most); };
  for (int trial = 0; trial < 40; ++trial) {
    const auto side = [&] { return trial % 2 == 0 ? Index{1} << upto(12) : upto(Index{4} << upto(10)); };
    const poisson::Problem problem =
        trial < 4 ? problem_of(256 << trial, 256 << trial, 256 << trial) : problem_of(side(), side(), side());
    const Index on_node = std::array{1, 8, 128, 1 << 20}[upto(4) - 1];
    const int threads = std::array{1, 1, 3, 24}[upto(4) - 1];
    double least = HUGE_VAL;
    for (Index ranks = 1; ranks <= 1'000'000; ranks += ranks < 140 ? 1 : upto(ranks / 8)) {
      const Plan plan(problem, {}, ranks, on_nodes_of(std::min(on_node, ranks), threads));
      const double bytes = real(program_bytes + largest_storage(plan).bytes(threads));
      EXPECT_LE(bytes, 1.3 * least) << testing::PrintToString(problem.shape()) << " on " << ranks << " x "
                                    << threads << ", nodes of " << on_node;
      if (bytes > 1.3 * least) break;
      least = std::min(least, bytes);
    }
  }
}

TEST(Plan, NoPlaneOfUCoversModesThatAreStillToBeRead) {
  EXPECT_TRUE(rc::check([] {
    const auto upto = [](Index most) { return *rc::gen::inRange<Index>(1, most + 1); };
    const Plan plan(problem_of(upto(200), upto(100), upto(100)), {}, 1, to_int(upto(5)));
    if (!plan.works_in_solution()) return;
    const PencilStorage storage = storage_of(plan, 0);
    const auto [nx, ny, nz] = plan.problem().shape();
    Buffer<double> room;
    double* const u = room.hold(storage.field + storage.lengths[Home::x_pencil] + 2 * cache_line_doubles);
    ByHome<double*> arrays;
    arrays[Home::solution] = u + upto(cache_line_doubles) - 1;
    arrays[Home::x_pencil] = u + storage.field + cache_line_doubles;
    std::vector<double*> planes = scattered_planes(plan, arrays);
    RC_ASSERT(std::ssize(planes) == nx);
    for (int thread = 0; thread < plan.fused_team(); ++thread) {
      const Range mine = planes_of_thread({0, nx}, plan.fused_team(), thread);
      for (Index x = mine.begin; x < mine.end; ++x) {
        const bool is_spare = planes[x] >= arrays[Home::x_pencil];
        const double* const end =
            is_spare ? arrays[Home::x_pencil] + storage.lengths[Home::x_pencil] : u + mine.end * ny * nz;
        RC_ASSERT(planes[x] - u >= x * ny * nz);
        RC_ASSERT(end - planes[x] >= ny * nz);
      }
    }
    std::ranges::sort(planes);
    for (Index x = 1; x < nx; ++x) RC_ASSERT(planes[x] - planes[x - 1] >= ny * nz);
  }));
}

Target with_caches(Index first, Index second, Index last) {
  const std::array caches{Cache{1, first << 10}, Cache{2, second << 10}, Cache{3, last << 10, 64, 2}};
  return {1, InstructionSet::baseline, caches};
}

TEST(Plan, FollowsTheCachesOfItsTarget) {
  const auto plan = [](Index side, const Target& target) {
    return Plan(problem_of(8, side, side), {}, 1, target);
  };
  const Target small = with_caches(8, 64, 256);
  const Target usual = with_caches(48, 1024, 32768);
  const Target large = with_caches(256, 16384, 1 << 20);
  EXPECT_TRUE(plan(128, small).fused());
  EXPECT_FALSE(plan(256, small).fused());
  EXPECT_TRUE(plan(724, usual).fused());
  EXPECT_FALSE(plan(725, usual).fused());
  EXPECT_TRUE(plan(2048, large).fused());
  Target crowded = small;
  crowded.ranks_per_node = 2;
  EXPECT_LT(plan(8, crowded).cached_bytes(), 128 << 10);
  EXPECT_EQ(plan(8, small).cached_bytes() / 1000, 2 * plan(8, crowded).cached_bytes() / 1000);
  EXPECT_GT(plan(8, large).cached_bytes(), 400 << 20);
  EXPECT_EQ(plan(8, usual).cached_tile_values(), 3072);
}

TEST(FftModel, AgreesWithThePencilFormulas) {
  const Choices choices{.transforms = Transforms::fftw, .grid = PencilGrid{16, 8}, .chunks = 1};
  Work total;
  for (const auto& region : model_regions(Plan(problem_of(1024, 1024, 1024), choices, 128, 1)))
    total += region.total;
  const Index points = Index{1} << 30;
  EXPECT_EQ(total.flops, (15 * 10 + 2) * points);
  EXPECT_EQ(total.bytes, points * 5 * 16);
  EXPECT_EQ(total.messages, 128 * 2 * (15 + 7));
  // The planes of the two transposes have 1024 and 2048 cache lines, and 17 more of padding.
  EXPECT_EQ(total.message_bytes,
            points * 2 * 8 * 15 / 16 / 1024 * 1041 + points * 2 * 8 * 7 / 8 / 2048 * 2065);
}

TEST(FftModel, BoundsTheThreadsByTheirSchedule) {
  const auto regions = model_regions(Plan(problem_of(512, 512, 512), {}, 1, on_nodes_of(1, 192)));
  EXPECT_DOUBLE_EQ(regions[0].thread_use, 512.0 / (3 * 192));
  EXPECT_GT(regions[1].thread_use, 0.95);
  EXPECT_EQ(regions[2].meetings, 1);
  for (const auto& region : model_regions(Plan(problem_of(16, 16, 16), {}, 1, on_nodes_of(1, 64)))) {
    EXPECT_DOUBLE_EQ(region.thread_use, 1.0 / 64);
    EXPECT_EQ(region.meetings, 0);
  }
}

TEST(Plan, RefusesAnAllToAllBeyondIntCounts) {
  const Plan plan(problem_of(2048, 2048, 2048), {.transpose = TransposeKind::alltoall}, 2, 1);
  EXPECT_TRUE(refuses([&] { storage_of(plan, 0); }, "pipelined"));
}

TEST(Plan, EveryPartSentIsAPartReceivedAndTheModelSumsThem) {
  EXPECT_TRUE(rc::check([] {
    const auto upto = [](Index most) { return *rc::gen::inRange<Index>(1, most + 1); };
    const PencilGrid grid{upto(12), upto(12)};
    const Index ranks = grid.rows * grid.columns;
    const Plan plan(problem_of(upto(300), upto(300), upto(300)), {.grid = grid}, ranks, 1);
    std::vector<PencilStorage> storages(ranks);
    for (Index rank = 0; rank < ranks; ++rank) storages[rank] = storage_of(plan, rank);
    Index cells = 0;
    Index sent = 0;
    for (Index rank = 0; rank < ranks; ++rank) {
      cells += volume(plan.z_pencil(rank));
      const auto check = [&](TransposeLayout PencilStorage::* which, Index stride) {
        const TransposeLayout mine = storages[rank].*which;
        for (Index peer = 0; peer < std::ssize(mine.outer); ++peer) {
          const PartSlot theirs = (storages[rank + (peer - mine.me) * stride].*which).inner[mine.me];
          RC_ASSERT(theirs.size() == mine.outer[peer].size());
          RC_ASSERT(theirs.y == mine.outer[peer].y && theirs.z == mine.outer[peer].z);
          if (peer != mine.me) sent += theirs.size();
        }
      };
      check(&PencilStorage::zy, 1);
      if (grid.rows > 1) check(&PencilStorage::yx, grid.columns);
    }
    RC_ASSERT(cells == volume(plan.problem().shape()));
    Work modelled;
    for (const auto& region : model_regions(plan)) modelled += region.total;
    RC_ASSERT(modelled.message_bytes == 2 * sent * double_bytes);
  }));
}

TEST(PlaneFormat, GivesEveryValueAPlaceOfItsOwnAndPadsLittle) {
  EXPECT_TRUE(rc::check([] {
    const PencilPart part{.y = {0, *rc::gen::inRange<Index>(1, 40)},
                          .z = {0, *rc::gen::inRange<Index>(1, 40)}};
    const PlaneFormat format{.strip_width = *rc::gen::inRange<Index>(1, 50)};
    std::set<Index> places;
    for (Index n = 0; n < part.y.size() * part.z.size(); ++n)
      places.insert(format.position(part, n / part.z.size(), n % part.z.size()));
    RC_ASSERT(std::ssize(places) == part.y.size() * part.z.size());
    RC_ASSERT(*places.rbegin() == std::ssize(places) - 1);
  }));
  const PlaneFormat plain_rows{.strip_width = poisson::most_cells_per_axis};
  EXPECT_EQ(plain_rows.position({.y = {0, 32}, .z = {0, 256}}, 3, 20), 3 * 256 + 20);
  EXPECT_EQ(plain_rows.pitch(8192), 8192);
  for (Index values = 0; values < 100'000; ++values) {
    ASSERT_GE(cpu_format.pitch(values), values);
    ASSERT_LE(100 * cpu_format.pitch(values), 103 * values);
  }
}

}  // namespace
}  // namespace roofbeam::fft
