#pragma once

// The record: all that passes from a mini-app to the analysis. docs/formats.md describes its fields.

#include <optional>

#include "common/measure/counter_choice.hpp"
#include "common/measure/summary.hpp"
#include "common/record/about.hpp"
#include "common/record/forecast.hpp"

namespace roofbeam {

/// What dry and real runs have in common.
struct RunDescription {
  std::string app;
  models::Layout layout;
  Forecast forecast;
  Index memory_bytes = 0;  ///< Modelled, on the largest rank.
  std::vector<std::string> notes;
  /// Of each of the forecast's regions, if a machine is known.
  std::optional<std::vector<double>> modelled_seconds;
  std::optional<About> about;

  /// Makes the forecast and the notes those of the exchange that the run has.
  void settle_exchange(ExchangeKind asked, ExchangeKind used);
};

struct Measurement {
  Json environment;
  CounterChoice counters;
  std::vector<double> job_seconds;         ///< Of every repeat, on its slowest rank.
  std::vector<RegionSummary> job;          ///< The first is the whole job.
  std::vector<RegionSummary> outside_job;  ///< Set-up, verification and output.
  std::optional<double> joules;
  std::vector<std::string> energy_events;
  std::optional<double> gpu_joules;  ///< Of the whole run.
  Verification verification;
  Json result;
  std::string output_failure;  ///< Why a verified result could not be written.
  Index peak_memory_bytes = 0;
  Index total_peak_memory_bytes = 0;
  std::optional<models::PartSeconds> whole;
  Json disturbance;
};

/// Fills in the regions and the memory of all ranks. `job_seconds` goes from this rank's times to the slowest
/// rank's. Collective.
void summarise_run(const Communicator& world, const Repeats& repeats,
                   const std::vector<RegionSample>& outside_job, Measurement& measurement);

Json dry_run_record(const RunDescription& run);
Json measured_record(const RunDescription& run, const Measurement& measurement);

}  // namespace roofbeam
