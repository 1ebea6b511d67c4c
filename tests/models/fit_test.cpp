#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "models/fitting/prediction.hpp"
#include "models/fitting/study_fit.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::models {
namespace {

const Expectation& usual() {
  static const Expectation expected = Expectation::usual(true, {});
  return expected;
}

/// Runs of doubling size at 40% of peak and 70% of bandwidth, with 3 us for each call. The larger ones fall
/// out of the cache.
std::vector<Observation> synthetic_runs(double noise, bool overlaps, unsigned seed = 3) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> scatter(0, 1);
  std::vector<Observation> runs;
  for (int step = 0; step < 24; ++step) {
    const double flops = 1e-7 * std::pow(2, step);
    const double in_cache = step < 11 && step % 2 == 1 ? 1.5 : 0.2;
    const double memory = flops * (step < 16 ? in_cache : 4);
    const double on_node = overlaps ? std::max(flops / 0.4, memory / 0.7) : flops / 0.4 + memory / 0.7;
    Observation& run =
        runs.emplace_back(Observation{.seconds = (on_node + 6e-6) * (1 + noise * scatter(engine))});
    run.demands[flop_term] = flops;
    run.demands[memory_term] = memory;
    run.demands[call_term] = 2;
  }
  return runs;
}

TEST(RegionFit, RecoversKnownFactors) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const double noise = seed < 2 ? 0 : 0.04;
    const RegionFit fit = fit_region(synthetic_runs(noise, seed % 2 == 0, seed), usual());
    const double allowed = 0.005 + 4 * noise;
    EXPECT_NEAR(fit.factors.values[flop_term] * 0.4, 1, allowed) << seed;
    EXPECT_NEAR(fit.factors.values[call_term] / 3e-6, 1, allowed) << seed;
    EXPECT_NEAR(fit.factors.values[memory_term] * 0.7, 1, allowed) << seed;
    EXPECT_EQ(fit.factors.overlaps, seed % 2 == 0) << seed;
    EXPECT_EQ(fit.evidence[memory_term], Evidence::determined);
    EXPECT_EQ(fit.evidence[latency_term], Evidence::unused);
  }
}

TEST(RegionFit, RecoversTheNetworksFactors) {
  std::mt19937_64 engine(5);
  std::lognormal_distribution<double> spread(0, 2);
  std::lognormal_distribution<double> noise(0, 0.03);
  Factors truth;
  truth.values[latency_term] = 2.5;
  truth.values[transfer_term] = 1.3;
  truth.values[bisection_term] = 0.6;
  std::vector<Observation> runs(40);
  for (Observation& run : runs) {
    for (const Term term : {latency_term, transfer_term, bisection_term}) run.demands[term] = spread(engine);
    run.seconds = seconds(run.demands, truth) * noise(engine);
  }
  const RegionFit fit = fit_region(runs, Expectation::usual(false, {}));
  for (const Term term : {latency_term, transfer_term, bisection_term})
    EXPECT_NEAR(fit.factors.values[term] / truth.values[term], 1, 0.06);
}

TEST(RegionFit, FindsTheSerialShareOfAProgramWithoutASchedule) {
  const Machine machine{.cores_per_node = 192,
                        .peak_flops = {{1, 192}, {1e9, 192e9}},
                        .levels = {{"memory", std::nullopt, 192, {{1}, {1e11}}}}};
  const auto on = [&](Index threads) {
    return price({.busiest = {.flops = 1'000'000'000}}, machine, {1, threads, 1});
  };
  for (const double share : {0.02, 0.1, 1.0}) {
    const auto amdahl = [&](Index threads) { return 3 * (share + (1 - share) / real(threads)); };
    std::vector<Observation> runs;
    for (const Index threads : {1, 2, 3, 7, 16}) runs.push_back({on(threads), amdahl(threads)});
    EXPECT_NEAR(seconds(on(192), fit_region(runs, usual()).factors) / amdahl(192), 1, 0.03) << share;
  }
}

TEST(RegionFit, FindsARegionThatIsFarSlowerThanUsual) {
  for (const double slowness : {30.0, 300.0, 3000.0}) {
    std::vector<Observation> runs;
    for (const double flops : {1e-5, 4e-5, 1.6e-4}) runs.push_back({{flops}, slowness * flops});
    EXPECT_NEAR(fit_region(runs, usual()).factors.values[flop_term] / slowness, 1, 0.01);
  }
}

TEST(RegionFit, OneWildRunDoesNotMoveIt) {
  const RegionFit calm = fit_region(synthetic_runs(0.02, false), usual());
  for (std::size_t wild = 0; wild < 24; ++wild) {
    for (const double factor : {0.2, 3.0, 1000.0}) {
      std::vector<Observation> runs = synthetic_runs(0.02, false);
      runs[wild].seconds *= factor;
      const RegionFit fit = fit_region(runs, usual());
      for (const Term term : {flop_term, memory_term, call_term})
        EXPECT_NEAR(fit.factors.values[term] / calm.factors.values[term], 1, 0.025) << wild << ' ' << factor;
    }
  }
}

TEST(RegionFit, SaysWhatTheRunsDoNotShow) {
  const auto all = synthetic_runs(0.01, false);
  const RegionFit fit = fit_region(std::span(all).subspan(11, 5), usual());
  EXPECT_EQ(fit.evidence[call_term], Evidence::undetermined);
  EXPECT_EQ(fit.evidence[memory_term], Evidence::undetermined);
  // So it is sure among those runs, and unsure where memory matters.
  EXPECT_LT(fit.uncertainty_of(all[13].demands), 0.02 * all[13].seconds);
  EXPECT_GT(fit.uncertainty_of(all[23].demands), 0.15 * all[23].seconds);
}

Run run_of(Index unknowns, double seconds) {
  return {.app = "toy",
          .build = {{"commit", "abc"}},
          .parameters = Json::object(),
          .unknowns = unknowns,
          .work = real(unknowns),
          .seconds = seconds,
          .regions = {{"job/all", {{real(unknowns)}, seconds}, {}, {{"job/all", {real(unknowns)}}}}}};
}

Machine any_machine() { return {.peak_flops = {{1}, {1}}}; }

TEST(StudyFit, PredictsEachSizeWithoutHavingSeenIt) {
  // Only the largest size is slow, which a model that has not seen it cannot know.
  const Json app = fit_study(any_machine(), {run_of(1, 2), run_of(2, 4), run_of(4, 8), run_of(16, 40),
                                             run_of(16, 40)})["apps"]["toy"];
  EXPECT_NEAR(app["runs"][3]["held_out"].get<double>(), 32, 0.01);
  EXPECT_GT(app["runs"][3]["fitted"].get<double>(), 34);
  EXPECT_NEAR(app["errors"]["ahead"]["worst"].get<double>(), 0.2, 0.001);
  EXPECT_EQ(app["errors"]["ahead"]["runs"], 2);
}

TEST(StudyFit, MakesNoModelOfTooFewUsableRuns) {
  std::vector runs{run_of(1, 2), run_of(2, 4), run_of(2, 4), run_of(4, 8)};
  runs.back().excluded = "it shared a core";
  const Json fit = fit_study(any_machine(), runs);
  EXPECT_EQ(fit["apps"]["toy"]["fitted"], false);
  EXPECT_FALSE(fit["apps"]["toy"]["runs"][0].contains("fitted"));
  EXPECT_EQ(fit["excluded"][0]["reason"], "it shared a core");
  EXPECT_TRUE(refuses([&] { const Predictor none("toy", runs, any_machine()); }, "since it shared a core"));
}

TEST(Prediction, ItsIntervalCoversNoisyRunsAndWidensWithDistance) {
  const Machine machine = any_machine();
  std::mt19937_64 engine(11);
  std::lognormal_distribution<double> noise(0, 0.15);
  int covered = 0;
  for (int study = 0; study < 100; ++study) {
    std::vector<models::Run> runs;
    for (Index size = 1; size <= 512; size *= 2) runs.push_back(run_of(size, 3 * real(size) * noise(engine)));
    const Predictor predictor("toy", runs, machine);
    const auto width_at = [&](Index size) {
      const Json prediction = predictor.predict(run_of(size, 0), machine);
      return prediction["interval"][1].get<double>() / prediction["seconds"].get<double>();
    };
    EXPECT_LT(width_at(100), width_at(100'000));
    const Json interval = predictor.predict(run_of(3000, 0), machine)["interval"];
    const double truth = 9000 * noise(engine);
    covered += interval[0] < truth && truth < interval[1] ? 1 : 0;
  }
  EXPECT_GE(covered, 82);
  EXPECT_LE(covered, 99);
}

TEST(Prediction, ItsIntervalWidensUpwardsWithEachDoublingOfUnseenNodes) {
  Machine machine = any_machine();
  machine.between_nodes = Link{1e-6, {{8}, {1e9}}};
  const std::vector runs{run_of(1, 2), run_of(2, 4), run_of(4, 8)};
  const Predictor predictor("toy", runs, machine);
  double last_upwards = 0;
  for (Index nodes = 1; nodes <= 1024; nodes *= 2) {
    // The cores stay the same, so that only the nodes are new.
    models::Run target = run_of(2, 0);
    target.layout = {1024, 1, 1024 / nodes};
    const Json prediction = predictor.predict(target, machine);
    const double seconds = prediction["seconds"];
    const double upwards = prediction["interval"][1].get<double>() / seconds;
    EXPECT_GT(upwards, 1.01 * last_upwards);
    EXPECT_GE(upwards, (nodes > 1 ? 1.01 : 0.999) * seconds / prediction["interval"][0].get<double>());
    last_upwards = upwards;
  }
}

TEST(Prediction, SaysWhetherANodesRanksFitItsMemory) {
  Machine machine = any_machine();
  const std::vector runs{run_of(1, 2), run_of(2, 4), run_of(4, 8)};
  const Predictor predictor("toy", runs, machine);
  const auto fits = [&](Index ranks_per_node) {
    models::Run target = run_of(8, 0);
    target.array_bytes = 1000;
    target.layout = {12, 1, ranks_per_node};
    return predictor.predict(target, machine)["fits"];
  };
  EXPECT_TRUE(fits(12).is_null());
  machine.memory_bytes = 3500;
  EXPECT_EQ(fits(3), true);
  EXPECT_EQ(fits(4), false);
}

TEST(StudyFit, FlagsARegionThatItMisses) {
  std::vector runs{run_of(1, 2), run_of(2, 4), run_of(4, 8), run_of(8, 16)};
  for (models::Run& run : runs) {
    run.regions.push_back({"job/unmodelled", {{}, run.seconds / 10}});
    run.regions.push_back({"job/tiny", {{}, run.seconds / 1000}});
  }
  const Json app = fit_study(any_machine(), runs)["apps"]["toy"];
  EXPECT_EQ(app["regions"]["job/unmodelled"]["missed"], true);
  EXPECT_EQ(app["regions"]["job/tiny"]["missed"], false);
  EXPECT_EQ(app["regions"]["job/all"]["missed"], false);
  EXPECT_NE(app["notes"].at(0).get<std::string>().find("misses job/unmodelled"), std::string::npos);
}

}  // namespace
}  // namespace roofbeam::models
