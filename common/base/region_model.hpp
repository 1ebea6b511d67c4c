#pragma once

#include <string>

#include "common/base/device.hpp"
#include "common/base/json.hpp"
#include "common/base/pattern.hpp"
#include "common/base/work.hpp"

namespace roofbeam::models {

/// The region around one repeat of the job; all others lie inside it.
inline constexpr const char* job_region = "job";

/// Ranks fill the nodes in order, and each thread has a core.
struct Layout {
  Index ranks = 1;
  Index threads = 1;
  Index ranks_per_node = 1;

  Index nodes() const { return ceil_div(ranks, ranks_per_node); }
};

/// What a region should do in one repeat, by formula. It says nothing of any machine. Modelled regions do
/// not nest, so their sum is the job.
struct RegionModel {
  std::string path;
  Index calls = 1;
  Work total;    ///< Summed over ranks.
  Work busiest;  ///< On the rank with the most to do.
  /// The data that this rank goes through before it returns to the same place. It decides which cache serves.
  Index working_set_bytes = 0;
  /// Its flops for each lane of double precision that they take up: below 1 where lanes idle, and 2 in single
  /// precision.
  double lane_use = 1;
  /// On the busiest rank, what costs time and is neither flop nor traffic: loops begun, or values gathered.
  Index steps = 0;
  /// Without any, the busiest rank's messages go one after the other to a distant rank.
  std::vector<Pattern> patterns;
  /// Regions with the same name here are summed and fitted as one, such as those of all coarse levels.
  /// Empty for a region that is fitted alone.
  std::string fitted_as;
  /// Its arithmetic waits for loads, so that neither idle lanes nor steps explain its distance from the peak.
  bool waits_for_loads = false;
  /// The bound that its schedule sets on the speed-up of the busiest rank's threads, over their number.
  double thread_use = 1;
  /// How often that rank's threads wait for each other: the teams that it starts, and their barriers.
  Index meetings = 0;
  /// Of the messages in `total` and `busiest`, those of an `Exchange`, which need no MPI within a node.
  Work exchanged;
  Work exchanged_by_busiest;
  /// How those pass there. Beside other messages, the patterns of reductions and butterflies are not theirs.
  Passage passage = Passage::pipes;
  /// On a GPU, its meetings are its launches, and its messages pass the link to the host at both ends.
  Device device = Device::cpu;
  /// Its bytes go between the host and the GPU.
  bool is_transfer = false;

  /// A kernel's efficiency on one device says nothing of that on the other.
  std::string fitted_name() const {
    return (fitted_as.empty() ? path : fitted_as) + (device == Device::cuda ? " on a GPU" : "");
  }

  /// Says that all the messages that it has so far are an `Exchange`'s.
  void mark_as_exchanged() {
    exchanged = {.messages = total.messages, .message_bytes = total.message_bytes};
    exchanged_by_busiest = {.messages = busiest.messages, .message_bytes = busiest.message_bytes};
  }

  /// Without a formula for its schedule, a fit finds a serial share.
  bool states_its_schedule() const { return thread_use != 1 || meetings > 0; }

  /// Whether the rest of its arithmetic should run near the peak.
  bool states_its_losses() const { return lane_use != 1 && steps > 0 && !waits_for_loads; }
};

Json describe(const Work& work);
Work parse_work(const Json& work);
/// As it stands in a record, under `modelled`.
Json describe(const RegionModel& model);
/// The reverse. Throws Json::exception or InputError.
RegionModel parse_region_model(const std::string& path, const Json& described);

}  // namespace roofbeam::models
