#include "common/measure/statistics.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace roofbeam {
namespace {

MedianInterval interval_of_ranks(int count) {
  std::vector<double> ranks(count);
  std::iota(ranks.rbegin(), ranks.rend(), 1);
  return median_interval(ranks);
}

TEST(Median, OfOddAndEvenCounts) {
  EXPECT_EQ(median({3, 100, 1}), 3);
  EXPECT_EQ(median({4, 1, 100, 2}), 3);
}

TEST(MedianInterval, MatchesTheSignTestTables) {
  struct Row {
    int count;
    double low, high, confidence;
  };
  for (const Row& row : {Row{1, 1, 1, 0}, Row{5, 1, 5, 0.9375}, Row{6, 1, 6, 0.96875}, Row{9, 2, 8, 0.9609},
                         Row{20, 6, 15, 0.9586}, Row{100, 40, 61, 0.9648}}) {
    const MedianInterval interval = interval_of_ranks(row.count);
    EXPECT_EQ(interval.low, row.low) << row.count;
    EXPECT_EQ(interval.high, row.high) << row.count;
    EXPECT_NEAR(interval.confidence, row.confidence, 1e-4) << row.count;
  }
  EXPECT_NEAR(interval_of_ranks(10000).low, 5000 - 1.96 * 50, 1.5);
}

TEST(MedianInterval, CoversASkewedDistributionAsOftenAsItSays) {
  std::mt19937_64 engine(7);
  std::exponential_distribution<double> skewed(1);
  constexpr int trials = 20000;
  int covered = 0;
  std::vector<double> samples(9);
  for (int trial = 0; trial < trials; ++trial) {
    std::ranges::generate(samples, [&] { return skewed(engine); });
    const MedianInterval interval = median_interval(samples);
    covered += interval.low <= std::numbers::ln2 && std::numbers::ln2 <= interval.high ? 1 : 0;
  }
  EXPECT_NEAR(covered / double{trials}, 0.961, 0.006);
}

}  // namespace
}  // namespace roofbeam
