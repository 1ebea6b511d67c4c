#pragma once

// The models of what a run does many times.

#include <algorithm>
#include <cmath>

#include "common/base/region_model.hpp"

namespace roofbeam::models {

/// The counts of a whole run can pass what an Index holds. They stop where a rank would take years.
inline Index repeated(Index count, double times) { return std::llround(std::min(real(count) * times, 1e18)); }

inline Work repeated(const Work& work, double times) {
  return {repeated(work.flops, times), repeated(work.bytes, times), repeated(work.messages, times),
          repeated(work.message_bytes, times), repeated(work.shared_bytes, times)};
}

/// Its calls stay as they are.
inline RegionModel repeated(RegionModel model, double times) {
  model.total = repeated(model.total, times);
  model.busiest = repeated(model.busiest, times);
  model.exchanged = repeated(model.exchanged, times);
  model.exchanged_by_busiest = repeated(model.exchanged_by_busiest, times);
  model.steps = repeated(model.steps, times);
  model.meetings = repeated(model.meetings, times);
  for (Pattern& pattern : model.patterns) pattern.times *= times;
  return model;
}

/// Of two parts of one region, which run one after the other.
inline void append(RegionModel& model, const RegionModel& part) {
  const double lanes = real(model.busiest.flops) / model.lane_use + real(part.busiest.flops) / part.lane_use;
  const auto weight = [](const RegionModel& of) {
    return real(of.busiest.flops + of.busiest.bytes + of.steps);
  };
  const double span = weight(model) / model.thread_use + weight(part) / part.thread_use;
  if (span > 0) model.thread_use = std::min(1.0, (weight(model) + weight(part)) / span);
  model.total += part.total;
  model.exchanged += part.exchanged;
  model.exchanged_by_busiest += part.exchanged_by_busiest;
  model.meetings += part.meetings;
  model.busiest += part.busiest;
  model.steps += part.steps;
  if (lanes > 0) model.lane_use = real(model.busiest.flops) / lanes;
  model.working_set_bytes = std::max(model.working_set_bytes, part.working_set_bytes);
  model.patterns.insert(model.patterns.end(), part.patterns.begin(), part.patterns.end());
}

}  // namespace roofbeam::models
