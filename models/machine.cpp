#include "models/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/io/json_file.hpp"
#include "models/machine_schema.hpp"

namespace roofbeam::models {
namespace {

Json describe(const Curve& curve, const char* argument, const char* value) {
  Json points = Json::array();
  for (std::size_t i = 0; i < curve.values.size(); ++i) {
    points.push_back({{argument, std::llround(curve.arguments[i])}, {value, curve.values[i]}});
  }
  return points;
}

Json describe(const std::optional<Link>& link) {
  if (!link) return nullptr;
  return {{"latency", link->latency},
          {"seconds_per_message", link->seconds_per_message},
          {"bandwidth", describe(link->bandwidth, "message_bytes", "bytes_per_second")}};
}

double positive(const Json& object, const char* key) {
  constexpr double largest = 1e30;
  const double value = object.at(key);
  if (value < 1 / largest || value > largest)
    throw InputError(fmt::format("{} is {}, and must be positive", key, value));
  return value;
}

Index count(const Json& object, const char* key) {
  constexpr double largest = 1e15;
  return std::llround(std::clamp(positive(object, key), 1.0, largest));
}

Curve parse_curve(const Json& points, const char* argument, const char* value) {
  Curve curve;
  for (const Json& point : points) {
    curve.arguments.push_back(positive(point, argument));
    curve.values.push_back(positive(point, value));
  }
  if (curve.values.empty() ||
      std::ranges::adjacent_find(curve.arguments, std::greater_equal{}) != curve.arguments.end()) {
    throw InputError(fmt::format("{} needs at least one point, in rising order of {}", value, argument));
  }
  return curve;
}

std::optional<Link> parse_link(const Json& link) {
  if (link.is_null()) return std::nullopt;
  return Link{positive(link, "latency"),
              parse_curve(link.at("bandwidth"), "message_bytes", "bytes_per_second"),
              std::clamp(link.value("seconds_per_message", 0.0), 0.0, 1.0)};
}

Machine parse_machine(Json file) {
  const Network network = parse_network(file.value("network", Json()));
  file.erase("network");
  require_machine_schema(file);
  Machine machine{.cpu = file.at("cpu"),
                  .cores_per_node = count(file, "cores_per_node"),
                  .peak_flops = parse_curve(file.at("peak"), "cores", "flops_per_second"),
                  .within_node = parse_link(file.at("messages").at("within_node")),
                  .between_nodes = parse_link(file.at("messages").at("between_nodes")),
                  .network = network,
                  .is_simulated = file.value("kind", "") == "simulated"};
  for (const Json& level : file.at("memory")) {
    machine.levels.push_back(
        {.name = level.at("name"),
         .bytes = level.at("bytes").is_null() ? std::nullopt : std::optional(count(level, "bytes")),
         .shared_by_cores = count(level, "shared_by_cores"),
         .bandwidth = parse_curve(level.at("bandwidth"), "cores", "bytes_per_second")});
  }
  if (machine.levels.empty()) throw InputError("memory lists no level");
  return machine;
}

}  // namespace

double Curve::at(double argument) const {
  const auto above =
      static_cast<std::size_t>(std::ranges::upper_bound(arguments, argument) - arguments.begin());
  if (above == 0) return values.front();
  if (above == values.size()) return values.back();
  const double part = (argument - arguments[above - 1]) / (arguments[above] - arguments[above - 1]);
  return std::lerp(values[above - 1], values[above], part);
}

double Link::seconds_per_byte(double bytes) const {
  if (bytes >= bandwidth.arguments.back()) return 1 / bandwidth.values.back();
  Curve time = bandwidth;
  std::ranges::transform(time.arguments, time.values, time.values.begin(), std::divides{});
  const double beyond_latency = time.at(bytes) - time.values.front();
  return std::max(1 / std::ranges::max(bandwidth.values), beyond_latency / std::max(1.0, bytes));
}

std::vector<Cache> Machine::caches() const {
  std::vector<Cache> found;
  for (const MemoryLevel& level : levels) {
    if (level.bytes)
      found.push_back({.level = to_int(found.size() + 1),
                       .bytes = *level.bytes,
                       .shared_by_cores = to_int(level.shared_by_cores)});
  }
  return found;
}

double Machine::peak_on(Index cores) const {
  return peak_flops.at(real(cores)) * std::min(1.0, real(cores) / peak_flops.arguments.front());
}

double MemoryLevel::capacity(Index cores) const {
  if (!bytes) return std::numeric_limits<double>::infinity();
  return static_cast<double>(*bytes) * static_cast<double>(ceil_div(cores, shared_by_cores));
}

Json describe(const Machine& machine) {
  Json levels = Json::array();
  for (const MemoryLevel& level : machine.levels) {
    levels.push_back({{"name", level.name},
                      {"bytes", level.bytes ? Json(*level.bytes) : Json()},
                      {"shared_by_cores", level.shared_by_cores},
                      {"bandwidth", describe(level.bandwidth, "cores", "bytes_per_second")}});
  }
  return {
      {"schema", schema_version},
      {"cpu", machine.cpu},
      {"cores_per_node", machine.cores_per_node},
      {"peak", describe(machine.peak_flops, "cores", "flops_per_second")},
      {"memory", levels},
      {"messages",
       {{"within_node", describe(machine.within_node)}, {"between_nodes", describe(machine.between_nodes)}}},
      {"network", describe(machine.network)}};
}

Machine read_machine(const std::filesystem::path& path) {
  Json file = read_json(path);
  try {
    return parse_machine(std::move(file));
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}' is not a valid machine file: {}", path.string(), error.what()));
  }
}

}  // namespace roofbeam::models
