#pragma once

#include "models/fitting/runs.hpp"

namespace roofbeam::models {

/// Why no model can be fitted to these runs of one mini-app, or nothing if one can.
std::string obstacle_to_fitting(const Runs& runs);

/// The fitted regions of one mini-app.
class AppModel {
 public:
  AppModel(const Runs& runs, const Machine& machine);

  const std::map<std::string, RegionFit>& regions() const { return regions_; }
  /// A region that no run had borrows the factors of the others on its device.
  const RegionFit& fit_of(const FittedRegion& region) const;
  /// The job's time over the sum of its regions', which are medians and leave small gaps.
  double job_factor() const { return job_factor_; }

  double seconds_of(const FittedRegion& region) const;
  double seconds_of(const Run& run) const;

 private:
  double factor_to_jobs(const Runs& runs) const;
  RegionFit borrowed(const Runs& runs, Expectation expected, bool computing, Device device) const;

  std::map<std::string, RegionFit> regions_;
  /// By the device, and by whether the region computes or only moves data.
  std::map<std::pair<Device, bool>, RegionFit> unseen_;
  double job_factor_ = 1;
};

}  // namespace roofbeam::models
