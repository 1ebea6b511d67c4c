#include "miniapps/ci/app/app.hpp"

#include "miniapps/ci/app/job.hpp"
#include "miniapps/ci/exchange/crew.hpp"
#include "miniapps/ci/model/forecast.hpp"
#include "miniapps/ci/model/whole_run.hpp"

namespace roofbeam::ci {

Forecast App::plan(const Resources& resources) {
  Problem problem;
  read_in_plan([&] { problem = options_.problem(resources.dry_run); });
  Choices choices = options_.choices(problem);
  // The job is of the first parity, so only a search needs the other.
  if (choices.states == 0) choices.with_other_parity = false;
  plan_ = std::make_unique<Plan>(std::move(problem), std::move(choices), resources.ranks, resources.target);
  Forecast forecast = make_forecast(*plan_, options_);
  foresee_whole_run(*plan_, forecast);
  forecast.is_asked_for_answer = plan_->choices.states > 0;
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  plan_->share_tables(tables_on_nodes(context.world));
  return make_job(*plan_, context);
}

}  // namespace roofbeam::ci
