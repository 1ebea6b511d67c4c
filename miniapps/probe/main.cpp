#include <fmt/format.h>
#include <omp.h>

#include <nlohmann/json.hpp>

#include "common/app/program.hpp"
#include "common/app/publish.hpp"
#include "common/base/text.hpp"
#include "common/io/files.hpp"
#include "common/record/environment.hpp"
#include "common/system/simulation.hpp"
#include "miniapps/probe/gpu.hpp"
#include "miniapps/probe/messages.hpp"
#include "miniapps/probe/node.hpp"

namespace roofbeam::probe {
namespace {

std::string format_curve(std::string_view name, const models::Curve& curve, std::string_view unit) {
  std::string line = fmt::format("{:<16}", name);
  for (const double value : curve.values) line += fmt::format("{:>14}", with_prefix(value, unit));
  return line + '\n';
}

std::string format_link(std::string_view name, const std::optional<models::Link>& link) {
  if (!link) return fmt::format("Messages {}: not measured\n", name);
  return fmt::format("Messages {}: latency {}, and {} from each rank in messages of {}\n", name,
                     with_prefix(link->latency, "s"), with_prefix(link->bandwidth.values.back(), "B/s"),
                     with_prefix(link->bandwidth.arguments.back(), "B"));
}

std::string format_sharing(const models::Machine& machine) {
  std::string text;
  if (machine.numa.domains > 1) {
    const std::optional<double> ratio = machine.numa.remote_bandwidth_ratio;
    text += fmt::format("NUMA domains: {}; the bandwidth of remote memory {}\n", machine.numa.domains,
                        ratio ? fmt::format("is {:.0f}% of the local", 100 * *ratio)
                              : "was not measured, which needs bound ranks and room in /dev/shm");
  }
  if (const models::Curve& meetings = machine.meeting_seconds; !meetings.values.empty())
    text += fmt::format("A barrier of {} cores: {}\n", meetings.arguments.back(),
                        with_prefix(meetings.values.back(), "s"));
  return machine.shared_memory ? text + format_link("through shared memory", machine.shared_memory) : text;
}

std::string format_gpus(const std::optional<models::Gpus>& gpus) {
  if (!gpus) return {};
  return fmt::format(
      "GPUs: {} of {}, each with {}, and {} at {}\nA launch takes {}; the link to the host has {} and a "
      "latency of {}\n",
      gpus->count, printable(gpus->model), with_prefix(gpus->peak_flops, "flop/s"),
      format_bytes(gpus->traits.memory_bytes), with_prefix(gpus->memory_bandwidth, "B/s"),
      with_prefix(gpus->launch_seconds, "s"), with_prefix(gpus->link_bandwidth, "B/s"),
      with_prefix(gpus->link_latency, "s"));
}

std::string format_machine(const models::Machine& machine) {
  std::string text = fmt::format("{}{}\n", printable(machine.cpu), is_simulated() ? "" : ", measured");
  if (!is_simulated()) {
    text += format_curve("cores", {.values = machine.peak_flops.arguments}, "") +
            format_curve("peak", machine.peak_flops, "flop/s");
    for (const auto& level : machine.levels) text += format_curve(level.name, level.bandwidth, "B/s");
  }
  if (machine.memory_bytes)
    text += fmt::format("Memory of a node: {}\n", format_bytes(*machine.memory_bytes));
  return text + format_sharing(machine) + format_link("within a node", machine.within_node) +
         format_link("between nodes", machine.between_nodes) + format_gpus(machine.gpus);
}

std::string format_disturbance(const Json& disturbance) {
  if (!disturbance.contains("reason")) return {};
  return fmt::format("The probe was disturbed: {}. Probe again when the machine is quiet.\n",
                     disturbance.at("reason").get<std::string>());
}

/// Its cores have the rates that they are given.
models::Machine simulated_node(int cores) {
  const auto for_each_core = [&](double rate) {
    return cores == 1
               ? models::Curve{{1}, {rate}}
               : models::Curve{{1, real(cores)}, {rate, std::min(SimulatedMachine::unlimited, cores * rate)}};
  };
  const SimulatedMachine& given = simulated_machine();
  return {.cpu = given.name(),
          .cores_per_node = cores,
          .peak_flops = for_each_core(given.core_flops),
          .levels = {{"memory", std::nullopt, cores, for_each_core(given.core_bandwidth)}}};
}

models::Network parse_shape(const std::string& text) try {
  return models::parse_network(Json::parse(text));
} catch (const Json::exception& error) {
  throw InputError(error.what());
}

void check_launch(const Communicator& world, std::optional<Index> ranks, const std::string& output,
                  const std::string& config) {
  if (ranks && *ranks != world.size()) {
    throw InputError(
        fmt::format("--ranks is {}, but MPI has {}: the launcher may not be that of the MPI built with",
                    *ranks, world.size()));
  }
  constexpr Index file_bytes = 20'000;
  world.on_root([&] {
    refuse_to_overwrite("output", output, "config", config);
    require_writable(output, file_bytes);
  });
}

/// The first node is measured, and its connection to the second.
void run(const Communicator& world, const std::string& output, const models::Network& network,
         Device device) {
  omp_set_num_threads(1);
  const Topology& topology = Topology::of_this_node();
  const Placement placement = place_threads(world);
  const ThreadCount threads(placement.threads);
  if (placement.shares_cores) throw InputError("ranks share a core; start at most one rank for each core");
  const InstructionSet set = supported_instruction_sets().back();

  // First, so that a missing GPU is found before minutes are spent on the rest.
  std::optional<models::Gpus> gpus;
  if (device == Device::cuda) {
    const Communicator alone = world.split(world.rank());
    world.on_root([&] { gpus = probe_gpu(alone); });
  }

  Communicator node = world.split_by_node();
  node.choose_exchange(ExchangeKind::shared);
  const Index leader = node.reduced<Index>(world.rank(), Reduction::min);
  const bool on_first = leader == 0;
  const bool on_second = leader == world.first_rank_where(!on_first);
  const Index first_size = world.reduced<Index>(on_first ? 1 : 0, Reduction::sum);
  const Index pairs = std::min(first_size, world.reduced<Index>(on_second ? 1 : 0, Reduction::sum));
  // Launchers may deal ranks to the nodes in turn, and the link's halves must each lie on one node.
  Communicator by_node = world.split(0, leader);

  models::Machine machine;
  Json disturbance;
  if (on_first)
    machine =
        is_simulated() ? simulated_node(node.size()) : probe_node(node, topology, kernels(set), disturbance);
  world.barrier_asleep();
  machine.network = network;
  machine.gpus = gpus;
  const bool is_paired_on_first = on_first && node.rank() < first_size / 2 * 2;
  if (first_size > 1) machine.within_node = probe_link(by_node, is_paired_on_first, disturbance);
  if (pairs > 0) {
    models::Link link = probe_link(by_node, (on_first || on_second) && node.rank() < pairs, disturbance);
    // The models take these for a rank's share while all cores send, though the second node may have fewer.
    for (double& rate : link.bandwidth.values) rate *= real(pairs) / real(first_size);
    machine.between_nodes = link;
  }
  by_node.choose_exchange(ExchangeKind::shared);
  if (first_size > 1 && by_node.exchange() == ExchangeKind::shared)
    machine.shared_memory = probe_link(by_node, is_paired_on_first, disturbance);

  Json environment = describe_environment(world, placement, set);
  if (!disturbance.is_null()) environment["disturbance"] = disturbance;
  world.on_root([&] {
    Json file = models::describe(machine);
    file["kind"] = kind_of_run();
    file["environment"] = environment;
    publish(output, file, format_machine(machine) + format_disturbance(disturbance));
  });
}

}  // namespace
}  // namespace roofbeam::probe

int main(int argc, char** argv) {
  using namespace roofbeam;
  std::string output = "machine.json";
  models::Network network;
  std::optional<Index> ranks;
  Device device = Device::cpu;
  const Program program{.usage = {"roofbeam-probe",
                                  "Measures a machine. Start one rank on each core of one or two nodes.",
                                  {file_option("output", "The machine file to write [machine.json]", output),
                                   {"ranks", "P", "Refuse to run on any other number of ranks",
                                    integer_into(ranks, 1, INT32_MAX)},
                                   {"device", "cpu|cuda", "With cuda, also measure a GPU [cpu]",
                                    choice_into(device, device_names)},
                                   {"network", "JSON", "Its shape, as in a machine file [unknown]",
                                    [&](const std::string& text) { network = probe::parse_shape(text); }}}},
                        .run = [&](const CommandLine& line, const Communicator& world) {
                          probe::check_launch(world, ranks, output, line.config);
                          probe::run(world, output, network, device);
                        }};
  return run_program(program, argc, argv);
}
