#pragma once

// What a mini-app supplies. `run_mini_app` does the rest: common options, checks, repeats and the record.

#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/app/command_line.hpp"
#include "common/base/or_null.hpp"
#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/simd/instruction_set.hpp"
#include "models/region_model.hpp"

namespace roofbeam {

struct Resources {
  Index ranks = 1;
  int threads = 1;
  bool dry_run = false;  ///< No job will revise the forecast, so it may take more trouble.
  InstructionSet instruction_set = InstructionSet::baseline;
};

/// A file that a run reads or writes. An empty path is none.
struct FileUse {
  std::string option;
  std::string path;
  Index bytes = 0;  ///< Of an output.
};

/// What is known of a run before it starts.
struct Forecast {
  Json parameters;  ///< Every option's effective value.
  Json layout;
  Index unknowns = 0;
  Index array_bytes = 0;  ///< On the largest rank.
  std::vector<models::RegionModel> regions;
  std::vector<std::string> assumptions;
  std::vector<FileUse> inputs;
  std::vector<FileUse> outputs;
};

struct Context {
  Communicator& world;  ///< A job that survives the loss of ranks drops them from it.
  Profiler& profiler;
  InstructionSet instruction_set;
};

struct Verification {
  std::string method;
  double error = 0;
  double tolerance = 0;
  std::string failure;  ///< Why it did not pass, where the job knows better than the figures say.

  bool passed() const { return error <= tolerance; }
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
  virtual std::vector<Option> options() = 0;
  /// Plans the run without MPI and without allocating its data. Throws InputError.
  virtual Forecast plan(const Resources& resources) = 0;
  /// Allocates, and reads the input, as planned. Collective.
  virtual std::unique_ptr<Job> prepare(const Context& context) = 0;
};

}  // namespace roofbeam
