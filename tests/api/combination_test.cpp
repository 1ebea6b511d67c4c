#include "roofbeam/combination.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

using Point = std::span<const double>;

int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int all_ranks() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool is_last_rank() { return rank_in() + 1 == all_ranks(); }

/// One group of all ranks, and one rank apart from all the others.
std::vector<std::string> groupings() {
  std::vector<std::string> all{" groups=" + std::to_string(all_ranks())};
  if (all_ranks() > 1) all.push_back(" groups=1," + std::to_string(all_ranks() - 1));
  return all;
}

double value_at(Combination& combination, const std::vector<double>& point) {
  double value = NAN;
  combination.evaluate(point, {&value, 1});
  return value;
}

double multilinear(Point x) {
  double product = 1;
  for (std::size_t axis = 0; axis < x.size(); ++axis) product *= 1 + static_cast<double>(axis + 1) * x[axis];
  return product;
}

void fill_multilinear(ComponentGrid& grid) { grid.fill(multilinear); }

void do_nothing(ComponentGrid& /*grid*/, Range /*steps*/) {}

/// Calls `visit(coordinates, offset in the values)` for the points in a box, in C order.
template <class Visit>
void for_each_point(const ComponentGrid& grid, std::span<const Range> box, const Visit& visit) {
  Index points = 1;
  for (const Range along : box) points *= along.size();
  std::vector<double> x(box.size());
  for (Index n = 0; n < points; ++n) {
    Index offset = 0;
    for (Index axis = std::ssize(box) - 1, rest = n; axis >= 0; rest /= box[axis--].size()) {
      const Index i = box[axis].begin + rest % box[axis].size();
      x[axis] = std::ldexp(static_cast<double>(i), -grid.level()[axis]);
      offset += (i - grid.own_points()[axis].begin) * grid.strides()[axis];
    }
    visit(x, offset);
  }
}

void scale(ComponentGrid& grid, double factor) {
  for_each_point(grid, grid.own_points(), [&](Point, Index offset) { grid.values()[offset] *= factor; });
}

/// Step n, counted from zero, multiplies by n + 2.
void multiply(ComponentGrid& grid, Range steps) {
  for (Index step = steps.begin; step < steps.end; ++step) scale(grid, static_cast<double>(step + 2));
}

TEST(Combination, GivesTheInterpolantOfExactArithmetic) {
  Combination combination(MPI_COMM_WORLD, "lmin=1,1 lmax=3,5", {[](ComponentGrid& grid) {
                            grid.fill([](Point x) { return 1 / (1 + x[0] + x[1] / 2); });
                          }});
  for (int repeat = 0; repeat < 2; ++repeat) {
    combination.solve();
    EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 0.6068920793517646, 1e-14);
  }
  EXPECT_EQ(combination.dimensions(), 2);
  EXPECT_EQ(combination.steps(), 0);
}

void expect_slice(const ComponentGrid& grid, int axis, Index index, bool periodic, Point slice) {
  const Index cells = Index{1} << grid.level()[axis];
  std::vector<Range> box(grid.own_points().begin(), grid.own_points().end());
  if (periodic) index = (index + cells) % cells;
  if (!box[axis].empty()) box[axis] = {index, index + 1};
  std::vector<double> expected;
  for_each_point(grid, box, [&](Point x, Index) {
    expected.push_back(index < 0 || index > cells ? 0 : multilinear(x));
  });
  EXPECT_EQ(std::vector(slice.begin(), slice.end()), expected);
}

TEST(Combination, ShowsEachPointOnceWithItsNeighbours) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 12; ++trial) {
    const bool periodic = trial % 2 == 1;
    std::string lmin = "lmin=";
    std::string lmax = " lmax=";
    for (int axis = 0; axis <= trial % 3 + trial / 9; ++axis) {
      const auto coarsest = random() % 3;
      lmin += std::to_string(coarsest) + ',';
      lmax += std::to_string(coarsest + random() % 3) + ',';
    }
    lmin.pop_back();
    lmax.pop_back();
    const auto look = [&](ComponentGrid& grid) {
      double points = 0;
      for_each_point(grid, grid.own_points(), [&](Point x, Index offset) {
        grid.values()[offset] = multilinear(x);
        ++points;
      });
      MPI_Allreduce(MPI_IN_PLACE, &points, 1, MPI_DOUBLE, MPI_SUM, grid.group());
      std::vector<ComponentGrid::Neighbours> beside;
      for (int axis = 0; axis < std::ssize(grid.level()); ++axis) {
        points /= std::ldexp(1.0, grid.level()[axis]) + (periodic ? 0 : 1);
        beside.push_back(grid.neighbours(axis));
      }
      EXPECT_DOUBLE_EQ(points, 1);
      for (int axis = 0; axis < std::ssize(grid.level()); ++axis) {
        expect_slice(grid, axis, grid.own_points()[axis].begin - 1, periodic, beside[axis].before);
        expect_slice(grid, axis, grid.own_points()[axis].end, periodic, beside[axis].after);
      }
    };
    const std::string options = lmin + lmax + groupings().front() + (periodic ? " periodic" : "");
    SCOPED_TRACE(options);
    Combination(MPI_COMM_WORLD, options, {look}).solve();
  }
}

TEST(Combination, GoesOnFromWhereItEnded) {
  for (const std::string more : {"", "variant=1", "variant=3 combine_every=0", "recovery=recompute"}) {
    Combination combination(MPI_COMM_WORLD, "lmin=2,2 lmax=4,4 " + more + groupings().back(),
                            {fill_multilinear, multiply});
    for (const Index steps : {0, 2, 0, 1}) combination.solve(steps);
    EXPECT_EQ(combination.steps(), 3);
    EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 24 * 1.3 * 2.4, 1e-12) << more;
  }
}

TEST(Combination, RunsBetweenCombinationsAsAsked) {
  std::vector<Range> runs;
  Combination combination(MPI_COMM_SELF, "lmin=2 lmax=2 combine_every=3",
                          {fill_multilinear, [&](ComponentGrid&, Range steps) { runs.push_back(steps); }});
  combination.solve(7);
  combination.solve(4);
  EXPECT_EQ(runs, (std::vector<Range>{{0, 3}, {3, 6}, {6, 7}, {7, 10}, {10, 11}}));
}

TEST(Combination, AnswersOnARankThatWasLostByRequest) {
  if (all_ranks() == 1) GTEST_SKIP();
  bool throws = false;
  Combination combination(MPI_COMM_WORLD, "lmin=2,2 lmax=4,4 fail=0@2" + groupings().back(),
                          {fill_multilinear, [&](ComponentGrid& grid, Range steps) {
                             if (throws) throw RunError("no more");
                             multiply(grid, steps);
                           }});
  for (int step = 0; step < 3; ++step) combination.solve(1);
  EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 24 * 1.3 * 2.4, 1e-12);
  const auto record = nlohmann::json::parse(combination.record());
  EXPECT_EQ(record["result"]["losses"].at(0)["redone_from"], 1);
  throws = true;
  EXPECT_TRUE(refuses<RunError>([&] { combination.solve(1); }, "no more"));
  EXPECT_EQ(combination.steps(), 0);
}

TEST(Combination, RecordsOneCombinationAsItsJob) {
  Combination combination(MPI_COMM_WORLD, "lmin=2,2 lmax=5,5" + groupings().back(),
                          {fill_multilinear, do_nothing});
  combination.solve(3);
  const auto record = nlohmann::json::parse(combination.record());
  EXPECT_GT(combination.seconds(), 0);
  EXPECT_EQ(record["result"]["grids"], 7);
  EXPECT_EQ(record["result"]["steps"], 3);
  EXPECT_EQ(record["parameters"]["lmax"], nlohmann::json({5, 5}));
  int sweeps = 0;
  for (const auto& region : record["regions"]) {
    const std::string path = region["path"];
    EXPECT_EQ(path.find("job/next_run"), std::string::npos);
    if (path != "job/hierarchize" && path != "job/dehierarchize") continue;
    EXPECT_EQ(region["counted"]["flops"], region["modelled"]["flops"]);
    ++sweeps;
  }
  EXPECT_EQ(sweeps, 2);
}

struct OwnError : InputError {
  using InputError::InputError;
};

/// The last rank throws in one of its calls, before or after it has asked for neighbours.
void expect_all_to_hear(const std::string& options, int calls_before, bool after_neighbours) {
  int calls = 0;
  const auto run = [&](ComponentGrid& grid) {
    const bool throws = is_last_rank() && calls++ == calls_before;
    if (throws && !after_neighbours) throw OwnError("my --own words");
    try {
      grid.neighbours(0);
      grid.neighbours(1);
    } catch (const RunError&) {
      throw std::logic_error("as another language passes it on");
    }
    MPI_Barrier(grid.group());
    if (throws) throw OwnError("my --own words");
  };
  Combination combination(MPI_COMM_WORLD, options,
                          {[&](ComponentGrid& grid) {
                             fill_multilinear(grid);
                             run(grid);
                           },
                           [&](ComponentGrid& grid, Range steps) {
                             multiply(grid, steps);
                             run(grid);
                           }});
  const auto solve = [&] { combination.solve(3); };
  EXPECT_TRUE(is_last_rank() ? refuses<OwnError>(solve, "my --own words")
                             : refuses<RunError>(solve, "my --own words"));
  EXPECT_EQ(combination.steps(), 0);
  EXPECT_TRUE(refuses([&] { value_at(combination, {0.3, 0.7}); }, "no values"));
  combination.solve(2);
  EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 6 * 1.3 * 2.4, 1e-12);
}

TEST(Combination, TellsAllRanksOfOnesExceptionAndStartsAgain) {
  for (const std::string& groups : groupings()) {
    expect_all_to_hear("lmin=2,2 lmax=4,4" + groups, 0, false);
    expect_all_to_hear("lmin=2,2 lmax=4,4" + groups, 7, true);
    expect_all_to_hear("lmin=2,2 lmax=4,4 recovery=recompute" + groups, 6, false);
  }
}

TEST(Combination, PassesOnWhatIsThrownInFillOrCost) {
  Combination combination(MPI_COMM_WORLD, "lmin=2,2 lmax=3,3", {[](ComponentGrid& grid) {
                            grid.fill([](Point) -> double { throw std::domain_error("in fill"); });
                          }});
  EXPECT_TRUE(refuses<std::exception>([&] { combination.solve(); }, "in fill"));
  const auto make = [] {
    Combination(MPI_COMM_WORLD, "", {fill_multilinear, {}, [](std::span<const int>, Index) {
                                       return is_last_rank() ? throw OwnError("in cost") : 1.0;
                                     }});
  };
  EXPECT_TRUE(is_last_rank() ? refuses<OwnError>(make, "in cost") : refuses<RunError>(make, "in cost"));
}

TEST(Combination, SharesOutTheGridsByCostsThatMayDifferBetweenRanks) {
  if (all_ranks() == 1) GTEST_SKIP();
  const auto cost = [](std::span<const int> level, Index) {
    return level[0] == 4 && is_last_rank() ? 1e6 : 1;
  };
  Combination combination(MPI_COMM_WORLD, "lmin=2,2 lmax=4,4" + groupings().back(),
                          {fill_multilinear, {}, cost});
  combination.solve();
  EXPECT_EQ(nlohmann::json::parse(combination.record())["layout"]["grids_of_groups"], nlohmann::json({4, 1}));
  EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 1.3 * 2.4, 1e-13);
}

/// Five ranks divide this scheme worse than four, so rank 4 is idle and rank 5 a group by itself.
constexpr const char* with_an_idle_rank = "lmin=2,2,2,2,2 lmax=7,7,7,7,7 groups=5,1 ";

TEST(Combination, TellsAnIdleRankOfAnswersAndErrors) {
  if (all_ranks() != 6) GTEST_SKIP();
  for (const std::string more : {"", "fail=1@2"}) {
    bool throws = false;
    Combination combination(MPI_COMM_WORLD, with_an_idle_rank + more,
                            {fill_multilinear, [&](ComponentGrid&, Range) {
                               EXPECT_NE(rank_in(), 4);
                               if (throws && is_last_rank()) throw OwnError("no more");
                             }});
    combination.solve(2);
    const std::vector point{0.3, 0.7, 0.1, 0.9, 0.5};
    EXPECT_NEAR(value_at(combination, point) / multilinear(point), 1, 1e-12);
    EXPECT_TRUE(refuses([&] { value_at(combination, rank_in() == 4 ? std::vector(5, 0.5) : point); },
                        "the same points"));
    const auto record = nlohmann::json::parse(combination.record());
    EXPECT_EQ(record["layout"]["idle_ranks"], 1);
    EXPECT_EQ(record["result"]["losses"].size(), more.empty() ? 0 : 1);
    throws = true;
    std::string message;
    try {
      combination.solve(1);
    } catch (const std::exception& error) {
      message = error.what();
    }
    EXPECT_EQ(message, is_last_rank() ? "no more" : "rank 5 failed: no more");
    EXPECT_EQ(combination.steps(), 0);
  }
}

TEST(Combination, RefusesWhatATaskGetsWrong) {
  Combination* itself = nullptr;
  const auto with = [&](const std::function<void(ComponentGrid&)>& step) {
    return [&, step] {
      Combination combination(MPI_COMM_WORLD, "lmin=3,3 lmax=4,4" + groupings().front(),
                              {fill_multilinear, [&](ComponentGrid& grid, Range) { step(grid); }});
      itself = &combination;
      combination.solve(2);
    };
  };
  EXPECT_TRUE(refuses<RunError>(with([](ComponentGrid& grid) { scale(grid, is_last_rank() ? HUGE_VAL : 1); }),
                                "a value that is not finite on the grid of level"));
  for (const int axis : {-1, 2})
    EXPECT_TRUE(refuses(with([=](ComponentGrid& grid) { grid.neighbours(axis); }), "there is no axis"));
  EXPECT_TRUE(refuses(with([&](ComponentGrid&) { itself->solve(); }), "inside"));
  EXPECT_TRUE(refuses(with([&](ComponentGrid&) { value_at(*itself, {0, 0}); }), "inside"));
  EXPECT_TRUE(refuses(with([&](ComponentGrid&) { itself->record(); }), "inside"));
  if (all_ranks() == 1) return;
  EXPECT_TRUE(refuses(with([](ComponentGrid& grid) { grid.neighbours(rank_in() % 2); }), "same axes"));
  EXPECT_TRUE(refuses(with([](ComponentGrid& grid) {
                        if (is_last_rank()) grid.neighbours(0);
                      }),
                      "same axes"));
}

TEST(Combination, RefusesBadArgumentsAndKeepsItsSolution) {
  const auto making = [](const char* options, const CombinationTask& task = {fill_multilinear}) {
    return [=] { Combination(MPI_COMM_WORLD, options, task); };
  };
  EXPECT_TRUE(refuses(making("lmin=3,3 lmax=2,5"), "lmin=3,3 is above lmax"));
  EXPECT_TRUE(refuses(making("kill=0@1"), all_ranks() == 1 ? "no rank" : "'mpirun --with-ft ulfm'"));
  EXPECT_TRUE(refuses(making("task=advection"), "not an option"));
  EXPECT_TRUE(refuses(making("groups=99"), "groups"));
  EXPECT_TRUE(refuses(making("lmin=14 lmax=16,16,16"), "memory"));
  EXPECT_TRUE(refuses(making("", {}), "no first_run"));
  EXPECT_TRUE(refuses(making("", {fill_multilinear, {}, [](auto, Index) { return NAN; }}), "a cost must be"));

  Combination combination(MPI_COMM_WORLD, "lmin=2,2 lmax=3,3", {fill_multilinear});
  EXPECT_TRUE(refuses([&] { value_at(combination, {0, 0}); }, "before a solve"));
  combination.solve();
  EXPECT_TRUE(refuses([&] { combination.solve(1); }, "no next_run"));
  EXPECT_TRUE(refuses([&] { combination.solve(-1); }, "negative"));
  EXPECT_TRUE(refuses([&] { value_at(combination, {0.5, 1.5}); }, "outside the domain"));
  EXPECT_TRUE(
      refuses([&] { value_at(combination, std::vector(is_last_rank() ? 4 : 2, 0.5)); }, "coordinates"));
  if (all_ranks() > 1) {
    EXPECT_TRUE(refuses([&] { combination.solve(rank_in()); }, "same number of steps"));
  }
  EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 1.3 * 2.4, 1e-13);
}

TEST(Combination, RunsBesideOthersAndCallsBackOnTheCallingThread) {
  const auto solve = [] {
    const auto caller = std::this_thread::get_id();
    Combination combination(MPI_COMM_SELF, "lmin=2,2 lmax=5,5 threads=2",
                            {fill_multilinear, [&](ComponentGrid& grid, Range steps) {
                               EXPECT_EQ(std::this_thread::get_id(), caller);
                               multiply(grid, steps);
                             }});
    combination.solve(2);
    EXPECT_NEAR(value_at(combination, {0.3, 0.7}), 6 * 1.3 * 2.4, 1e-12);
  };
  std::thread other(solve);
  solve();
  other.join();
}

}  // namespace
}  // namespace roofbeam
