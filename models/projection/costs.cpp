#include "models/projection/costs.hpp"

#include <algorithm>
#include <cmath>

namespace roofbeam::models {

double roofline(double peak, double bandwidth, double intensity) {
  return std::min(peak, bandwidth * intensity);
}

double seconds_in_turn(const System& system, double flops, double bytes) {
  return flops / system.flops + bytes / system.memory_bandwidth;
}

double seconds_overlapped(const System& system, double flops, double bytes) {
  return std::max(flops / system.flops, bytes / system.memory_bandwidth);
}

std::optional<double> network_seconds(const System& system, const Messages& exchange) {
  if (!system.latency || !system.link_bandwidth) return std::nullopt;
  return exchange.messages * *system.latency + exchange.bytes / *system.link_bandwidth;
}

double FaultRates::route_failure(double nodes) const {
  const double both_ends = node_event * node_event_breaks * node_event_breaks;
  const double link_failure = link_event * link_event_breaks + 2 * node_event * node_event_breaks - both_ends;
  return 1.5 * std::cbrt(nodes) * link_failure + both_ends;
}

double FaultRates::data_vulnerability(const System& system, double seconds, double data_bytes,
                                      double memory_bytes) const {
  constexpr double seconds_in_a_billion_hours = 3600e9;
  constexpr double bytes_in_a_megabit = 125'000;
  return failures_in_time * seconds / seconds_in_a_billion_hours * data_bytes / bytes_in_a_megabit *
         memory_bytes / system.line_bytes;
}

std::optional<double> FaultRates::communication_vulnerability(const System& system,
                                                              const std::vector<Messages>& exchanges) const {
  double sum = 0;
  for (const Messages& exchange : exchanges) {
    const std::optional<double> seconds = network_seconds(system, exchange);
    if (!seconds) return std::nullopt;
    sum += exchange.messages * *seconds * route_failure(system.nodes);
  }
  return sum;
}

double EnergyModel::joules(double flops, double bytes) const {
  return flops * joules_per_flop + bytes * joules_per_byte +
         idle_watts * std::max(flops * seconds_per_flop, bytes * seconds_per_byte);
}

}  // namespace roofbeam::models
