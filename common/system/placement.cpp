#include "common/system/placement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>
#include <sstream>

#include "common/base/text.hpp"
#include "common/system/gpu_placement.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

/// For each rank of the node, the sets that it gives.
std::vector<std::vector<CoreSet>> gather_sets(const Communicator& node, const std::vector<CoreSet>& mine) {
  std::string text;
  for (const CoreSet& set : mine) text += fmt::format("{}\n", fmt::join(set, " "));
  std::vector<std::vector<CoreSet>> all;
  for (const std::string& theirs : node.all_gather(text)) {
    auto& sets = all.emplace_back();
    std::istringstream lines(theirs);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream cores(line);
      sets.emplace_back(std::istream_iterator<int>(cores), std::istream_iterator<int>());
    }
  }
  return all;
}

/// The cores of each OpenMP thread.
std::vector<CoreSet> cores_of_threads(int count) {
  const Topology& topology = Topology::of_this_node();
  const ThreadCount team(count);
  std::vector<CoreSet> threads;
#pragma omp parallel
  {
#pragma omp single
    threads.resize(omp_get_num_threads());
    threads[omp_get_thread_num()] = topology.cores_of_this_thread();
  }
  return threads;
}

/// This rank's cores, divided by the ranks that may use them.
Index fair_thread_count(const Communicator& node, const std::vector<CoreSet>& threads) {
  std::set<int> cores;
  for (const CoreSet& thread : threads) cores.insert(thread.begin(), thread.end());
  const auto rivals =
      std::ranges::count_if(gather_sets(node, {{cores.begin(), cores.end()}}), [&](const auto& rank) {
        return std::ranges::any_of(rank.front(), [&](int core) { return cores.contains(core); });
      });
  return std::max<Index>(1, std::ssize(cores) / std::max<Index>(1, rivals));
}

}  // namespace

bool must_share_cores(std::vector<CoreSet> threads) {
  // Bindings nest (core, cache, socket, node), so serving the choosiest first finds a way if there is one.
  std::ranges::sort(threads, {}, &CoreSet::size);
  std::set<int> taken;
  return !std::ranges::all_of(threads, [&](const CoreSet& cores) {
    return std::ranges::any_of(cores, [&](int core) { return taken.insert(core).second; });
  });
}

Placement place_threads(const Communicator& world, std::optional<int> wanted) {
  const Communicator node = world.split_by_node();
  Placement placement{.nodes = to_int(world.reduced<Index>(node.is_root() ? 1 : 0, Reduction::sum)),
                      .ranks_per_node = to_int(world.reduced<Index>(node.size(), Reduction::max))};
  if (is_simulated()) return placement;
  const std::vector<CoreSet> offered = cores_of_threads(wanted.value_or(omp_get_max_threads()));
  const Index fair = fair_thread_count(node, offered);
  const bool chosen_by_user = wanted || std::getenv("OMP_NUM_THREADS") != nullptr;
  const Index mine = chosen_by_user ? std::ssize(offered) : std::min(fair, std::ssize(offered));

  placement.threads = to_int(world.reduced(mine, Reduction::min));
  placement.binding = gather_sets(node, cores_of_threads(placement.threads));
  std::vector<CoreSet> threads;
  for (const auto& rank : placement.binding) threads.insert(threads.end(), rank.begin(), rank.end());
  placement.shares_cores = world.first_rank_where(must_share_cores(threads)) < world.size();
  return placement;
}

Target agreed_target(const Communicator& world, int threads, InstructionSet instruction_set, Device device) {
  Target target(threads);
  const auto has = [](InstructionSet set) {
    return std::ranges::count(supported_instruction_sets(), set) > 0;
  };
  world.agree([&] {
    if (!has(instruction_set))
      throw InputError("--instruction-set: this CPU has no " +
                       name_of(instruction_set, instruction_set_names));
  });
  std::array least{static_cast<Index>(instruction_set),
                   target.first_cache_bytes,
                   target.core_cache_bytes,
                   target.last_cache_bytes,
                   -target.last_cache_cores,
                   -Index{world.split_by_node().size()}};
  world.all_reduce(least, Reduction::min);
  target.instruction_set = static_cast<InstructionSet>(least[0]);
  // Unlike AVX, a longer SVE does not run the shorter one's code.
  if (world.first_rank_where(!has(target.instruction_set)) < world.size())
    target.instruction_set = InstructionSet::baseline;
  target.first_cache_bytes = least[1];
  target.core_cache_bytes = least[2];
  target.last_cache_bytes = least[3];
  target.last_cache_cores = -least[4];
  target.ranks_per_node = -least[5];
  target.exchange = world.exchange();
  target.device = device;
  if (target.is_gpu()) target.gpu = agreed_gpu_traits(world);
  return target;
}

ThreadCount::ThreadCount(int threads)
    : threads_before_(omp_get_max_threads()), dynamic_before_(omp_get_dynamic()) {
  omp_set_num_threads(threads);
  omp_set_dynamic(0);
}

ThreadCount::~ThreadCount() {
  omp_set_num_threads(threads_before_);
  omp_set_dynamic(dynamic_before_);
}

}  // namespace roofbeam
