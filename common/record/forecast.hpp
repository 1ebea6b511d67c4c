#pragma once

// What a mini-app tells the record.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "common/base/or_null.hpp"
#include "common/base/region_model.hpp"
#include "common/base/verification.hpp"
#include "common/base/whole_run.hpp"
#include "common/system/target.hpp"

namespace roofbeam {

struct Resources {
  Index ranks = 1;
  int threads = 1;
  bool dry_run = false;  ///< No job will revise the forecast, so it may take more trouble.
  InstructionSet instruction_set = InstructionSet::baseline;
  Target target = threads;  ///< Those two again, with the caches.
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
  bool is_asked_for_answer = false;  ///< Though it may write no output, as with states that are printed.
  /// What these leave out of the set-up, the check and the output is taken to grow with the arrays.
  std::vector<models::OutsideModel> outside;
  models::Iterations iterations;
  Index gpu_bytes = 0;  ///< On the largest rank, beside the arrays of its host.
};

}  // namespace roofbeam
