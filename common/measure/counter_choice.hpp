#pragma once

#include <string>
#include <vector>

#include "common/parallel/communicator.hpp"

namespace roofbeam {

struct CounterChoice {
  std::vector<std::string> events;
  std::string why_none;  ///< Set when there are no events.
};

/// Cycles, instructions, floating-point operations and cache misses, as far as every rank's CPU can count
/// them at once. Nothing is multiplexed, since that gives estimates. Collective.
CounterChoice default_counters(const Communicator& world);

}  // namespace roofbeam
