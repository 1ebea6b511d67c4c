#pragma once

// Nested regions that time and count one rank's work. On the CPU, opening and closing one neither allocates
// nor communicates. Only the thread that calls MPI opens regions; other threads work inside
// `Region::parallel`. A slip in the use of regions may be one rank's alone, so it throws std::logic_error.

#include <omp.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/work.hpp"
#include "common/measure/clock.hpp"
#include "common/measure/counters.hpp"
#include "common/measure/progress_listener.hpp"
#include "common/parallel/thread_team.hpp"
#include "common/system/array.hpp"
#include "common/system/rehearsal.hpp"

namespace roofbeam {

/// What a region's time is spent on. A group only holds other regions; `post` starts messages, and `transfer`
/// copies between the host and a GPU.
enum class Activity : std::uint8_t { group, compute, pack, post, wait, transfer };
inline constexpr std::array<std::string_view, 6> activity_names{"group", "compute", "pack",
                                                                "post",  "wait",    "transfer"};

/// One region on one rank. Work and events include those of the regions inside it.
struct RegionSample {
  std::string path;
  Activity activity = Activity::group;
  Index calls = 0;
  double seconds = 0;
  std::vector<double> thread_seconds;  ///< Empty unless threads worked apart in this very region.
  Work work;
  EventCounts events{};
  bool events_lost = false;
};

class StreamTimes;

class Profiler {
 public:
  static constexpr int most_regions = 1024;
  static constexpr std::size_t longest_name = 31;

  /// Takes fewer threads if OpenMP can give no more. `counters`, if given, must outlive the profiler.
  /// Throws InputError.
  explicit Profiler(int threads, const Counters* counters = nullptr);

  int threads() const { return threads_; }

  /// From now on, regions last as long as on the stream of the current GPU, which is where their work ends.
  void time_on_gpu();
  /// Waits for the GPU, and takes in the times of the regions that have ended. `take` does so too.
  void read_gpu_times();

  /// Adds to the innermost open region.
  void count(const Work& work) { tally(open_, 0).work += work; }

  /// The regions entered since the last call, each after its parent. No region may be open.
  std::vector<RegionSample> take();

  /// The listener, which may be null, must outlive its use.
  void report_progress_to(ProgressListener* listener) { listener_ = listener; }
  /// `describe()` says in a line how far the solve is. It is called seldom and perhaps on one rank alone, so
  /// it must not communicate.
  template <class Describe>
  void report_progress(const Describe& describe) const {
    if (listener_ != nullptr && listener_->is_due()) listener_->show(describe());
  }

 private:
  friend class Region;
  friend class Worker;
  static constexpr int none = -1;

  struct Node {
    std::array<char, longest_name + 1> name{};
    std::size_t name_length = 0;
    Activity activity = Activity::group;
    int parent = none;
    int first_child = none;
    int next_sibling = none;
    Index calls = 0;
    Index ticks = 0;
    double gpu_seconds = 0;
    bool threaded = false;
    Work charged;  ///< To a simulated clock.
  };

  /// What one thread adds to one region. No two share a cache line.
  struct alignas(64) Tally {
    double seconds = 0;
    Work work;
    bool events_lost = false;
    EventCounts events{};
  };

  Tally& tally(int node, int thread) { return tallies_[static_cast<std::size_t>(node) * threads_ + thread]; }
  int child_named(std::string_view name, Activity activity);
  /// Adds the thread's running totals with this sign: minus on entry, plus on exit.
  void add_events(int node, int thread, Index sign);
  RegionSample collect(int node, const std::string& path, std::vector<RegionSample>& samples);

  int threads_;
  const Counters* counters_;
  ProgressListener* listener_ = nullptr;
  Rehearsal* rehearsal_ = rehearsal();
  Clock clock_;
  std::shared_ptr<StreamTimes> gpu_times_;
  double seconds_per_tick_ = 0;
  std::vector<Node> nodes_;
  AlignedVector<Tally> tallies_;
  int open_ = 0;
  bool has_team_ = false;  ///< Within `Region::parallel`.
};

/// One thread's part in a region.
class Worker : public TeamMember {
 public:
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void count(const Work& work) { profiler_.tally(node_, index()).work += work; }

 private:
  friend class Region;
  Worker(const TeamMember& member, Profiler& profiler, int node);

  Profiler& profiler_;
  int node_;
  double start_ = 0;
};

/// Measures its own lifetime, under the region that is open when it is made.
class Region {
 public:
  Region(Profiler& profiler, std::string_view name, Activity activity = Activity::group);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  int threads() const { return profiler_.threads_; }

  /// For work that no `Worker` does, such as a GPU's.
  void count(const Work& work) const { profiler_.tally(node_, 0).work += work; }

  /// Runs `body(Worker&)` on every thread, timing and counting each apart. `body` must not throw.
  void parallel(CallableRef<Worker&> body) const { parallel(profiler_.threads_, body); }
  /// The same on the first `threads`, for work too small for all. See `run_team`.
  void parallel(int threads, CallableRef<Worker&> body) const;

 private:
  Profiler& profiler_;
  int node_;
  Index start_ = 0;
};

}  // namespace roofbeam
