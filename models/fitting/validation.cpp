#include "models/fitting/validation.hpp"

#include <algorithm>

namespace roofbeam::models {
namespace {

/// With more sizes than this, several are held out together.
constexpr std::size_t most_folds = 16;
constexpr double ahead_by = 4;

/// By rising measure.
std::vector<Runs> grouped_by(const Runs& runs, Measure measure) {
  std::map<double, Runs> by_measure;
  for (const Run* run : runs) by_measure[measure(run)].push_back(run);
  std::vector<Runs> groups;
  groups.reserve(by_measure.size());
  for (auto& [value, group] : by_measure) groups.push_back(std::move(group));
  return groups;
}

double size_of(const Run* run) { return real(run->unknowns); }
double layout_of(const Run* run) { return real(run->layout.ranks) + 1 / real(1 + run->layout.threads); }

}  // namespace

Trial::Trial(const Run& predicted, const AppModel& model)
    : run(&predicted), seconds(model.seconds_of(predicted)) {
  for (const FittedRegion& region : predicted.regions) of_regions.push_back(model.seconds_of(region));
}

Validation::Validation(const Runs& runs, const Machine& machine)
    : by_size(grouped_by(runs, size_of).size() > 1) {
  const std::vector<Runs> groups = grouped_by(runs, by_size ? size_of : layout_of);
  for (std::size_t fold = 0; fold < std::min(most_folds, groups.size()); ++fold) {
    Runs seen;
    Runs unseen;
    for (std::size_t i = 0; i < groups.size(); ++i)
      std::ranges::copy(groups[i], std::back_inserter(i % most_folds == fold ? unseen : seen));
    const AppModel blind(seen, machine);
    for (const Run* run : unseen) held_out.emplace_back(*run, blind);
  }

  for (const auto& [alike, measure] : {std::pair{&size_of, &work_of}, {&cores_of, &cores_of}}) {
    const std::vector<Runs> steps = grouped_by(runs, alike);
    for (const Runs& group : std::span(steps).last(std::min(most_folds, steps.size()))) {
      const double least = measure(std::ranges::min(group, {}, measure));
      Runs smaller = runs;
      std::erase_if(smaller, [&, of = measure](const Run* run) { return ahead_by * of(run) > least; });
      if (!obstacle_to_fitting(smaller).empty()) continue;
      const AppModel blind(smaller, machine);
      for (const Run* run : group) {
        if (std::ranges::count(ahead, run, &Trial::run) == 0) ahead.emplace_back(*run, blind);
      }
    }
  }
}

}  // namespace roofbeam::models
