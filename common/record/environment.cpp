#include "common/record/environment.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <ctime>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"
#include "common/record/build_info.hpp"
#include "common/record/user_build.hpp"
#include "common/system/gpu_placement.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

std::string mpi_library() {
  std::vector<char> text(MPI_MAX_LIBRARY_VERSION_STRING + 1);
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  std::string version = text.data();
  std::ranges::replace(version, '\t', ' ');
  return std::string(trim(version.substr(0, version.find('\n'))));
}

/// Whether some node's CPU differs from the first's. Collective.
bool cpus_differ(const Communicator& world, const std::string& cpu) {
  return world.first_rank_where(world.broadcast(cpu) != cpu) < world.size();
}

/// "0-3,8" for each thread of each rank.
Json describe_binding(const Placement& placement) {
  Json ranks = Json::array();
  for (const auto& threads : placement.binding) {
    Json& rank = ranks.emplace_back();
    for (const CoreSet& cores : threads) {
      std::vector<std::string> runs;
      for (std::size_t first = 0, last = 0; first < cores.size(); first = ++last) {
        while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) ++last;
        runs.push_back(first == last ? fmt::to_string(cores[first])
                                     : fmt::format("{}-{}", cores[first], cores[last]));
      }
      rank.push_back(fmt::to_string(fmt::join(runs, ",")));
    }
  }
  return ranks;
}

/// Only these: records are passed around, and the rest of the environment may hold secrets.
Json openmp_variables() {
  Json variables = Json::object();
  for (const char* name : {"OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND", "OMP_WAIT_POLICY"}) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  }
  return variables;
}

Json describe_gpu(const Communicator& world) {
  const GpuRuntime& runtime = gpu_runtime();
  return {{"device", runtime.is_emulated() ? "cuda-emulated" : "cuda"},
          {"gpu",
           {{"model", runtime.model()},
            {"memory_bytes", runtime.traits().memory_bytes},
            {"shared_by_ranks", world.reduced<Index>(split_by_gpu(world).size(), Reduction::max)},
            {"mpi_takes_its_memory", runtime.memory().is_open_to_mpi()}}}};
}

}  // namespace

Json describe_build() {
  const BuildInfo build = build_info();
  Json described{{"version", build.version},
                 {"commit", build.commit},
                 {"compiler", build.compiler},
                 {"flags", build.flags},
                 {"program", program_name()}};
  if (!is_shipped()) described.update(describe_user_build());
  return described;
}

Json describe_environment(const Communicator& world, const Placement& placement,
                          InstructionSet instruction_set, Device device) {
  const Topology& topology = Topology::of_this_node();
  Json caches = Json::array();
  for (const Cache& cache : topology.caches()) {
    caches.push_back({{"level", cache.level},
                      {"bytes", cache.bytes},
                      {"line_bytes", cache.line_bytes},
                      {"shared_by_cores", cache.shared_by_cores}});
  }
  Json environment = describe_build();
  environment.update(Json{{"date", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                          {"cpu", topology.cpu_model()},
                          {"mixed_cpus", cpus_differ(world, topology.cpu_model())},
                          {"cores_per_node", topology.cores()},
                          {"numa_domains", topology.domains()},
                          {"caches", caches},
                          {"instruction_set", name_of(instruction_set, instruction_set_names)},
                          {"mpi", mpi_library()},
                          {"nodes", placement.nodes},
                          {"ranks_per_node", placement.ranks_per_node},
                          {"binding", describe_binding(placement)},
                          {"shares_cores", placement.shares_cores},
                          {"variables", openmp_variables()}});
  environment["device"] = name_of(device, device_names);
  if (device == Device::cuda) environment.update(describe_gpu(world));
  if (is_simulated()) {
    environment.update(Json{{"cpu", simulated_machine().name()},
                            {"cores_per_node", placement.ranks_per_node},
                            {"numa_domains", 1},
                            {"caches", Json::array()}});
  }
  return environment;
}

std::string kind_of_run() { return is_simulated() ? "simulated" : "measured"; }

}  // namespace roofbeam
