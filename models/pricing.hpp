#pragma once

// From work to time: the roofline model within a rank, and the postal model between ranks.

#include <array>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/region_model.hpp"

namespace roofbeam::models {

/// Ranks fill the nodes in order, and each thread has a core.
struct Layout {
  Index ranks = 1;
  Index threads = 1;
  Index ranks_per_node = 1;
};

/// The terms of a region's time.
enum Term : std::uint8_t { flop_term, memory_term, latency_term, transfer_term, overhead_term };
inline constexpr int term_count = 5;

/// For each resource, the seconds that the busiest rank needs of it at the probed rate. The overhead term
/// holds the number of calls.
using Demands = std::array<double, term_count>;

/// What multiplies each demand: the inverse of an efficiency, or the seconds for each call.
using Factors = std::array<double, term_count>;
inline constexpr Factors ideal_factors{1, 1, 1, 1, 0};

Demands price(const RegionModel& model, const Machine& machine, const Layout& layout);

/// Arithmetic and memory traffic overlap; messages and overheads add.
double seconds(const Demands& demands, const Factors& factors = ideal_factors);

/// What the probe did not measure that this layout uses, and what stands in for it.
std::vector<std::string> gaps_in_probe(const Machine& machine, const Layout& layout);

}  // namespace roofbeam::models
