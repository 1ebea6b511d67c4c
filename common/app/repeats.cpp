#include "common/app/repeats.hpp"

#include <algorithm>
#include <functional>

namespace roofbeam {
namespace {

using models::RunPart;

std::vector<RegionSample> run_once(Job& job, const Context& context, EnergyMeter& energy, PartClock& clock) {
  context.profiler.take();  // What the checks between repeats cost is no part of the job.
  context.world.barrier();
  clock.turn_to(RunPart::solving);
  energy.start();
  {
    const Region region(context.profiler, models::job_region);
    job.run();
  }
  energy.stop();
  std::vector<RegionSample> samples = context.profiler.take();
  clock.sort_regions(samples, RunPart::solving, {});
  return samples;
}

/// A look at the result between two repeats.
template <class Look>
bool checking(PartClock& clock, Look look) {
  clock.turn_to(RunPart::checking);
  const bool found = look();
  clock.turn_to(RunPart::solving);
  return found;
}

/// Each region stays after its parent.
void add_regions(std::vector<RegionSample>& sums, const std::vector<RegionSample>& more) {
  for (const RegionSample& region : more) {
    const auto sum = std::ranges::find(sums, region.path, &RegionSample::path);
    if (sum == sums.end()) {
      sums.push_back(region);
      continue;
    }
    sum->calls += region.calls;
    sum->seconds += region.seconds;
    sum->work += region.work;
    sum->events_lost |= region.events_lost;
    std::ranges::transform(sum->events, region.events, sum->events.begin(), std::plus());
    sum->thread_seconds.resize(std::max(sum->thread_seconds.size(), region.thread_seconds.size()));
    std::ranges::transform(region.thread_seconds, sum->thread_seconds, sum->thread_seconds.begin(),
                           std::plus());
  }
}

/// Sums the regions of all the job's looks at its result.
bool adapts(Job& job, Profiler& profiler, Timings& timings) {
  const bool has_adapted = job.adapts();
  add_regions(timings.adapting, profiler.take());
  return has_adapted;
}

/// Warm-ups have negative numbers.
void announce(ProgressDisplay& progress, const Repetition& repetition, Index repeat) {
  if (repeat < 0) {
    progress.enter("warm-up", repetition.warmup + repeat + 1, repetition.warmup);
  } else {
    progress.enter(repetition.repeat > 1 ? "repeat" : "solving", repeat + 1, repetition.repeat);
  }
}

}  // namespace

Timings repeat_job(Job& job, const Context& context, const Repetition& repetition, EnergyMeter& energy,
                   const RunWatchers& watchers) {
  PartClock& clock = watchers.clock;
  Timings timings;
  timings.job_seconds.reserve(repetition.repeat);
  const Index kept = repetition.repeats_with_regions();
  for (Index repeat = -repetition.warmup; repeat < repetition.repeat; ++repeat) {
    if (repeat == 0) energy.reset();
    announce(watchers.progress, repetition, repeat);
    auto samples = run_once(job, context, energy, clock);
    while (repeat == -repetition.warmup &&
           checking(clock, [&] { return adapts(job, context.profiler, timings); })) {
      energy.reset();
      samples = run_once(job, context, energy, clock);
    }
    const bool failed = checking(clock, [&] { return job.has_failed(); });
    if (repeat < 0 && !failed) continue;
    timings.job_seconds.push_back(samples.front().seconds);
    if (failed || (repeat + 1) * kept / repetition.repeat > std::ssize(timings.kept))
      timings.kept.push_back(std::move(samples));
    if (failed) break;
  }
  return timings;
}

}  // namespace roofbeam
