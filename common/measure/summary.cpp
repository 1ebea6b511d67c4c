#include "common/measure/summary.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>
#include <sstream>

#include "common/base/errors.hpp"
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

/// For each repeat, the rank that was busy longest. Where computing takes no time, that is the first.
std::vector<Index> busiest_ranks(const Communicator& world, const Repeats& repeats) {
  constexpr double rounding_seconds = 1e-11;
  std::vector<double> busy(repeats.size());
  std::ranges::transform(repeats, busy.begin(), seconds_not_waiting);
  std::vector<double> longest = busy;
  world.all_reduce(longest, Reduction::max);
  std::vector<Index> ranks(repeats.size());
  for (std::size_t i = 0; i < ranks.size(); ++i)
    ranks[i] = busy[i] >= longest[i] - rounding_seconds ? world.rank() : world.size();
  world.all_reduce(ranks, Reduction::min);
  return ranks;
}

/// Many values are reduced in place, in one message for each type and operation.
template <class Number>
class Batch {
 public:
  explicit Batch(Reduction reduction) : reduction_(reduction) {}

  void add(Number& value) { places_.push_back(&value); }
  void add(std::span<Number> values) {
    for (Number& value : values) add(value);
  }
  void reduce(const Communicator& world) const {
    std::vector<Number> values(places_.size());
    std::ranges::transform(places_, values.begin(), [](const Number* place) { return *place; });
    world.all_reduce(values, reduction_);
    for (std::size_t i = 0; i < values.size(); ++i) *places_[i] = values[i];
  }

 private:
  Reduction reduction_;
  std::vector<Number*> places_;
};

struct Batches {
  Batch<double> sums{Reduction::sum};
  Batch<double> maxima{Reduction::max};
  Batch<Index> total_counts{Reduction::sum};
  Batch<Index> highest_counts{Reduction::max};
};

class SpreadOverRanks {
 public:
  void start(const std::vector<double>& mine, Batches& batches) {
    sums_ = {std::accumulate(mine.begin(), mine.end(), 0.0), real(std::ssize(mine))};
    extremes_.fill(std::numeric_limits<double>::lowest());
    if (!mine.empty()) extremes_ = {-std::ranges::min(mine), std::ranges::max(mine)};
    batches.sums.add(sums_);
    batches.maxima.add(extremes_);
  }
  Index count() const { return static_cast<Index>(sums_[1]); }
  std::optional<Spread> spread() const {
    if (count() == 0) return std::nullopt;
    return Spread{-extremes_[0], sums_[0] / sums_[1], extremes_[1]};
  }

 private:
  std::array<double, 2> sums_{};
  std::array<double, 2> extremes_{};
};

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

/// What a region's summary is made from, once the batches have been reduced.
class PendingSummary {
 public:
  void start(const Series& series, const std::vector<bool>& is_busiest, RegionSummary& region,
             Batches& batches) {
    for (std::size_t i = 0; i < series.size(); ++i) {
      region.slowest.push_back(series[i]->seconds);
      region.samples.push_back(is_busiest[i] ? series[i]->seconds : 0);
      std::ranges::transform(events_, series[i]->events, events_.begin(), std::plus{});
    }
    const bool is_entered = std::ranges::any_of(series, &RegionSample::calls);
    over_ranks_.start(is_entered ? std::vector{median(region.slowest)} : std::vector<double>(), batches);
    over_threads_.start(median_of_each_thread(series), batches);
    batches.maxima.add(region.slowest);
    batches.sums.add(region.samples);

    // Every repeat does the same work, but events vary.
    Work& work = region.work = series.back()->work;
    region.calls = series.back()->calls;
    most_flops_ = work.flops;
    lost_reads_ = std::ranges::count_if(series, &RegionSample::events_lost);
    for (Index* count :
         {&work.flops, &work.bytes, &work.messages, &work.message_bytes, &work.shared_bytes, &lost_reads_})
      batches.total_counts.add(*count);
    batches.total_counts.add(events_);
    batches.highest_counts.add(most_flops_);
    batches.highest_counts.add(region.calls);
  }

  void finish(int ranks, RegionSummary& region) {
    region.ranks = over_ranks_.count();
    region.over_ranks = over_ranks_.spread().value_or(Spread{});
    region.over_threads = over_threads_.spread();
    if (most_flops_ > 0) region.flop_imbalance = real(most_flops_) * ranks / real(region.work.flops) - 1;
    const Index repeats = std::ssize(region.samples);
    for (Index& total : events_) total = (total + repeats / 2) / repeats;
    if (lost_reads_ == 0) region.events = events_;
  }

 private:
  SpreadOverRanks over_ranks_;
  SpreadOverRanks over_threads_;
  EventCounts events_{};
  Index most_flops_ = 0;
  Index lost_reads_ = 0;
};

}  // namespace

std::vector<RegionSummary> summarise(const Communicator& world, const Repeats& repeats) {
  std::array<Index, 2> counts{std::ssize(repeats), -std::ssize(repeats)};
  world.all_reduce(counts, Reduction::max);
  if (counts[0] != -counts[1]) throw InputError("the ranks gave different numbers of repeats to summarise");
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
  std::vector<bool> is_busiest;
  for (const Index rank : busiest_ranks(world, repeats)) is_busiest.push_back(rank == world.rank());
  std::vector<RegionSummary> regions = regions_of_all_ranks(world, mine);
  std::vector<PendingSummary> pending(regions.size());
  Batches batches;
  for (std::size_t i = 0; i < regions.size(); ++i)
    pending[i].start(series.try_emplace(regions[i].path, never_entered).first->second, is_busiest, regions[i],
                     batches);
  batches.sums.reduce(world);
  batches.maxima.reduce(world);
  batches.total_counts.reduce(world);
  batches.highest_counts.reduce(world);
  for (std::size_t i = 0; i < regions.size(); ++i) pending[i].finish(world.size(), regions[i]);
  return regions;
}

}  // namespace roofbeam
