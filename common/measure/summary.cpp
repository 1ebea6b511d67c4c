#include "common/measure/summary.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>
#include <sstream>

#include "common/measure/statistics.hpp"

namespace roofbeam {
namespace {

/// One region's sample in each repeat; an empty sample where it was not entered.
using Series = std::vector<const RegionSample*>;

/// Puts a region after the last of its parent's descendants.
void insert_in_tree_order(std::vector<RegionSummary>& regions, const std::string& path, Activity activity) {
  if (std::ranges::find(regions, path, &RegionSummary::path) != regions.end()) return;
  const std::string family = path.substr(0, path.rfind('/') + 1);
  const auto relative = std::ranges::find_if(regions | std::views::reverse, [&](const RegionSummary& region) {
    return (region.path + '/').starts_with(family);
  });
  regions.insert(relative.base(), {.path = path, .activity = activity});
}

/// The union of all ranks' regions. One round serves ranks that run the same code.
std::vector<RegionSummary> regions_of_all_ranks(const Communicator& world,
                                                const std::vector<RegionSummary>& mine) {
  std::vector<RegionSummary> all;
  while (true) {
    std::string unlisted;
    for (const RegionSummary& region : mine) {
      if (std::ranges::find(all, region.path, &RegionSummary::path) != all.end()) continue;
      unlisted += static_cast<char>('0' + static_cast<int>(region.activity)) + region.path + '\n';
    }
    const int teller = world.first_rank_where(!unlisted.empty());
    if (teller == world.size()) return all;
    std::istringstream lines(world.broadcast(unlisted, teller));
    for (std::string line; std::getline(lines, line);) {
      insert_in_tree_order(all, line.substr(1), static_cast<Activity>(line[0] - '0'));
    }
  }
}

double seconds_not_waiting(const std::vector<RegionSample>& repeat) {
  double seconds = 0;
  for (const RegionSample& region : repeat) {
    if (region.path.find('/') == std::string::npos) seconds += region.seconds;
    if (region.activity == Activity::wait) seconds -= region.seconds;
  }
  return seconds;
}

/// For each repeat, the rank that was busy longest.
std::vector<Index> busiest_ranks(const Communicator& world, const Repeats& repeats) {
  std::vector<double> busy(repeats.size());
  std::ranges::transform(repeats, busy.begin(), seconds_not_waiting);
  std::vector<double> longest = busy;
  world.all_reduce(longest, Reduction::max);
  std::vector<Index> ranks(repeats.size());
  for (std::size_t i = 0; i < ranks.size(); ++i)
    ranks[i] = busy[i] == longest[i] ? world.rank() : world.size();
  world.all_reduce(ranks, Reduction::min);
  return ranks;
}

std::optional<Spread> spread_of(const Communicator& world, const std::vector<double>& mine) {
  constexpr double nothing = std::numeric_limits<double>::lowest();
  std::array sums{std::accumulate(mine.begin(), mine.end(), 0.0), static_cast<double>(mine.size())};
  std::array extremes{nothing, nothing};
  if (!mine.empty()) extremes = {-std::ranges::min(mine), std::ranges::max(mine)};
  world.all_reduce(sums, Reduction::sum);
  world.all_reduce(extremes, Reduction::max);
  if (sums[1] == 0) return std::nullopt;
  return Spread{-extremes[0], sums[0] / sums[1], extremes[1]};
}

std::vector<double> median_of_each_thread(const Series& series) {
  std::vector<std::vector<double>> seconds;
  for (const RegionSample* sample : series) {
    seconds.resize(std::max(seconds.size(), sample->thread_seconds.size()));
    for (std::size_t t = 0; t < sample->thread_seconds.size(); ++t)
      seconds[t].push_back(sample->thread_seconds[t]);
  }
  std::vector<double> medians(seconds.size());
  std::ranges::transform(seconds, medians.begin(), median);
  return medians;
}

void summarise_times(const Communicator& world, const Series& series, const std::vector<Index>& busiest,
                     RegionSummary& region) {
  for (std::size_t i = 0; i < series.size(); ++i) {
    region.slowest.push_back(series[i]->seconds);
    region.samples.push_back(busiest[i] == world.rank() ? series[i]->seconds : 0);
  }
  std::vector<double> my_median;
  if (std::ranges::any_of(series, &RegionSample::calls)) my_median.push_back(median(region.slowest));
  region.ranks = world.reduced<Index>(std::ssize(my_median), Reduction::sum);
  region.over_ranks = spread_of(world, my_median).value_or(Spread{});
  region.over_threads = spread_of(world, median_of_each_thread(series));
  world.all_reduce(region.slowest, Reduction::max);
  world.all_reduce(region.samples, Reduction::sum);
}

void summarise_counts(const Communicator& world, const Series& series, RegionSummary& region) {
  // Every repeat does the same work, but events vary.
  const Work& work = series.back()->work;
  const Index lost = std::ranges::count_if(series, &RegionSample::events_lost);
  std::array sums{work.flops, work.bytes, work.messages, work.message_bytes, lost};
  world.all_reduce(sums, Reduction::sum);
  region.work = {sums[0], sums[1], sums[2], sums[3]};
  const Index most_flops = world.reduced(work.flops, Reduction::max);
  if (most_flops > 0)
    region.flop_imbalance = static_cast<double>(most_flops) * world.size() / static_cast<double>(sums[0]) - 1;
  region.calls = world.reduced(series.back()->calls, Reduction::max);

  EventCounts events{};
  for (const RegionSample* sample : series) {
    std::ranges::transform(events, sample->events, events.begin(), std::plus{});
  }
  world.all_reduce(events, Reduction::sum);
  for (Index& total : events) total = (total + std::ssize(series) / 2) / std::ssize(series);
  if (sums[4] == 0) region.events = events;
}

}  // namespace

std::vector<RegionSummary> summarise(const Communicator& world, const Repeats& repeats) {
  const RegionSample not_entered;
  const Series never_entered(repeats.size(), &not_entered);
  std::map<std::string, Series> series;
  std::vector<RegionSummary> mine;
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    for (const RegionSample& sample : repeats[i]) {
      const auto [entry, is_new] = series.try_emplace(sample.path, never_entered);
      entry->second[i] = &sample;
      if (is_new) insert_in_tree_order(mine, sample.path, sample.activity);
    }
  }
  const std::vector<Index> busiest = busiest_ranks(world, repeats);
  std::vector<RegionSummary> regions = regions_of_all_ranks(world, mine);
  for (RegionSummary& region : regions) {
    const Series& samples = series.try_emplace(region.path, never_entered).first->second;
    summarise_times(world, samples, busiest, region);
    summarise_counts(world, samples, region);
  }
  return regions;
}

}  // namespace roofbeam
