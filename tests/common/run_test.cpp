// The shared run loop, driven by the smallest mini-app there can be.

#include "common/app/run.hpp"

#include <map>
#include <thread>

#include "common/io/json_file.hpp"
#include "common/measure/process_age.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

struct Diary {
  int runs = 0;
  int reports = 0;
  bool written = false;
  double error = 0;
};

struct ToyJob : Job {
  ToyJob(Diary& into, Profiler& with) : diary(into), profiler(with) {}
  void run() override {
    const Region region(profiler, "step", Activity::compute);
    profiler.count({.flops = 100});
    ++diary.runs;
    profiler.report_progress([&] { return std::to_string(++diary.reports); });
  }
  Verification verify() override { return {"by decree", diary.error, 0.5}; }
  Json result() override { return {{"answer", 42}}; }
  void write_outputs() override { diary.written = true; }

  Diary& diary;
  Profiler& profiler;
};

struct Toy : MiniApp {
  std::string name() const override { return "toy"; }
  std::string description() const override { return {}; }
  std::vector<Option> options() override { return {}; }
  Forecast plan(const Resources& resources) override {
    return {.parameters = Json::object(),
            .regions = {{.path = "job/step", .total = {.flops = 100 * resources.ranks}}},
            .is_asked_for_answer = is_asked_for_answer};
  }
  std::unique_ptr<Job> prepare(const Context& context) override {
    return std::make_unique<ToyJob>(diary, context.profiler);
  }

  Diary diary;
  bool is_asked_for_answer = false;
};

TEST(RunLoop, RecordsOneRepeatsWorkAndEveryTimedSample) {
  Communicator world(MPI_COMM_WORLD);
  const TemporaryFolder folder;
  Toy toy;
  solve_and_record(toy, {.json = folder.path / "r.json", .repeat = 4, .warmup = 3}, {}, world);
  EXPECT_EQ(toy.diary.runs, 7);
  EXPECT_TRUE(toy.diary.written);
  ASSERT_EQ(std::filesystem::exists(folder.path / "r.json"), world.is_root());
  if (!world.is_root()) return;
  const Json record = read_json(folder.path / "r.json");
  EXPECT_EQ(record["job"]["seconds"]["samples"].size(), 4U);
  EXPECT_EQ(record["job"]["flops"], 100 * world.size());
  EXPECT_EQ(record["regions"][1]["modelled"]["flops"], 100 * world.size());
  EXPECT_EQ(record["result"]["answer"], 42);
}

TEST(RunLoop, SolvesOnceForAnAnswerAndAsksOnlyTheRootForProgress) {
  Communicator world(MPI_COMM_WORLD);
  Toy toy;
  toy.is_asked_for_answer = true;
  solve_and_record(toy, {}, {}, world);
  EXPECT_EQ(toy.diary.runs, 1);
  EXPECT_EQ(toy.diary.reports, world.is_root() ? 1 : 0);
  EXPECT_TRUE(toy.diary.written);
}

void nap(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

/// Sleeps in every place that has a part of its own.
struct Sleeper : Toy {
  struct SleepingJob : ToyJob {
    using ToyJob::ToyJob;
    void run() override { nap(5); }
    bool adapts() override {
      nap(20);
      return false;
    }
    Verification verify() override {
      const Region region(profiler, "read");
      nap(15);
      return ToyJob::verify();
    }
    void write_outputs() override { nap(25); }
  };

  Forecast plan(const Resources& resources) override {
    read_in_plan([] { nap(15); });
    Forecast forecast = Toy::plan(resources);
    forecast.inputs = {{"input", "given.npy"}};
    forecast.outside = {{.part = models::RunPart::solving, .region = {.path = "set_up/search"}, .jobs = 8}};
    return forecast;
  }
  std::unique_ptr<Job> prepare(const Context& context) override {
    const Region search(context.profiler, "search");
    nap(40);
    const Region read(context.profiler, "read");
    nap(15);
    return std::make_unique<SleepingJob>(diary, context.profiler);
  }
};

TEST(RunLoop, GivesEveryMomentToOnePartOfTheWholeRun) {
  Communicator world(MPI_COMM_WORLD);
  const TemporaryFolder folder;
  Sleeper sleeper;
  const double before = process_age();
  solve_and_record(sleeper, {.json = folder.path / "r.json", .repeat = 2, .warmup = 2}, {}, world);
  const double after = process_age();
  if (!world.is_root()) return;
  const Json record = read_json(folder.path / "r.json");
  const Json& whole = record["whole"];
  // A sleep is never short, so these hold on a loaded machine. Clocks may differ in their last digits.
  const std::map<std::string, double> least{
      {"set_up", before}, {"reading", 0.045}, {"solving", 0.06}, {"checking", 0.02}, {"writing", 0.025}};
  double sum = 0;
  for (const auto& [part, seconds] : least) {
    EXPECT_GE(whole["parts"][part].get<double>(), 0.99 * seconds) << part;
    sum += whole["parts"][part].get<double>();
  }
  EXPECT_NEAR(whole["seconds"].get<double>(), sum, 1e-9);
  EXPECT_LE(sum, after + 1e-3);
  EXPECT_LE(whole["start_seconds"], whole["parts"]["set_up"]);
  EXPECT_EQ(record["outside_job_model"]["regions"][0]["jobs"], 8);
}

TEST(RunLoop, KeepsTheRegionsOfAThousandRepeatsAndTheTimeOfAll) {
  Communicator world(MPI_COMM_WORLD);
  if (world.size() > 2) GTEST_SKIP() << "barriers are slow on shared cores";
  const TemporaryFolder folder;
  Toy toy;
  solve_and_record(toy, {.json = folder.path / "r.json", .repeat = 2000}, {}, world);
  if (!world.is_root()) return;
  const Json record = read_json(folder.path / "r.json");
  const Json& all = record["job"]["seconds"]["samples"];
  const Json& kept = record["regions"][0]["seconds"]["samples"];
  ASSERT_EQ(all.size(), 2000U);
  ASSERT_EQ(kept.size(), 1000U);
  for (std::size_t i = 0; i < kept.size(); ++i) EXPECT_EQ(kept[i], all[2 * i + 1]);
}

TEST(RunLoop, AWrongAnswerIsRecordedButNotWritten) {
  Communicator world(MPI_COMM_WORLD);
  const TemporaryFolder folder;
  for (const double error : {0.6, std::nan("")}) {
    Toy toy;
    toy.diary.error = error;
    EXPECT_TRUE(refuses<RunError>([&] { solve_and_record(toy, {.json = folder.path / "r.json"}, {}, world); },
                                  "by decree"));
    EXPECT_FALSE(toy.diary.written);
    EXPECT_TRUE(!world.is_root() || read_json(folder.path / "r.json")["verification"]["passed"] == false);
  }
}

}  // namespace
}  // namespace roofbeam
