// Counters in a build without PAPI.

#include "common/base/errors.hpp"
#include "common/measure/counters.hpp"

namespace roofbeam {

struct Counters::Threads {};

std::string obstacle_to_counting(const std::vector<std::string>& events) {
  return "cannot count " + events.front() + ": this build has no PAPI";
}

Counters::Counters(const std::vector<std::string>& events, int /*threads*/) {
  throw InputError(obstacle_to_counting(events));
}

Counters::~Counters() = default;

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is not static with PAPI
bool Counters::read(int /*thread*/, EventCounts& /*totals*/) const noexcept { return false; }

}  // namespace roofbeam
