#pragma once

// What a mini-app supplies. `run_mini_app` does the rest: common options, checks, repeats and the record.

#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/base/option.hpp"
#include "common/base/or_null.hpp"
#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/record/about.hpp"
#include "common/record/forecast.hpp"

namespace roofbeam {

struct Context {
  Communicator& world;  ///< A job that survives the loss of ranks drops them from it.
  Profiler& profiler;
  InstructionSet instruction_set;
  Target target = profiler.threads();  ///< As given to `MiniApp::plan`.
};

/// A problem that is set up and ready to solve. Everything is collective.
class Job {
 public:
  virtual ~Job() = default;

  /// One repeat. It solves the same problem every time.
  virtual void run() = 0;
  /// After the first repeat: whether it has made the job change its settings. The repeats then start again.
  virtual bool adapts() { return false; }
  /// Whether the repeat just made has shown that more would be wasted.
  virtual bool has_failed() { return false; }
  virtual Verification verify() = 0;
  /// After `verify`.
  virtual Json result() = 0;
  /// Called only for a verified result.
  virtual void write_outputs() = 0;
  /// Where the plan had to assume something, such as a number of cycles: corrects it by what came true.
  virtual void revise(Forecast& /*forecast*/) const {}
};

class MiniApp {
 public:
  virtual ~MiniApp() = default;

  /// As in `roofbeam-NAME`.
  virtual std::string name() const = 0;
  virtual std::string description() const = 0;
  virtual About about() const { return {.title = name()}; }
  virtual std::vector<Option> options() = 0;
  /// It then has `--device`, and finds the choice in its target.
  virtual bool runs_on_gpus() const { return false; }
  /// Plans the run without MPI and without allocating its data. Throws InputError.
  virtual Forecast plan(const Resources& resources) = 0;
  /// The same for a real run, whose ranks may make the plan's tables together. Collective.
  virtual Forecast plan_together(const Resources& resources, const Communicator& /*world*/) {
    return plan(resources);
  }
  /// Allocates, and reads the input, as planned. Collective.
  virtual std::unique_ptr<Job> prepare(const Context& context) = 0;

  double seconds_reading_in_plan() const { return seconds_reading_; }

 protected:
  /// `plan` has no profiler, and so no region named `read`. What it does through this counts as reading, if
  /// the forecast names an input.
  void read_in_plan(const std::function<void()>& step) {
    seconds_reading_ -= omp_get_wtime();
    step();
    seconds_reading_ += omp_get_wtime();
  }

 private:
  double seconds_reading_ = 0;
};

}  // namespace roofbeam
