#include "miniapps/ci/app/app.hpp"

#include "miniapps/ci/app/job.hpp"
#include "miniapps/ci/model/forecast.hpp"
#include "miniapps/ci/model/whole_run.hpp"
#include "miniapps/ci/node_tables.hpp"

namespace roofbeam::ci {

Forecast App::plan(const Resources& resources) { return plan_with(resources, private_table); }

Forecast App::plan_together(const Resources& resources, const Communicator& world) {
  Forecast forecast;
  with_node_tables(world, [&](const TableMaker& make_table) { forecast = plan_with(resources, make_table); });
  return forecast;
}

Forecast App::plan_with(const Resources& resources, const TableMaker& make_table) {
  Problem problem;
  read_in_plan([&] { problem = options_.problem(resources.dry_run); });
  Choices choices = options_.choices(problem);
  // The job is of the first parity, so only a search needs the other.
  if (choices.states == 0) choices.with_other_parity = false;
  plan_ = std::make_unique<Plan>(std::move(problem), std::move(choices), resources.ranks, resources.target,
                                 make_table);
  Forecast forecast = make_forecast(*plan_, options_);
  foresee_whole_run(*plan_, forecast);
  forecast.is_asked_for_answer = plan_->choices.states > 0;
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) { return make_job(*plan_, context); }

}  // namespace roofbeam::ci
