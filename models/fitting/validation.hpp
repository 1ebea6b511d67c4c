#pragma once

// Runs predicted by models that have not seen them.

#include "models/fitting/app_model.hpp"

namespace roofbeam::models {

struct Trial {
  const Run* run = nullptr;
  double seconds = 0;
  std::vector<double> of_regions;

  Trial(const Run& predicted, const AppModel& model);
};

struct Validation {
  bool by_size = true;  ///< Or by ranks and threads, where all runs have one size.
  /// Each size from all the others.
  std::vector<Trial> held_out;
  /// From the runs with at most a quarter of its work or, without enough of those, of its cores.
  std::vector<Trial> ahead;

  Validation(const Runs& runs, const Machine& machine);
};

}  // namespace roofbeam::models
