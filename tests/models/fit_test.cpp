#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "models/fitting/study_fit.hpp"

namespace roofbeam::models {
namespace {

/// Runs of doubling size at 40% of peak and 70% of bandwidth, with 3 us for each call. The larger ones fall
/// out of the cache.
std::vector<Observation> synthetic_runs(double noise) {
  std::mt19937_64 engine(3);
  std::normal_distribution<double> scatter(0, 1);
  std::vector<Observation> runs;
  for (int step = 0; step < 24; ++step) {
    const double flops = 1e-7 * std::pow(2, step);
    const double memory = flops * (step < 16 ? 0.2 : 4);
    runs.push_back({{flops, memory, 0, 0, 2},
                    (std::max(flops / 0.4, memory / 0.7) + 6e-6) * (1 + noise * scatter(engine))});
  }
  return runs;
}

TEST(RegionFit, RecoversKnownFactors) {
  for (const double noise : {0.0, 0.04}) {
    const RegionFit fit = fit_region(synthetic_runs(noise));
    const double allowed = 1e-9 + 1.5 * noise;
    EXPECT_NEAR(fit.factors[flop_term] * 0.4, 1, allowed);
    EXPECT_NEAR(fit.factors[memory_term] * 0.7, 1, allowed);
    EXPECT_NEAR(fit.factors[overhead_term] / 3e-6, 1, allowed);
    using enum Evidence;
    EXPECT_EQ(fit.evidence, (std::array{determined, determined, unused, unused, determined}));
  }
}

TEST(RegionFit, LeavesAloneWhatTheRunsDoNotShow) {
  const auto all = synthetic_runs(0.01);
  const RegionFit fit = fit_region(std::span(all).subspan(11, 5));
  EXPECT_EQ(fit.evidence[overhead_term], Evidence::undetermined);
  EXPECT_EQ(fit.factors[overhead_term], 0);
  // Flops and bytes keep in step in these runs, so either could be the limit.
  EXPECT_EQ(fit.evidence[flop_term], Evidence::confounded);
  EXPECT_EQ(fit.evidence[memory_term], Evidence::undetermined);
}

TEST(RegionFit, NeverGoesNegative) {
  // A straight line through these would start below zero.
  std::vector<Observation> runs;
  for (const double size : {1, 2, 4, 8, 16}) runs.push_back({{0, 0, 1e-3, size, 1}, 3 * size - 2});
  for (const double factor : fit_region(runs).factors) EXPECT_GE(factor, 0);
}

Run run_of(Index unknowns, double seconds) {
  return {.app = "toy",
          .unknowns = unknowns,
          .seconds = seconds,
          .regions = {{"job/all", {{static_cast<double>(unknowns)}, seconds}}}};
}

Machine any_machine() { return {.peak_flops = {{1}, {1}}}; }

TEST(StudyFit, PredictsEachSizeWithoutHavingSeenIt) {
  // Only the largest size is slow, which a model that has not seen it cannot know.
  const Json app = fit_study(
      any_machine(), {run_of(1, 2), run_of(2, 4), run_of(4, 8), run_of(8, 32), run_of(8, 32)})["apps"]["toy"];
  EXPECT_NEAR(app["runs"][3]["held_out"].get<double>(), 16, 1e-9);
  EXPECT_GT(app["runs"][3]["fitted"].get<double>(), 17);
  EXPECT_NEAR(app["errors"]["held_out"]["worst"].get<double>(), 0.5, 1e-9);
}

TEST(StudyFit, MakesNoModelOfTooFewUsableRuns) {
  std::vector runs{run_of(1, 2), run_of(2, 4), run_of(2, 4), run_of(4, 8)};
  runs.back().excluded = "shared a core";
  const Json fit = fit_study(any_machine(), runs);
  EXPECT_EQ(fit["apps"]["toy"]["fitted"], false);
  EXPECT_FALSE(fit["apps"]["toy"]["runs"][0].contains("fitted"));
  EXPECT_EQ(fit["excluded"][0]["reason"], "shared a core");
}

}  // namespace
}  // namespace roofbeam::models
