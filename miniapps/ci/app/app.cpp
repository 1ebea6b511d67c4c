#include "miniapps/ci/app/app.hpp"

#include "miniapps/ci/app/job.hpp"
#include "miniapps/ci/model/forecast.hpp"

namespace roofbeam::ci {

Forecast App::plan(const Resources& resources) {
  Problem problem = options_.problem();
  Choices choices = options_.choices(problem);
  // The job is of the first parity, so only a search needs the other.
  if (choices.states == 0 || resources.dry_run) choices.with_other_parity = false;
  plan_ = std::make_unique<Plan>(std::move(problem), std::move(choices), resources.ranks, resources.target);
  return make_forecast(*plan_, options_);
}

std::unique_ptr<Job> App::prepare(const Context& context) { return make_job(*plan_, context); }

}  // namespace roofbeam::ci
