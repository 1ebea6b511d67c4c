// A machine to and from its file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "common/base/text.hpp"
#include "common/io/files.hpp"
#include "common/io/json_file.hpp"
#include "models/datasheet.hpp"
#include "models/machine.hpp"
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

std::optional<Link> parse_link(const Json& link, Index cores) {
  if (link.is_null()) return std::nullopt;
  if (link.contains("bandwidth") == link.contains("node_bandwidth"))
    throw InputError("a link needs either bandwidth, which is each rank's, or node_bandwidth");
  return Link{positive(link, "latency"),
              link.contains("bandwidth") ? parse_curve(link["bandwidth"], "message_bytes", "bytes_per_second")
                                         : Curve{{1}, {positive(link, "node_bandwidth") / real(cores)}},
              std::clamp(link.value("seconds_per_message", 0.0), 0.0, 1.0)};
}

double link_of_node(const Machine& machine) {
  if (!machine.between_nodes) return 0;
  return real(machine.cores_per_node) * std::ranges::max(machine.between_nodes->bandwidth.values);
}

/// Messages come from the memory, so no node's link has more than 1. A simulated node is not bound by that.
double link_over_memory(const Machine& machine) {
  if (machine.is_simulated) return 0;
  return link_of_node(machine) / machine.levels.back().bandwidth.at(real(machine.cores_per_node));
}

bool cannot_be_of_a_rank(const Machine& machine) {
  return machine.cores_per_node > 1 && link_over_memory(machine) > 1;
}

void add_caveat(Machine& machine, const std::string& sentence) {
  if (std::ranges::count(machine.caveats, sentence) == 0) machine.caveats.push_back(sentence);
}

void take_rate_as_the_nodes(Machine& machine, Link& link) {
  const double rate = std::ranges::max(link.bandwidth.values);
  add_caveat(
      machine,
      fmt::format("The machine file's between_nodes.bandwidth is for each rank, but {} times {} is more "
                  "than a node's memory delivers, so it is taken as the node's whole link. State that as "
                  "between_nodes.node_bandwidth.",
                  machine.cores_per_node, with_prefix(rate, "B/s")));
  link.bandwidth = {{1}, {rate / real(machine.cores_per_node)}};
}

/// Real nodes have a tenth or so.
void doubt_a_fast_link(Machine& machine) {
  constexpr double most_usual = 0.4;
  if (link_over_memory(machine) <= most_usual) return;
  add_caveat(machine,
             fmt::format("A node's whole link is taken as {}, which is unusually fast beside its memory. "
                         "Check that the figure is in bytes, not bits, and is not counted for each rank.",
                         with_prefix(link_of_node(machine), "B/s")));
}

std::optional<double> number_at(const Json& file, const char* place) {
  const Json::json_pointer pointer(place);
  return file.contains(pointer) ? std::optional(file.at(pointer).get<double>()) : std::nullopt;
}

/// A probe notes these with its environment.
void add_origin(Machine& machine, const Json& file) {
  machine.year = number_at(file, "/year");
  if (!machine.year && file.contains("/environment/date"_json_pointer))
    machine.year = std::strtod(file["environment"]["date"].get<std::string>().c_str(), nullptr);
  machine.line_bytes = number_at(file, "/line_bytes");
  if (!machine.line_bytes) machine.line_bytes = number_at(file, "/environment/caches/0/line_bytes");
  const Json reason = file.value("/environment/disturbance/reason"_json_pointer, Json());
  if (reason.is_string()) {
    add_caveat(machine, fmt::format("The probe was disturbed, so the machine's rates may be too low: {}.",
                                    reason.get<std::string>()));
  }
}

/// Its rates are then what the ranks got, however they compare with the memory's.
bool has_probed_link_between_nodes(const Json& file) {
  return file.value("/environment/nodes"_json_pointer, Json()) > 1 &&
         file.contains("/messages/between_nodes/bandwidth/1"_json_pointer);
}

void add_sharing(Machine& machine, const Json& file) {
  machine.shared_memory =
      parse_link(file.at("messages").value("shared_memory", Json()), machine.cores_per_node);
  if (file.contains("meetings"))
    machine.meeting_seconds = parse_curve(file["meetings"], "threads", "seconds");
  if (file.contains("numa_domains")) machine.numa.domains = count(file, "numa_domains");
  if (machine.numa.domains > machine.cores_per_node)
    throw InputError("numa_domains is more than cores_per_node");
  if (!file.contains("remote_bandwidth_ratio")) return;
  machine.numa.remote_bandwidth_ratio = positive(file, "remote_bandwidth_ratio");
  if (machine.numa.remote_bandwidth_ratio > 1) throw InputError("remote_bandwidth_ratio must be at most 1");
}

Gpus parse_gpus(const Json& gpu) {
  return {
      .model = gpu.at("model"),
      .count = count(gpu, "count"),
      .traits = {count(gpu, "multiprocessors"), count(gpu, "cache_bytes"),
                 count(gpu, "shared_bytes_of_a_block")},
      .peak_flops = positive(gpu, "flops_per_second"),
      .memory_bytes = gpu.contains("memory_bytes") ? std::optional(count(gpu, "memory_bytes")) : std::nullopt,
      .memory_bandwidth = positive(gpu, "memory_bytes_per_second"),
      .cache_bandwidth = positive(gpu, "cache_bytes_per_second"),
      .launch_seconds = positive(gpu, "launch_seconds"),
      .link_bandwidth = positive(gpu, "link_bytes_per_second"),
      .link_latency = positive(gpu, "link_latency")};
}

Json describe(const Gpus& gpus) {
  Json gpu{{"model", gpus.model},
           {"count", gpus.count},
           {"multiprocessors", gpus.traits.multiprocessors},
           {"cache_bytes", gpus.traits.cache_bytes},
           {"shared_bytes_of_a_block", gpus.traits.shared_bytes_of_a_block},
           {"flops_per_second", gpus.peak_flops},
           {"memory_bytes_per_second", gpus.memory_bandwidth},
           {"cache_bytes_per_second", gpus.cache_bandwidth},
           {"launch_seconds", gpus.launch_seconds},
           {"link_bytes_per_second", gpus.link_bandwidth},
           {"link_latency", gpus.link_latency}};
  if (gpus.memory_bytes) gpu["memory_bytes"] = *gpus.memory_bytes;
  return gpu;
}

Machine parse_machine(Json file) {
  const Network network = parse_network(file.value("network", Json()));
  file.erase("network");
  require_machine_schema(file);
  const Index cores = count(file, "cores_per_node");
  const Json& links = file.at("messages");
  Machine machine{.cpu = file.at("cpu"),
                  .cores_per_node = cores,
                  .peak_flops = parse_curve(file.at("peak"), "cores", "flops_per_second"),
                  .within_node = parse_link(links.at("within_node"), cores),
                  .between_nodes = parse_link(links.at("between_nodes"), cores),
                  .network = network,
                  .is_simulated = file.value("kind", "") == "simulated",
                  .caveats = file.value("caveats", std::vector<std::string>()),
                  .is_published = file.value("kind", "") == "published",
                  .is_gpu = file.value("processor", "") == "gpu",
                  .source = file.value("source", ""),
                  .nodes = number_at(file, "/nodes")};
  if (!file.value("memory_bytes", Json()).is_null()) machine.memory_bytes = count(file, "memory_bytes");
  for (const Json& level : file.at("memory")) {
    machine.levels.push_back(
        {.name = level.at("name"),
         .bytes = level.at("bytes").is_null() ? std::nullopt : std::optional(count(level, "bytes")),
         .shared_by_cores = count(level, "shared_by_cores"),
         .bandwidth = parse_curve(level.at("bandwidth"), "cores", "bytes_per_second")});
  }
  if (machine.levels.empty()) throw InputError("memory lists no level");
  add_sharing(machine, file);
  add_origin(machine, file);
  if (file.contains("gpu")) machine.gpus = parse_gpus(file["gpu"]);
  if (has_probed_link_between_nodes(file)) return machine;
  if (machine.between_nodes && links["between_nodes"].contains("bandwidth") && cannot_be_of_a_rank(machine))
    take_rate_as_the_nodes(machine, *machine.between_nodes);
  doubt_a_fast_link(machine);
  return machine;
}

Json describe_link_between_nodes(const Machine& machine) {
  Json link = describe(machine.between_nodes);
  // As a rank's rate, it would be read back as a slip.
  if (cannot_be_of_a_rank(machine) && link["bandwidth"].size() == 1) {
    link.erase("bandwidth");
    link["node_bandwidth"] = link_of_node(machine);
  }
  return link;
}

/// A name that is no file's may be that of a machine that is installed with this program.
std::filesystem::path file_of_machine(const std::filesystem::path& named) {
  std::error_code missing;
  if (named.has_parent_path() || std::filesystem::is_regular_file(named, missing)) return named;
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe", missing).parent_path().parent_path();
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(prefix / "share/roofbeam/machines", missing)) {
    if (file.path().stem() == lower_case(named.string())) return file.path();
    names.insert(file.path().stem().string());
  }
  if (named.has_extension() || names.empty() || std::filesystem::exists(named, missing)) return named;
  throw InputError(
      fmt::format("'{}' is no file, and none of the machines {}", named.string(), fmt::join(names, ", ")));
}

}  // namespace

Json describe(const Machine& machine) {
  Json levels = Json::array();
  for (const MemoryLevel& level : machine.levels) {
    levels.push_back({{"name", level.name},
                      {"bytes", level.bytes ? Json(*level.bytes) : Json()},
                      {"shared_by_cores", level.shared_by_cores},
                      {"bandwidth", describe(level.bandwidth, "cores", "bytes_per_second")}});
  }
  const char* const real_kind = machine.is_published ? "published" : "measured";
  Json file{{"schema", schema_version},
            {"kind", machine.is_simulated ? "simulated" : real_kind},
            {"cpu", machine.cpu},
            {"cores_per_node", machine.cores_per_node},
            {"peak", describe(machine.peak_flops, "cores", "flops_per_second")},
            {"memory", levels},
            {"messages",
             {{"within_node", describe(machine.within_node)},
              {"between_nodes", describe_link_between_nodes(machine)}}},
            {"network", describe(machine.network)}};
  if (machine.shared_memory) file["messages"]["shared_memory"] = describe(machine.shared_memory);
  if (!machine.meeting_seconds.values.empty())
    file["meetings"] = describe(machine.meeting_seconds, "threads", "seconds");
  if (machine.numa.domains > 1) file["numa_domains"] = machine.numa.domains;
  if (machine.numa.remote_bandwidth_ratio)
    file["remote_bandwidth_ratio"] = *machine.numa.remote_bandwidth_ratio;
  if (machine.memory_bytes) file["memory_bytes"] = *machine.memory_bytes;
  if (machine.gpus) file["gpu"] = describe(*machine.gpus);
  if (!machine.caveats.empty()) file["caveats"] = machine.caveats;
  if (machine.is_gpu) file["processor"] = "gpu";
  if (!machine.source.empty()) file["source"] = machine.source;
  if (machine.year) file["year"] = *machine.year;
  if (machine.nodes) file["nodes"] = std::llround(*machine.nodes);
  if (machine.line_bytes) file["line_bytes"] = std::llround(*machine.line_bytes);
  return file;
}

Machine read_machine(const std::filesystem::path& named) {
  constexpr Index most_datasheet_bytes = 100'000;
  const std::filesystem::path path = file_of_machine(named);
  const bool is_datasheet = lower_case(path.extension().string()) == ".toml";
  const std::string text = is_datasheet ? read_file(path, most_datasheet_bytes) : "";
  Json file = is_datasheet ? Json() : read_json(path);
  try {
    if (!is_datasheet) return parse_machine(std::move(file));
    Machine machine = parse_datasheet(text, path.stem().string());
    doubt_a_fast_link(machine);
    return machine;
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}' is not a valid {}: {}", path.string(),
                                 is_datasheet ? "datasheet" : "machine file", error.what()));
  }
}

}  // namespace roofbeam::models
