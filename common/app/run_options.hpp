#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"
#include "common/base/option.hpp"
#include "common/record/forecast.hpp"
#include "common/system/target.hpp"

namespace roofbeam {

/// How often a run makes its job.
struct Repetition {
  Index repeat = 9;  ///< The fewest whose confidence interval survives one outlier.
  Index warmup = 1;

  /// Of further repeats only the job's time is kept, which bounds the memory and the record.
  Index repeats_with_regions() const { return std::min<Index>(repeat, 1000); }
};

/// The options that all mini-apps share.
struct RunOptions {
  std::string json;
  std::string machine;
  std::optional<Index> repeat;
  std::optional<Index> warmup;
  std::optional<std::vector<std::string>> counters;  ///< Unset: the default set.
  std::optional<std::vector<std::string>> energy_counters;
  InstructionSet instruction_set = supported_instruction_sets().back();
  ExchangeKind exchange = ExchangeKind::shared;
  std::optional<Device> device;  ///< Unset for a mini-app that has no choice.
  bool dry_run = false;
  std::optional<Index> ranks;
  std::optional<Index> threads;
  std::optional<Index> ranks_per_node;

  Device device_used() const { return device.value_or(Device::cpu); }
  std::vector<Option> options();
  /// What the options leave open depends on whether the run is made for its answer or for its time.
  Repetition repetition(const Forecast& forecast) const;
};

}  // namespace roofbeam
