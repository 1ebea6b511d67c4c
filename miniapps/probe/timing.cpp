#include "miniapps/probe/timing.hpp"

#include <algorithm>
#include <chrono>

#include "common/measure/clock.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam::probe {

double best_rate(const Communicator& team, const std::function<Index(Index rounds)>& task) {
  const double shortest_sample = is_simulated() ? 1e-4 : 0.01;
  // A simulated link may take no time at all.
  const Index most_rounds = is_simulated() ? 512 : INT64_MAX;
  constexpr double instant = 1e-12;
  constexpr int samples = 3;
  double best = 0;
  Index rounds = 1;
  task(rounds);
  for (int taken = 0; taken < samples;) {
    team.barrier();
    const double start = wall_seconds();
    const Index amount = task(rounds);
    const double seconds = team.reduced(wall_seconds() - start, Reduction::max);
    if (seconds < shortest_sample && rounds < most_rounds) {
      rounds *= seconds < shortest_sample / 16 ? 8 : 2;
      continue;
    }
    best = std::max(best,
                    static_cast<double>(team.reduced(amount, Reduction::sum)) / std::max(seconds, instant));
    ++taken;
  }
  return best;
}

}  // namespace roofbeam::probe
