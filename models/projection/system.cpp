#include "models/projection/system.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/or_null.hpp"
#include "common/io/json_file.hpp"

namespace roofbeam::models {
namespace {

/// In years.
struct DoublingTimes {
  double flops;
  double memory_bandwidth;
  double cores;
};

constexpr DoublingTimes of_cpus{2.0, 5.2, 3.29};
constexpr DoublingTimes of_gpus{1.47, 2.98, 1.87};
constexpr double cache_doubling = 2.0;
constexpr double line_doubling = 10.2;
constexpr double link_doubling = 3.0;
constexpr double machine_doubling = 1.0;
constexpr double usual_nodes = 1024;

double number_within(const Json& file, const char* place, double otherwise, double most) {
  const double value = file.value(Json::json_pointer(place), otherwise);
  if (value < 1 || value > most)
    throw InputError(fmt::format("{} is {}, and must be from 1 to {:g}", place, value, most));
  return value;
}

}  // namespace

System System::in_year(double later) const {
  const auto growth = [&](double doubling) { return std::exp2((later - year) / doubling); };
  const DoublingTimes& times = is_gpu ? of_gpus : of_cpus;
  System grown = *this;
  grown.name = fmt::format("{}, projected to {}", name, later);
  grown.year = later;
  grown.nodes = std::max(1.0, std::round(nodes * growth(machine_doubling) / growth(times.flops)));
  grown.cores *= growth(times.cores);
  grown.flops *= growth(times.flops);
  grown.memory_bandwidth *= growth(times.memory_bandwidth);
  grown.cache_bytes *= growth(cache_doubling);
  grown.line_bytes *= growth(line_doubling);
  if (link_bandwidth) grown.link_bandwidth = *link_bandwidth * growth(link_doubling);
  return grown;
}

double growth_of_cpu_cores(double years) { return std::exp2(years / of_cpus.cores); }

System read_system(const std::filesystem::path& path) {
  const Machine machine = read_machine(path);
  if (machine.levels.size() < 2)
    throw InputError(fmt::format("'{}' lists no cache, which the paper's models need", path.string()));
  const double cores = real(machine.cores_per_node);
  System system{.name = machine.cpu,
                .cores = cores,
                .flops = machine.peak_flops.at(cores),
                .memory_bandwidth = machine.levels.back().bandwidth.at(cores),
                .cache_bytes = machine.levels.rbegin()[1].capacity(machine.cores_per_node)};
  try {
    const Json file = read_json(path);
    system.is_gpu = file.value("processor", "cpu") == "gpu";
    system.year = number_within(file, "/year",
                                std::atoi(file.value("/environment/date"_json_pointer, "").c_str()), 3000);
    system.nodes = number_within(file, "/nodes", usual_nodes, 1e12);
    system.line_bytes = number_within(file, "/line_bytes",
                                      file.value("/environment/caches/0/line_bytes"_json_pointer, 0.0), 1e6);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}': {}", path.string(), error.what()));
  }
  if (machine.between_nodes) {
    // The probe gives one rank's rate, while there is one on every core.
    system.link_bandwidth = cores * machine.between_nodes->bandwidth.values.back();
    system.latency = machine.between_nodes->latency;
  }
  return system;
}

Machine read_machine_in_year(const std::filesystem::path& path, double year) {
  constexpr double most_years = 30;
  const System now = read_system(path);
  if (std::abs(year - now.year) > most_years)
    throw InputError(fmt::format("--year must be within {} years of the machine's {}", most_years, now.year));
  const System later = now.in_year(year);
  const double cores = std::max(1.0, std::round(later.cores)) / now.cores;
  const auto stretch = [](Curve& curve, double arguments, double values) {
    for (double& argument : curve.arguments) argument *= arguments;
    for (double& value : curve.values) value *= values;
  };
  Machine machine = read_machine(path);
  machine.cpu = later.name;
  machine.cores_per_node = std::llround(now.cores * cores);
  stretch(machine.peak_flops, cores, later.flops / now.flops);
  for (MemoryLevel& level : machine.levels) {
    // A cache keeps pace with the cores that it serves.
    stretch(level.bandwidth, cores,
            level.bytes ? later.flops / now.flops : later.memory_bandwidth / now.memory_bandwidth);
    const double sharers = level.shared_by_cores > 1 ? cores : 1;
    level.shared_by_cores = std::max<Index>(1, std::llround(real(level.shared_by_cores) * sharers));
    if (level.bytes)
      level.bytes = std::llround(real(*level.bytes) * later.cache_bytes / now.cache_bytes / cores * sharers);
  }
  if (machine.between_nodes)
    stretch(machine.between_nodes->bandwidth, 1, std::exp2((year - now.year) / link_doubling) / cores);
  return machine;
}

Json describe(const System& system) {
  return {{"name", system.name},
          {"processor", system.is_gpu ? "gpu" : "cpu"},
          {"year", system.year},
          {"nodes", system.nodes},
          {"cores", system.cores},
          {"flops_per_second", system.flops},
          {"memory_bytes_per_second", system.memory_bandwidth},
          {"balance", system.balance()},
          {"cache_bytes", system.cache_bytes},
          {"line_bytes", system.line_bytes},
          {"link_bytes_per_second", or_null(system.link_bandwidth)},
          {"latency", or_null(system.latency)}};
}

}  // namespace roofbeam::models
