#pragma once

// What a kernel's demands cost on a system: time, exposure to faults, and energy. Numbers in brackets are the
// equations of Ibeid, Olson and Gropp.

#include "models/projection/methods.hpp"

namespace roofbeam::models {

/// (27), with the intensity in flops for each byte.
double roofline(double peak, double bandwidth, double intensity);
/// (5) and (6).
double seconds_in_turn(const System& system, double flops, double bytes);
double seconds_overlapped(const System& system, double flops, double bytes);
/// (8). Absent where the system's network is not known.
std::optional<double> network_seconds(const System& system, const Messages& exchange);

/// The paper gives no values, so the vulnerability factors are only good for ratios.
struct FaultRates {
  double failures_in_time = 1;  ///< For each megabit, in 1e9 hours.
  double link_event = 1e-4;
  double link_event_breaks = 0.1;
  double node_event = 1e-5;
  double node_event_breaks = 0.5;

  /// (31) and (32), across the diameter of a 3-D torus.
  double route_failure(double nodes) const;
  /// (28), for data that are held this long.
  double data_vulnerability(const System& system, double seconds, double data_bytes,
                            double memory_bytes) const;
  /// (30), summed as in (33) and (34).
  std::optional<double> communication_vulnerability(const System& system,
                                                    const std::vector<Messages>& exchanges) const;
};

struct EnergyModel {
  std::string_view name;
  double joules_per_flop;
  double joules_per_byte;
  double idle_watts;
  double seconds_per_flop;
  double seconds_per_byte;

  /// (37) to (39).
  double joules(double flops, double bytes) const;
};

/// The two devices of the paper's Figure 12.
inline constexpr std::array<EnergyModel, 2> energy_models{
    {{"GTX 580", 212e-12, 513e-12, 122, 5.1e-12, 5.2e-12},
     {"Core i7-950", 670e-12, 795e-12, 122, 18e-12, 39e-12}}};

/// Table 4: of one stack, channel or device.
struct MemoryTechnology {
  std::string_view name;
  double bandwidth;
  double bytes;
};
inline constexpr std::array<MemoryTechnology, 4> memory_technologies{
    {{"HMC", 240e9, 16e9}, {"HBM", 200e9, 16e9}, {"DDR", 20e9, 64e9}, {"NVRAM", 10e9, 16e12}}};

}  // namespace roofbeam::models
