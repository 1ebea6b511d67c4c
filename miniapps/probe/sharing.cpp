#include "miniapps/probe/sharing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <set>
#include <sstream>
#include <thread>

#include "common/parallel/node_memory.hpp"
#include "common/parallel/signal.hpp"
#include "miniapps/probe/survey.hpp"
#include "miniapps/probe/timing.hpp"

namespace roofbeam::probe {
namespace {

/// Cores fetch lines in pairs.
constexpr Index words_between_counters = 16;

/// As a team's barrier does it: all count themselves in, and the last lets the others go.
double barriers_per_second(const Communicator& team, Index& arrived, Index& released) {
  const std::atomic_ref arrivals(arrived);
  const std::atomic_ref releases(released);
  if (team.is_root()) arrivals = releases = 0;
  team.barrier();
  Index passed = 0;
  const double of_all = best_rate(team, [&](Index rounds) {
    constexpr int spins_before_yield = 1 << 10;
    for (const Index last = passed + rounds; passed < last;) {
      ++passed;
      if (++arrivals == passed * team.size()) releases = passed;
      for (int spins = 1; releases < passed; ++spins) {
        relax_core();
        if (spins % spins_before_yield == 0) std::this_thread::yield();
      }
    }
    return rounds;
  });
  return of_all / team.size();
}

/// With the ranks in the order of their domains, the one halfway round.
int rank_in_another_domain(const std::vector<std::pair<int, int>>& domains_and_ranks, int me) {
  std::vector order = domains_and_ranks;
  std::ranges::sort(order);
  const Index place = std::ranges::find(order, me, &std::pair<int, int>::second) - order.begin();
  return order[(place + std::ssize(order) / 2) % std::ssize(order)].second;
}

}  // namespace

models::Curve probe_meetings(const Communicator& node, const std::vector<double>& teams, Json& disturbance) {
  const NodeMemory counters(node, 2 * words_between_counters * Index{sizeof(Index)});
  if (counters.sharers().size() == 1) return {};
  models::Curve curve;
  std::ranges::copy_if(teams, std::back_inserter(curve.arguments), [](double size) { return size > 1; });
  curve.values.resize(curve.arguments.size());
  Index* words = counters.of<Index>(0);
  Survey survey(node);
  for (std::size_t i = 0; i < curve.values.size(); ++i) {
    survey.add({"a barrier", node.rank() < curve.arguments[i],
                [&](const Communicator& team) {
                  return barriers_per_second(team, words[0], words[words_between_counters]);
                },
                &curve.values[i]});
  }
  disturbance = more_disturbed(disturbance, survey.finish());
  for (double& value : curve.values) value = 1 / value;
  return curve;
}

models::Numa probe_numa(const Communicator& node, const std::vector<int>& domains, const Kernels& kernels,
                        Index bytes, Json& disturbance) {
  std::set<int> all;
  std::vector<std::pair<int, int>> homes;
  for (const std::string& text : node.all_gather(fmt::to_string(fmt::join(domains, " ")))) {
    std::istringstream numbers(text);
    const std::vector<int> theirs(std::istream_iterator<int>(numbers), {});
    all.insert(theirs.begin(), theirs.end());
    if (theirs.size() == 1) homes.emplace_back(theirs.front(), to_int(homes.size()));
  }
  models::Numa numa{.domains = std::max<Index>(1, std::ssize(all))};
  if (numa.domains == 1 || std::ssize(homes) < node.size()) return numa;

  const Index length = round_up(bytes / double_bytes + 1, grain);
  const NodeMemory values(node, length * double_bytes);
  if (values.sharers().size() == 1) return numa;
  // A window has small pages, so the rank's own domain is measured in it too.
  const auto in_part_of = [&](int owner) {
    return [&, owner](const Communicator& team) {
      const std::span part(values.of(owner), static_cast<std::size_t>(length));
      return best_rate(team, [&](Index rounds) { return kernels.update(part, rounds).bytes; });
    };
  };
  double local = 0;
  double remote = 0;
  Survey survey(node);
  survey.add({"the bandwidth of memory", true, in_part_of(node.rank()), &local});
  survey.add({"the bandwidth of remote memory", true, in_part_of(rank_in_another_domain(homes, node.rank())),
              &remote});
  disturbance = more_disturbed(disturbance, survey.finish());
  numa.remote_bandwidth_ratio = std::min(1.0, remote / local);
  return numa;
}

}  // namespace roofbeam::probe
