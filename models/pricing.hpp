#pragma once

// From work to time: the roofline model within a rank, and the postal model with the network's load between
// ranks. docs/models.md states the terms.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "common/base/region_model.hpp"
#include "models/machine.hpp"

namespace roofbeam::models {

/// As a sweep places them: evenly over the fewest nodes that have a core for each thread.
constexpr Index even_ranks_per_node(Index ranks, Index threads, Index cores_per_node) {
  return ceil_div(ranks, ceil_div(ranks, std::max<Index>(1, cores_per_node / threads)));
}

/// The same on a machine, where a rank on a GPU also has one to itself. Throws InputError if there are none.
Index usual_ranks_per_node(const Machine& machine, Index ranks, Index threads, Device device);

/// The terms of a region's time. Those from `latency_term` on are MPI's messages'.
enum Term : std::uint8_t {
  flop_term,
  step_term,
  memory_term,
  saturation_term,
  idle_term,
  team_term,
  serial_term,
  meeting_term,
  remote_term,
  call_term,
  launch_term,
  link_term,
  hand_over_term,
  pipe_term,
  in_place_term,
  latency_term,
  hop_term,
  transfer_term,
  contention_term,
  bisection_term,
  congestion_term,
};
inline constexpr int term_count = congestion_term + 1;
/// A core's own work, and the terms that are shares by which threads lengthen it.
inline constexpr std::array work_terms{flop_term, step_term, memory_term};
inline constexpr std::array loss_terms{idle_term, team_term, serial_term};
using Terms = std::array<double, term_count>;

/// For each resource, the seconds that the busiest rank needs of it at the probed rate. The
/// `loss_terms` hold shares instead, and two hold counts: a thread's steps, and the calls.
using Demands = Terms;

/// What multiplies each demand: the inverse of an efficiency, or a cost for each that is counted.
struct Factors {
  Terms values = [] {
    Terms of_machine_alone;
    of_machine_alone.fill(1);
    for (const Term term : {step_term, team_term, serial_term, call_term, in_place_term})
      of_machine_alone[term] = 0;
    return of_machine_alone;
  }();
  bool overlaps = true;  ///< Arithmetic and memory traffic hide each other, instead of adding.
};

/// For a node's data and its cores at work.
/// Unless the bandwidth `is_shared`, each core has all that a lone one gets.
double memory_seconds_per_byte(const Machine& machine, double working_set, Index cores,
                               bool is_shared = true);

/// The share of a rank's traffic that would go to another NUMA domain, if its data were spread evenly over
/// its threads' domains. It is that of the worst rank of a node.
double share_in_other_domains(const Machine& machine, const Layout& layout);

Demands price(const RegionModel& model, const Machine& machine, const Layout& layout);

double sum_of(const Terms& terms);
double sum_of(const Terms& terms, std::span<const Term> some);
/// The demands of two regions as one. Their losses weigh by their work.
Demands combined(const Demands& one, const Demands& other);
/// The seconds that each term adds. A hidden one adds none.
Terms seconds_by_term(const Demands& demands, const Factors& factors);
/// With the default factors, it is what the machine alone would allow.
double seconds(const Demands& demands, const Factors& factors = {});

inline constexpr double usual_seconds_per_step = 2e-9;

/// What the probe did not measure that this layout uses, and what stands in for it.
std::vector<std::string> gaps_in_probe(const Machine& machine, const Layout& layout);

}  // namespace roofbeam::models
