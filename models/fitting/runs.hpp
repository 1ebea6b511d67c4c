#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/fitting/region_fit.hpp"

namespace roofbeam::models {

/// A modelled region, or the sum of those that are fitted as one.
struct FittedRegion {
  std::string path;
  Observation observation;
  Work counted;
  std::map<std::string, double> parts;  ///< Of a sum: the time of each from the machine alone, by path.
};

/// What fitting needs of a record.
struct Run {
  std::string file;
  std::string app;
  std::string build;
  Index unknowns = 0;
  Layout layout;
  double seconds = 0;
  std::vector<FittedRegion> regions;
  std::string excluded;  ///< Why it stays out of fits, if it does.
};

/// Every `*.json` in the folder, in order of name, priced on the machine. A file that is no measured record
/// gives a run with only its name and the reason. Throws InputError if there is no such file.
std::vector<Run> read_runs(const std::filesystem::path& folder, const Machine& machine);

}  // namespace roofbeam::models
