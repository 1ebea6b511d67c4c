#include "common/parallel/scans.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "common/parallel/loops.hpp"
#include "common/poisson/built_in.hpp"
#include "common/system/placement.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

TEST(Scans, AgreeWithPlainLoopsForAnyLengthAndThreads) {
  std::mt19937 engine(3);
  std::normal_distribution<double> normal;
  for (const Index count : {1, 7, 8, 1025, 32'769, 100'003}) {
    for (const int threads : {1, 3}) {
      const ThreadCount team(threads);
      std::vector<double> values(count);
      std::ranges::generate(values, [&] { return normal(engine); });
      const auto [least, most] = std::ranges::minmax(values);
      EXPECT_EQ(extremes_of_values(values), (std::array{least, most}));
      EXPECT_LT(std::abs(sum_of_values(values) - std::accumulate(values.begin(), values.end(), 0.0L)), 1e-11);
      EXPECT_EQ(first_not_finite(values), std::nullopt);
      const Index bad = Index(engine()) % count;
      values.back() = -HUGE_VAL;
      values[bad] = std::nan("");
      EXPECT_EQ(first_not_finite(values), bad);
    }
  }
}

TEST(Scans, HugeValuesAreFiniteAndHaveASum) {
  const std::vector values(3000, 1e308);
  EXPECT_EQ(first_not_finite(values), std::nullopt);
  EXPECT_NEAR(static_cast<double>(sum_of_values(values) / 3000), 1e308, 1e294);
}

TEST(Loops, TheFirstPartToFailIsTheOneThatIsHeard) {
  const ThreadCount team(4);
  EXPECT_TRUE(refuses(
      [] {
        share_among_threads(40, 10, [](Range part, int /*thread*/) {
          if (part.begin > 0) throw InputError("from " + std::to_string(part.begin));
        });
      },
      "from 10"));
}

TEST(Loops, CommonRunsMatchEachCellOfTwoBoxesOnce) {
  std::mt19937 engine(4);
  const auto few = [&](Index most) { return Index(engine()) % (most + 1); };
  for (int trial = 0; trial < 2000; ++trial) {
    Box cells{};
    std::array<Box, 2> around{};
    for (int axis = 0; axis < 3; ++axis) {
      cells[axis] = {2, 3 + few(2)};
      for (Box& box : around) box[axis] = {2 - few(3) / 3, cells[axis].end + few(3) / 3};
    }
    Index next = few(volume(cells));
    for_each_common_run(cells, {next, volume(cells)}, around[0], around[1],
                        [&](Index a, Index b, Index length) {
                          for (Index i = 0; i < length; ++i, ++next) {
                            ASSERT_EQ(cell_at(around[0], a + i), cell_at(cells, next));
                            ASSERT_EQ(cell_at(around[1], b + i), cell_at(cells, next));
                          }
                        });
    ASSERT_EQ(next, volume(cells));
  }
}

TEST(BuiltInProblem, FindsOneWrongValueInAnyThreadsPart) {
  const ThreadCount team(3);
  const Communicator alone(MPI_COMM_SELF);
  const poisson::Problem problem{{poisson::Axis{43}, {47}, {53}}};
  const poisson::BuiltInProblem exact(poisson::Example::bump, problem, poisson::Operator::spectral,
                                      box_of_shape(problem.shape()));
  std::vector<double> u(volume(problem.shape()));
  EXPECT_EQ(exact.error(alone, u), 1);
  for (const std::size_t position : {std::size_t{0}, u.size() / 2, u.size() - 1}) {
    u[position] = 1e6;
    EXPECT_NEAR(exact.error(alone, u), 1e6, 1e4);
    u[position] = std::nan("");
    EXPECT_EQ(exact.error(alone, u), HUGE_VAL);
    u[position] = 0;
  }
}

}  // namespace
}  // namespace roofbeam
