#pragma once

// What a run not yet made will cost, and how far to trust that. docs/models.md gives the method.

#include "models/fitting/validation.hpp"

namespace roofbeam::models {

/// For one mini-app.
class Predictor {
 public:
  /// `fitted_on` is the machine of the runs. Throws InputError if they allow no model.
  Predictor(const std::string& app, const std::vector<Run>& runs, const Machine& fitted_on);

  /// `target` is a dry run, priced on `machine`.
  Json predict(const Run& target, const Machine& machine) const;
  /// From the same problem on other numbers of ranks: their times, and where more stop paying.
  Json scaling(const std::vector<Run>& ladder) const;

 private:
  /// The standard deviation of the logarithm of the time, apart from what the factors' uncertainty adds.
  double scatter_at(const Run& target, const Machine& machine) const;
  /// The cycles that like runs took, over those that a dry run assumed for them.
  double cycles_factor(const Run& target) const;
  Index memory_of(const Run& target) const;

  const Machine& fitted_on_;
  Runs runs_;
  AppModel model_;
  Validation validation_;
};

/// For `roofbeam predict`: the request names a `folder`, and dry runs as `record` and `ladder`. It may give
/// `ranks_per_node`, another `machine` file, and a `year` to project that to. Throws InputError.
Json predict(const Json& request);

}  // namespace roofbeam::models
