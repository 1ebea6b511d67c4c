#pragma once

#include "common/app/run_options.hpp"
#include "common/record/record.hpp"
#include "models/machine.hpp"

namespace roofbeam {

/// A program's run, as its options and its mini-app foresee it.
struct RunPlan {
  std::string app;
  RunOptions options;
  std::string config;
  models::Layout layout;
  Forecast forecast;
  std::optional<models::Machine> machine;
  About about;
  ExchangeKind exchange = ExchangeKind::messages;  ///< In use, whatever the options ask for.

  Repetition repetition() const { return options.repetition(forecast); }
  /// On the largest rank, with the program and MPI themselves, and the times of the repeats. Those take most
  /// on the root, which writes the record.
  Index memory_bytes(bool is_root = true) const;
  /// For the record.
  RunDescription description() const;
};

}  // namespace roofbeam
