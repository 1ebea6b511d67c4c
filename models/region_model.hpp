#pragma once

#include <string>

#include "common/base/json.hpp"
#include "common/base/work.hpp"

namespace roofbeam::models {

/// The region around one repeat of the job; all others lie inside it.
inline constexpr const char* job_region = "job";

/// What a region should do in one repeat, by formula. It says nothing of any machine. Modelled regions do
/// not nest, so their sum is the job.
struct RegionModel {
  std::string path;
  Index calls = 1;
  Work total;    ///< Summed over ranks.
  Work busiest;  ///< On the rank with the most to do.
  /// The data that this rank goes through before it returns to the same place. It decides which cache serves.
  Index working_set_bytes = 0;
  /// Messages go evenly to a group of this many ranks, the sender included, whose numbers are this far apart.
  Index group_size = 1;
  Index group_stride = 1;
  /// Regions with the same name here are summed and fitted as one, such as those of all coarse levels.
  /// Empty for a region that is fitted alone.
  std::string fitted_as;
};

Json describe(const Work& work);
Work parse_work(const Json& work);
/// As it stands in a record, under `modelled`.
Json describe(const RegionModel& model);
/// The reverse. Throws Json::exception.
RegionModel parse_region_model(const std::string& path, const Json& described);

}  // namespace roofbeam::models
