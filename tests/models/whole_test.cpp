// Whole runs of an invented program, whose times follow known laws.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "models/whole/line_fit.hpp"
#include "models/whole/whole_model.hpp"

namespace roofbeam::models {
namespace {

struct Invented {
  double cells = 1e6;
  Index threads = 1;
  double repeats = 10;
  double read_bytes = 0;
  Index assumed_iterations = 100;

  double job() const { return 2e-8 * cells / real(threads); }
  double iterations() const { return 1.5 * real(assumed_iterations); }
  double search() const { return 1.1 * iterations() * job(); }
  double check() const { return 3e-7 * cells / real(threads); }
  PartSeconds parts() const {
    return {0.25 + 0.01 + 4e-9 * cells, 1e-9 * read_bytes, repeats * job() + 2e-9 * cells + search(), check(),
            0.001};
  }

  Json record(bool is_measured) const {
    const double made = is_measured ? iterations() : real(assumed_iterations);
    const auto region = [](const char* path, const char* part, double jobs, Index steps) {
      return Json{{"path", path},
                  {"part", part},
                  {"jobs", jobs},
                  {"iterates", jobs > 0},
                  {"modelled", describe(RegionModel{.steps = steps})}};
    };
    Json record{{"parameters", {{"repeat", repeats - 1}, {"warmup", 1}}},
                {"regions", Json::array()},
                {"outside_job_model",
                 {{"read_bytes", read_bytes},
                  {"written_bytes", 0},
                  {"iterations", {{"assumed", assumed_iterations}, {"made", std::llround(made)}}},
                  {"regions",
                   {region("set_up/search", "solving", made, 0),
                    region("verify", "checking", 0, std::llround(cells))}}}}};
    if (!is_measured) return record;
    record["job"]["seconds"] = {{"median", job()}, {"samples", std::vector(3, job())}};
    record["outside_job"] = {{{"path", "set_up/search"}, {"seconds", {{"median", search()}}}},
                             {{"path", "verify"}, {"seconds", {{"median", check()}}}}};
    const PartSeconds times = parts();
    record["whole"] = {{"seconds", std::accumulate(times.begin(), times.end(), 0.0)},
                       {"start_seconds", 0.25}};
    for (std::size_t part = 0; part < times.size(); ++part)
      record["whole"]["parts"][run_part_names[part]] = times[part];
    return record;
  }
};

Machine one_level_machine() {
  return {.cores_per_node = 4,
          .peak_flops = {{1}, {1e9}},
          .levels = {{"memory", std::nullopt, 4, {{1}, {1e10}}}}};
}

Run priced(const Json& record, const Invented& invented) {
  const Layout layout{.threads = invented.threads};
  return {.work = invented.cells,
          .layout = layout,
          .array_bytes = std::llround(24 * invented.cells),
          .seconds = invented.job(),
          .outside = price_outside_job(record, one_level_machine(), layout)};
}

Json predicted(const std::vector<Run>& runs, const Run& target) {
  Runs all;
  for (const Run& run : runs) all.push_back(&run);
  return WholeModel(all, one_level_machine())
      .predict(target, {target.seconds, target.seconds / 1.1, target.seconds * 1.1});
}

Json predicted(const Invented& target, double bytes_of_a_cell = 0) {
  std::vector<Run> runs;
  for (const double cells : {1e5, 2e5, 5e5, 1e6}) {
    for (const Index threads : {1, 2}) {
      const Invented run{.cells = cells, .threads = threads, .read_bytes = bytes_of_a_cell * cells};
      runs.push_back(priced(run.record(true), run));
    }
  }
  return predicted(runs, priced(target.record(false), target));
}

TEST(WholeModel, FindsEveryPartOfALargerRunWithOtherRepeats) {
  const Invented target{
      .cells = 8e6, .threads = 4, .repeats = 50, .read_bytes = 64e6, .assumed_iterations = 40};
  const Json whole = predicted(target, 8);
  double sum = 0;
  for (std::size_t part = 0; part < run_part_names.size(); ++part) {
    const double seconds = whole["parts"][run_part_names[part]];
    EXPECT_NEAR(seconds / target.parts()[part], 1, 0.02) << run_part_names[part];
    sum += seconds;
  }
  EXPECT_NEAR(whole["seconds"].get<double>() / sum, 1, 1e-12);
  EXPECT_EQ(whole["iterations"], 60);
  // The doubt of the iterations comes on top of the job's.
  EXPECT_LT(whole["interval"][0].get<double>(), sum / 1.12);
  EXPECT_GT(whole["interval"][1].get<double>(), sum * 1.12);
}

TEST(WholeModel, ARunThatSolvesOnceStillPaysForItsFirstTouch) {
  const Invented target{.cells = 8e6, .threads = 4, .repeats = 1};
  const Json whole = predicted(target);
  EXPECT_NEAR(whole["parts"]["solving"].get<double>() - target.search(), target.job() + 2e-9 * target.cells,
              1e-3);
  EXPECT_NE(whole["assumptions"].dump().find("A launcher starts it"), std::string::npos);
}

TEST(WholeModel, StatesWhatItAssumesOfAFileWhereNoRunReadOne) {
  EXPECT_EQ(predicted({})["parts"]["reading"], 0);
  const Json whole = predicted({.read_bytes = 1e9});
  EXPECT_GT(whole["parts"]["reading"], 0);
  EXPECT_NE(whole["assumptions"].dump().find("no run read a file"), std::string::npos);
}

TEST(WholeModel, IsNullForRunsThatRecordedNoWholeTime) {
  const auto run = priced(Invented{}.record(false), {});
  EXPECT_TRUE(predicted({run, run, run}, run).is_null());
}

TEST(WholeModel, AddsTheUsualStartToAnAnnotatedProgramsJob) {
  std::vector<models::Run> runs;
  for (const double start : {0.3, 0.31, 5.0, 0.29, 0.3}) {
    const Invented run{.cells = 1e6 * real(std::ssize(runs) + 1)};
    const Json parts{{"set_up", start},
                     {"reading", run.job() / 4},
                     {"solving", 0.75 * run.job()},
                     {"checking", 0},
                     {"writing", 0}};
    runs.push_back(priced({{"about", {{"has_formulas", false}}},
                           {"parameters", {{"repeat", 7}}},
                           {"job", {{"seconds", {{"median", run.job()}}}}},
                           {"whole", {{"seconds", start + run.job()}, {"parts", parts}}}},
                          run));
  }
  const Json whole = predicted(runs, priced({{"parameters", {{"repeat", 7}}}}, {.cells = 1e8}));
  EXPECT_NEAR(whole["seconds"].get<double>(), 2.3, 1e-9);
  EXPECT_NEAR(whole["parts"]["reading"].get<double>(), 0.5, 1e-9);
}

TEST(LineFit, FindsTheLineThroughNoiseAndOneDisturbedRun) {
  std::mt19937_64 engine(7);
  std::lognormal_distribution<double> noise(0, 0.02);
  for (const double constant : {0.0, 0.02}) {
    for (const double serial : {0.0, 0.5, 1.0}) {
      const auto truth = [&](double bytes, double threads) {
        return constant + 1e-9 * bytes * (serial + (1 - serial) / threads);
      };
      std::vector<LinePoint> points;
      for (const double bytes : {4e6, 1e7, 3e7, 6e7, 1e8}) {
        for (const double threads : {1, 2, 4})
          points.push_back(
              {bytes, threads, truth(bytes, threads) * noise(engine), 1 / truth(bytes, threads)});
      }
      points[engine() % points.size()].seconds *= 3;
      const LineFit line(points);
      for (const double threads : {1, 4})
        EXPECT_NEAR(line.seconds_at(8e8, threads) / truth(8e8, threads), 1, 0.08)
            << constant << ' ' << serial;
    }
  }
}

}  // namespace
}  // namespace roofbeam::models
