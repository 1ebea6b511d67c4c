#include "models/projection/projection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/or_null.hpp"
#include "common/base/text.hpp"
#include "common/io/json_file.hpp"
#include "models/projection/costs.hpp"

namespace roofbeam::models {
namespace {

/// Reads the request's numbers, and notes the values that were used.
class Assumptions {
 public:
  explicit Assumptions(const Json& request) : request_(request) {}

  std::optional<double> given(const std::string& name, double least, double most) {
    if (!request_.contains(name)) return std::nullopt;
    const double value = used_[name] = request_[name];
    if (value >= least && value <= most) return value;
    std::string option = name;
    std::ranges::replace(option, '_', '-');
    throw InputError(fmt::format("--{} is {}, and must be from {:g} to {:g}", option, value, least, most));
  }
  double value(const std::string& name, double otherwise, double least, double most) {
    return used_[name] = given(name, least, most).value_or(otherwise);
  }
  const Json& used() const { return used_; }

 private:
  const Json& request_;
  Json used_ = Json::object();
};

struct Settings {
  PaperProblem problem;
  std::optional<double> points_per_node;
  double pcie_bandwidth;
  double memory_devices;
  FaultRates faults;
};

/// At intensities from 1/16 to 4096 flops for each byte.
Json curve_of(const std::function<double(double)>& function) {
  Json curve = Json::array();
  for (int quarter = -16; quarter <= 48; ++quarter)
    curve.push_back({std::exp2(quarter / 4.0), function(std::exp2(quarter / 4.0))});
  return curve;
}

Json describe_kernel(const System& system, const KernelDemand& demand, const Settings& settings) {
  Messages all;
  for (const Messages& exchange : demand.exchanges)
    all = {all.messages + exchange.messages, all.bytes + exchange.bytes};
  Json described{{"flops", demand.flops},
                 {"memory_bytes", or_null(demand.memory_bytes)},
                 {"misses", or_null(demand.misses)},
                 {"data_bytes", demand.data_bytes},
                 {"messages", all.messages},
                 {"message_bytes", all.bytes},
                 {"compute_seconds", demand.flops / system.flops},
                 {"network_seconds", or_null(network_seconds(system, all))},
                 {"pcie_seconds", demand.device_bytes / settings.pcie_bandwidth},
                 {"communication_vulnerability",
                  or_null(settings.faults.communication_vulnerability(system, demand.exchanges))}};
  if (!demand.memory_bytes) return described;
  const double bytes = *demand.memory_bytes;
  const double seconds = seconds_overlapped(system, demand.flops, bytes);
  described.update(Json{
      {"memory_seconds", bytes / system.memory_bandwidth},
      {"intensity", demand.flops / bytes},
      {"seconds_in_turn", seconds_in_turn(system, demand.flops, bytes)},
      {"seconds_overlapped", seconds},
      {"flops_per_second", roofline(system.flops, system.memory_bandwidth, demand.flops / bytes)},
      {"data_vulnerability", settings.faults.data_vulnerability(system, seconds, demand.data_bytes, bytes)}});
  for (const EnergyModel& device : energy_models)
    described["joules"][std::string(device.name)] = device.joules(demand.flops, bytes);
  return described;
}

/// (29) and (33): the data of both kernels are exposed for the time of both.
Json describe_fmm(const System& system, const KernelDemand& p2p, const KernelDemand& m2l,
                  const FaultRates& faults) {
  std::vector<Messages> exchanges = p2p.exchanges;
  exchanges.insert(exchanges.end(), m2l.exchanges.begin(), m2l.exchanges.end());
  Json described{
      {"communication_vulnerability", or_null(faults.communication_vulnerability(system, exchanges))},
      {"data_vulnerability", nullptr}};
  if (!p2p.memory_bytes || !m2l.memory_bytes) return described;
  const double seconds = seconds_overlapped(system, p2p.flops, *p2p.memory_bytes) +
                         seconds_overlapped(system, m2l.flops, *m2l.memory_bytes);
  described["data_vulnerability"] =
      faults.data_vulnerability(system, seconds, p2p.data_bytes, *p2p.memory_bytes) +
      faults.data_vulnerability(system, seconds, m2l.data_bytes, *m2l.memory_bytes);
  return described;
}

Json describe_problem(const System& system, Settings settings, double points) {
  if (points < system.nodes * settings.problem.leaf_size) {
    throw InputError(fmt::format("{:g} points leave the {:g} nodes of {} less than a leaf of {} each", points,
                                 system.nodes, system.name, settings.problem.leaf_size));
  }
  settings.problem.points = points;
  Json described{{"points", points},
                 {"has_too_many_nodes_for_pencils", system.nodes > std::pow(points, 2.0 / 3)},
                 {"sparse_product_misses",
                  PaperMethods(system, settings.problem, Reading::printed).sparse_product_misses(7)}};
  for (const Reading reading : {Reading::printed, Reading::working}) {
    const PaperMethods methods(system, settings.problem, reading);
    Json& kernels = described[name_of(reading, reading_names)];
    kernels["fft"] = describe_kernel(system, methods.fft(false), settings);
    kernels["fft_on_torus"] = describe_kernel(system, methods.fft(true), settings);
    if (reading == Reading::working)
      kernels["poisson_by_fft"] = describe_kernel(system, methods.poisson_by_fft(), settings);
    kernels["p2p"] = describe_kernel(system, methods.p2p(), settings);
    for (const auto& [name, expansion] :
         {std::pair("kifmm", PaperExpansion::kifmm), std::pair("cartesian", PaperExpansion::cartesian)}) {
      kernels[std::string("m2l_") + name] = describe_kernel(system, methods.m2l(expansion), settings);
      kernels[std::string("fmm_") + name] =
          describe_fmm(system, methods.p2p(), methods.m2l(expansion), settings.faults);
    }
    kernels["v_cycle"] = describe_kernel(system, methods.v_cycle(), settings);
  }
  return described;
}

Json describe_expansions(const System& system, const PaperProblem& problem) {
  const PaperMethods printed(system, problem, Reading::printed);
  Json described = Json::array();
  for (const auto& [name, of_order] : expansion_growths) {
    int order = 2;
    while (printed.free_cache(of_order(order)) >= 0) ++order;
    described.push_back(
        {{"name", name}, {"growth", of_order(problem.order)}, {"first_order_beyond_cache", order}});
  }
  return described;
}

Json describe_system(const System& system, const Settings& settings) {
  const auto roofline_of = [&](double bandwidth) {
    return curve_of([&](double intensity) { return roofline(system.flops, bandwidth, intensity); });
  };
  Json described = describe(system);
  described["route_failure"] = settings.faults.route_failure(system.nodes);
  described["problem"] = describe_problem(system, settings, settings.problem.points);
  // The paper's resilience figures have 32^3 points on a node in 2015, and as many for each core later.
  const double side = std::round(32 * std::cbrt(growth_of_cpu_cores(system.year - 2015)));
  described["small_problem"] = describe_problem(
      system, settings,
      system.nodes * settings.points_per_node.value_or(std::max(cubed(side), settings.problem.leaf_size)));
  described["expansions"] = describe_expansions(system, settings.problem);
  described["roofline"] = roofline_of(system.memory_bandwidth);
  described["time_over_least"] = {{"in_turn", curve_of([&](double intensity) {
                                     return seconds_in_turn(system, system.flops, system.flops / intensity);
                                   })},
                                  {"overlapped", curve_of([&](double intensity) {
                                     return seconds_overlapped(system, system.flops,
                                                               system.flops / intensity);
                                   })}};
  for (const auto& [name, bandwidth, bytes] : memory_technologies) {
    const double all = settings.memory_devices * bandwidth;
    described["memories"].push_back({{"name", name},
                                     {"bytes", settings.memory_devices * bytes},
                                     {"balance", system.flops / all},
                                     {"roofline", roofline_of(all)}});
  }
  return described;
}

Json describe_device(const EnergyModel& device) {
  return {{"name", device.name},
          {"time_balance", device.seconds_per_byte / device.seconds_per_flop},
          {"energy_balance", device.joules_per_byte / device.joules_per_flop},
          {"most_flops_per_joule", 1 / device.joules(1, 0)},
          {"flops_per_joule",
           curve_of([&](double intensity) { return intensity / device.joules(intensity, 1); })},
          {"energy_over_least", curve_of([&](double intensity) {
             return device.joules(1, 1 / intensity) / device.joules(1, 0);
           })}};
}

}  // namespace

Json project(const Json& request) {
  Assumptions assumed(request);
  const PaperProblem usual;
  const std::optional<double> points = assumed.given("points", 8, 1e24);
  const Settings settings{
      .problem = {.points = points ? *points : cubed(assumed.value("size", 32768, 2, 1e8)),
                  .leaf_size = assumed.value("leaf_size", usual.leaf_size, 1, 1e6),
                  .order = assumed.value("order", usual.order, 2, 100),
                  .sweeps = assumed.value("sweeps", usual.sweeps, 1, 100)},
      .points_per_node = assumed.given("points_per_node", 8, 1e15),
      .pcie_bandwidth = assumed.value("pcie_bandwidth", 16e9, 1, 1e18),
      .memory_devices = assumed.value("memory_devices", 1, 1, 1e6)};
  Json projection{{"schema", schema_version}, {"kind", "modelled"}, {"assumed", nullptr}};
  for (const std::string path : request.at("machines")) {
    System system = read_system(path);
    system.nodes = assumed.given("nodes", 1, 1e12).value_or(system.nodes);
    if (const auto given = assumed.given("link_bandwidth", 1, 1e18)) system.link_bandwidth = given;
    if (const auto given = assumed.given("latency", 0, 1)) system.latency = given;
    projection["systems"].push_back(describe_system(system, settings));
    if (const auto year = assumed.given("year", 1990, 2050))
      projection["systems"].push_back(describe_system(system.in_year(*year), settings));
  }
  const double tolerance = assumed.value("tolerance", 1e-8, 1e-300, 0.999);
  projection["cycles"] = cycles_to(tolerance, assumed.value("convergence_rate", 0.1, 1e-9, 1 - 1e-9));
  projection["cycles_by_printed_bound"] =
      cycles_to(tolerance, bound_on_rate(std::cbrt(settings.problem.points), settings.problem.sweeps));
  for (int level = 1; level <= 5; ++level) {
    projection["halo_boxes"].push_back({{"level", level},
                                        {"global_m2l", boxes_of_a_global_level},
                                        {"local_m2l", halo_boxes(std::exp2(level), 2)},
                                        {"local_p2p", halo_boxes(std::exp2(level), 1)}});
  }
  for (const EnergyModel& device : energy_models) projection["energy"].push_back(describe_device(device));
  projection["assumed"] = assumed.used();
  return projection;
}

}  // namespace roofbeam::models
