#pragma once

// The loop over a job's warm-ups and repeats.

#include "common/app/mini_app.hpp"
#include "common/app/part_clock.hpp"
#include "common/app/progress_display.hpp"
#include "common/app/run_options.hpp"
#include "common/measure/energy.hpp"
#include "common/measure/summary.hpp"

namespace roofbeam {

/// What follows a run from one part to the next.
struct RunWatchers {
  PartClock& clock;
  ProgressDisplay& progress;
};

struct Timings {
  std::vector<double> job_seconds;  ///< Of every repeat.
  Repeats kept;                     ///< Evenly spaced, and with the last.
  std::vector<RegionSample> adapting;
};

/// Collective.
Timings repeat_job(Job& job, const Context& context, const Repetition& repetition, EnergyMeter& energy,
                   const RunWatchers& watchers);

}  // namespace roofbeam
