#include "common/system/simulation.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "common/base/text.hpp"

namespace roofbeam {

std::string SimulatedMachine::name() const {
  if (!charges_computation()) return fmt::format("simulated {}; computation takes no time", network);
  return fmt::format("simulated {}; computation modelled at {} and {} for each core", network,
                     with_prefix(core_flops, "flop/s"), with_prefix(core_bandwidth, "B/s"));
}

const SimulatedMachine& simulated_machine() {
  static const SimulatedMachine machine = [] {
    const auto rate = [](const char* variable) {
      const char* text = std::getenv(variable);
      return text == nullptr ? SimulatedMachine::unlimited : parse_real(text, 1, SimulatedMachine::unlimited);
    };
    const char* network = std::getenv("ROOFBEAM_NETWORK");
    return SimulatedMachine{network == nullptr ? "network" : network, rate("ROOFBEAM_CORE_FLOPS"),
                            rate("ROOFBEAM_CORE_BANDWIDTH")};
  }();
  return machine;
}

}  // namespace roofbeam
