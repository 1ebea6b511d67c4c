#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "models/fitting/region_fit.hpp"
#include "models/whole/outside_job.hpp"

namespace roofbeam::models {

/// A modelled region, or the sum of those that are fitted as one.
struct FittedRegion {
  std::string path;
  Observation observation;
  Work counted;
  std::vector<std::pair<std::string, Demands>> parts;  ///< By their own paths.
  bool states_its_losses = false;                      ///< Its model has both the idle lanes and the steps.
  Device device = Device::cpu;
};

/// What fitting and predicting need of a record. A dry run has no times.
struct Run {
  std::string file;
  std::string app;
  Json about = Json::object();  ///< Empty in records of the first release.
  Json build;
  Json parameters;
  Index unknowns = 0;
  double work = 1;  ///< Its modelled flops, as a rule.
  Layout layout;
  ExchangeKind exchange = ExchangeKind::messages;
  Index working_set_bytes = 0;  ///< The largest of any region, on a node.
  Index array_bytes = 0;
  Index gpu_bytes = 0;  ///< Of a rank. Only a run on GPUs has any.
  Index peak_memory_bytes = 0;
  Index assumed_cycles = 1;  ///< Of a job that iterates: those that a dry run takes it to need.
  Index cycles = 1;
  double seconds = 0;
  double noise = 0;             ///< Half the confidence interval of that median, over it.
  std::optional<double> error;  ///< Against a known solution.
  std::vector<FittedRegion> regions;
  std::map<std::string, double> printed;  ///< The seconds of some regions by the papers' own models.
  std::string excluded;                   ///< Why it stays out of fits, if it does.
  OutsideJob outside;
  bool is_imported = false;  ///< Only its job was timed, so that is its one region.
  std::string disturbance;   ///< Why its times cannot be trusted, if they cannot.
  std::string remark;        ///< On a lesser disturbance.
  Json laws;                 ///< Of its program's counts, if that has no formulas.
  double law_scatter = 0;    ///< What they add to the uncertainty of a dry run.
};

using Runs = std::vector<const Run*>;

using Measure = double (*)(const Run*);
inline double work_of(const Run* run) { return run->work; }
inline double cores_of(const Run* run) { return real(run->layout.ranks * run->layout.threads); }

/// What the record's model demands of this machine. Throws InputError or Json::exception.
Run price_run(const Json& record, const Machine& machine, const Layout& layout);

/// The same with all its regions fitted as one.
Run as_one_region(Run run);

Runs usable_runs_of(const std::string& app, const std::vector<Run>& runs);

}  // namespace roofbeam::models
