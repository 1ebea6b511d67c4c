#include "models/pricing.hpp"

#include <gtest/gtest.h>

#include "models/fft.hpp"

namespace roofbeam::models {
namespace {

/// Round numbers: 1 Gflop/s for each core, a shared megabyte at 100 GB/s, and memory at 10 GB/s.
Machine machine() {
  return {.cores_per_node = 4,
          .peak_flops = {{1, 4}, {1e9, 4e9}},
          .levels = {{"L3", 1'000'000, 4, {{1}, {100e9}}}, {"memory", std::nullopt, 4, {{1}, {10e9}}}},
          .within_node = Link{1e-6, {{8, 1e6}, {8 / 1e-6, 1e6 / 101e-6}}},
          .between_nodes = Link{5e-6, {{8, 1e6}, {8 / 5e-6, 1e6 / 1005e-6}}}};
}

TEST(Pricing, TakesTheSlowerOfArithmeticAndMemory) {
  RegionModel model{.busiest = {.flops = 2'000'000'000, .bytes = 10'000'000'000}, .working_set_bytes = 1000};
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 1, 1})), 2);
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {1, 2, 1})), 1);
  // Two ranks share the memory, and the cache holds a tenth of their data.
  model.working_set_bytes = 5'000'000;
  EXPECT_DOUBLE_EQ(seconds(price(model, machine(), {2, 2, 2})), 2 * (0.1 * 0.1 + 0.9 * 1));
}

TEST(Pricing, ChargesEachMessageToItsKindOfLink) {
  RegionModel model{.busiest = {.messages = 7, .message_bytes = 7'000'000}, .group_size = 8};
  EXPECT_NEAR(seconds(price(model, machine(), {8, 1, 8})), 7 * 101e-6, 1e-12);
  EXPECT_NEAR(seconds(price(model, machine(), {8, 1, 4})), 3 * 101e-6 + 4 * 1005e-6, 1e-12);
  model.group_stride = 4;
  EXPECT_NEAR(price(model, machine(), {32, 1, 4})[latency_term], 7 * 5e-6, 1e-12);
}

TEST(Pricing, SaysWhatWasNotProbed) {
  Machine one_node = machine();
  one_node.between_nodes.reset();
  EXPECT_TRUE(gaps_in_probe(one_node, {4, 1, 4}).empty());
  EXPECT_NE(gaps_in_probe(one_node, {8, 1, 4}).at(0).find("between nodes"), std::string::npos);
}

TEST(FftModel, AgreesWithThePencilFormulas) {
  const FftAxis axis{.cells = 1024, .by_fftw = true};
  const auto regions = fft_regions(
      {.axes = {axis, axis, axis}, .rows = 16, .columns = 8, .pitch = [](Index values) { return values; }});
  Work total;
  for (const RegionModel& region : regions) total += region.total;
  const Index points = Index{1} << 30;
  EXPECT_EQ(total.flops, (15 * 10 + 2) * points);
  EXPECT_EQ(total.bytes, points * 5 * 16);
  EXPECT_EQ(total.messages, 128 * 2 * (15 + 7));
  EXPECT_EQ(total.message_bytes, points * 2 * 8 * 15 / 16 + points * 2 * 8 * 7 / 8);
}

}  // namespace
}  // namespace roofbeam::models
