#pragma once

#include <string>
#include <vector>

#include "common/parallel/communicator.hpp"

namespace roofbeam {

struct CounterChoice {
  std::vector<std::string> events;
  std::string why_none;  ///< Set when there are no events.
};

/// Things worth counting, in order of worth, each with the events that would serve.
using Wishes = std::vector<std::vector<std::string>>;

/// Cycles, instructions, floating-point operations and cache misses, under the names of several vendors.
Wishes default_wishes();

/// The first event of each wish that every rank can count together with those before it. Nothing is
/// multiplexed, since that gives estimates. Collective.
CounterChoice choose_counters(const Communicator& world, const Wishes& wishes);

}  // namespace roofbeam
