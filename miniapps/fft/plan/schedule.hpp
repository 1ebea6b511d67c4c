#pragma once

// How a rank's threads share the passes.

#include <vector>

#include "miniapps/fft/plan/storage.hpp"

namespace roofbeam::fft {

/// A thread's part of a fused pass. It lies where the thread's equal share of a field does.
constexpr Range planes_of_thread(Range planes, int team, Index thread) {
  return {planes.begin + planes.size() * thread / team, planes.begin + planes.size() * (thread + 1) / team};
}

/// Some lines of one of the storage's `x_lines`.
struct LinesTask {
  Index part;
  Range lines;
};

/// The x pass for a team. Each thread begins with the task of its number, and then takes the next that is
/// left. They get shorter, since lines of twins are quicker than others and some planes lie far away.
std::vector<LinesTask> tasks_along_x(const std::vector<PartSlot>& x_lines, int team);

}  // namespace roofbeam::fft
