#pragma once

#include "models/fitting/app_model.hpp"

namespace roofbeam::models {

/// Doublings from the runs to the target, in work or in cores. It is zero among them.
double distance_beyond(const Runs& runs, const Run& target);

/// The options that name a choice, such as a method or a boundary, and have a value in `target` that they
/// have in none of the runs.
std::vector<std::string> unseen_choices(const Runs& runs, const Run& target);

/// A sentence for each way in which the target lies outside what the runs show.
std::vector<std::string> extrapolations(const Runs& runs, const AppModel& model, const Run& target,
                                        const Machine& machine);

}  // namespace roofbeam::models
