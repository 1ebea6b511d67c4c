#include "common/measure/profiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "common/base/errors.hpp"
#include "common/measure/stream_times.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

int threads_on_offer(int wanted) {
  if (wanted < 1) throw InputError(fmt::format("a profiler needs at least one thread, not {}", wanted));
  return omp_get_active_level() >= omp_get_max_active_levels() ? 1 : std::min(wanted, omp_get_thread_limit());
}

}  // namespace

Profiler::Profiler(int threads, const Counters* counters)
    : threads_(threads_on_offer(threads)), counters_(counters) {
  nodes_.reserve(most_regions + 1);
  tallies_.reserve(nodes_.capacity() * threads_);
  nodes_.emplace_back();  // The root, which takes what is counted outside all regions.
  tallies_.resize(threads_);
}

void Profiler::time_on_gpu() { gpu_times_ = std::make_shared<StreamTimes>(gpu_runtime().make_clock()); }

void Profiler::read_gpu_times() {
  if (gpu_times_)
    gpu_times_->read([this](int node, double seconds) { nodes_[node].gpu_seconds += seconds; }, 0);
}

int Profiler::child_named(std::string_view name, Activity activity) {
  if (has_team_ && omp_get_thread_num() != 0)
    throw std::logic_error("only the first thread may open a region");
  int* link = &nodes_[open_].first_child;
  for (; *link != none; link = &nodes_[*link].next_sibling) {
    if (name == std::string_view(nodes_[*link].name.data(), nodes_[*link].name_length)) return *link;
  }
  if (name.empty() || name.find_first_of(std::string_view("/\n\0", 3)) != std::string_view::npos)
    throw std::invalid_argument(
        fmt::format("a region's name is one line of text without '/', not '{}'", name));
  if (name.size() > longest_name) throw std::length_error("region name too long: " + std::string(name));
  if (nodes_.size() > most_regions) throw std::length_error("too many regions at " + std::string(name));
  *link = static_cast<int>(nodes_.size());
  nodes_.push_back({.name_length = name.size(), .activity = activity, .parent = open_});
  name.copy(nodes_.back().name.data(), name.size());
  tallies_.resize(nodes_.size() * threads_);
  return *link;
}

void Profiler::add_events(int node, int thread, Index sign) {
  if (counters_ == nullptr) return;
  Tally& mine = tally(node, thread);
  EventCounts totals{};
  if (!counters_->read(thread, totals)) mine.events_lost = true;
  for (int event = 0; event < most_events; ++event) mine.events[event] += sign * totals[event];
}

/// Appends the subtree's samples, and returns what its ancestors have not seen: all the work, and the
/// events of the other threads. The first thread's events are read at every level.
RegionSample Profiler::collect(int node, const std::string& path, std::vector<RegionSample>& samples) {
  Node& region = nodes_[node];
  RegionSample sum{.path = path,
                   .activity = region.activity,
                   .calls = region.calls,
                   .seconds = static_cast<double>(region.ticks) * seconds_per_tick_};
  // Rates divide by the time, and a region that queues nothing takes none.
  if (gpu_times_) sum.seconds = std::max(region.gpu_seconds, seconds_per_tick_);
  const auto add = [&sum](const auto& part, bool with_events) {
    sum.work += part.work;
    sum.events_lost |= part.events_lost;
    for (int event = 0; with_events && event < most_events; ++event) sum.events[event] += part.events[event];
  };
  const std::size_t position = samples.size();
  samples.emplace_back();
  for (int child = region.first_child; child != none; child = nodes_[child].next_sibling) {
    if (nodes_[child].calls == 0) continue;
    add(collect(child, (path.empty() ? "" : path + '/') + nodes_[child].name.data(), samples), true);
  }
  for (int thread = 0; thread < threads_; ++thread) {
    add(tally(node, thread), thread != 0);
    // Threads are timed by the real clock.
    if (region.threaded && !is_simulated()) sum.thread_seconds.push_back(tally(node, thread).seconds);
  }
  samples[position] = sum;
  for (int event = 0; event < most_events; ++event)
    samples[position].events[event] += tally(node, 0).events[event];

  for (int thread = 0; thread < threads_; ++thread) tally(node, thread) = {};
  region.calls = 0;
  region.ticks = 0;
  region.gpu_seconds = 0;
  region.charged = {};
  region.threaded = false;
  return sum;
}

std::vector<RegionSample> Profiler::take() {
  if (open_ != 0)
    throw std::logic_error(
        "samples were taken inside an open region, or after one outlived the region around it");
  read_gpu_times();
  std::vector<RegionSample> samples;
  seconds_per_tick_ = clock_.seconds_per_tick();
  collect(0, "", samples);
  samples.erase(samples.begin());
  return samples;
}

Region::Region(Profiler& profiler, std::string_view name, Activity activity)
    : profiler_(profiler), node_(profiler.child_named(name, activity)) {
  if (StreamTimes* const times = profiler_.gpu_times_.get()) {
    if (times->is_crowded())
      times->read([&](int node, double seconds) { profiler.nodes_[node].gpu_seconds += seconds; });
    times->enter(profiler_.nodes_[node_].name.data());
  }
  profiler_.open_ = node_;
  if (profiler_.rehearsal_ != nullptr) profiler_.rehearsal_->enter_region(name);
  profiler_.add_events(node_, 0, -1);
  start_ = profiler_.clock_.ticks();
}

Region::~Region() {
  Profiler::Node& node = profiler_.nodes_[node_];
  if (is_simulated()) {
    const Work& counted = profiler_.tally(node_, 0).work;
    charge_to_simulated_clock(counted + -1 * std::exchange(node.charged, counted));
  }
  // A simulated clock may stand still, and rates divide by the time.
  node.ticks += std::max<Index>(1, profiler_.clock_.ticks() - start_);
  ++node.calls;
  if (profiler_.gpu_times_) profiler_.gpu_times_->leave(node_);
  profiler_.add_events(node_, 0, +1);
  profiler_.open_ = node.parent;
  if (profiler_.rehearsal_ != nullptr) profiler_.rehearsal_->leave_region();
}

void Region::parallel(int threads, CallableRef<Worker&> body) const {
  if (threads < 1 || threads > profiler_.threads_) {
    throw std::invalid_argument(fmt::format("a region was asked for {} threads, and its profiler has {}",
                                            threads, profiler_.threads_));
  }
  if (profiler_.has_team_) throw std::logic_error("a region's threads cannot start further threads");
  profiler_.has_team_ = true;
  if (threads > 1 || profiler_.threads_ == 1) profiler_.nodes_[node_].threaded = true;
  // Work is shared out beforehand, so OpenMP must not give fewer threads.
  const bool was_dynamic = omp_get_dynamic() != 0;
  if (was_dynamic) omp_set_dynamic(0);
  const int given = run_team(threads, profiler_.threads_, [&](const TeamMember& member) {
    Worker worker(member, profiler_, node_);
    if (member.team_size() == threads) body(worker);
  });
  profiler_.has_team_ = false;
  if (was_dynamic) omp_set_dynamic(1);
  if (given == threads) return;
  throw std::logic_error(
      fmt::format("OpenMP gave {} of {} threads; inside a parallel section, use a profiler of one thread",
                  given, threads));
}

Worker::Worker(const TeamMember& member, Profiler& profiler, int node)
    : TeamMember(member), profiler_(profiler), node_(node) {
  if (index() != 0) profiler_.add_events(node_, index(), -1);
  start_ = omp_get_wtime();
}

Worker::~Worker() {
  profiler_.tally(node_, index()).seconds += omp_get_wtime() - start_;
  if (index() != 0) profiler_.add_events(node_, index(), +1);
}

}  // namespace roofbeam
