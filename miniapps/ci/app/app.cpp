#include "miniapps/ci/app/app.hpp"

#include "miniapps/ci/app/job.hpp"
#include "miniapps/ci/model/forecast.hpp"
#include "miniapps/ci/model/whole_run.hpp"
#include "miniapps/ci/node_tables.hpp"

namespace roofbeam::ci {

Forecast App::plan(const Resources& resources) {
  auto [problem, choices] = read_request(resources.dry_run);
  const RankUse ranks = choose_rank_use(problem, choices, resources.ranks, resources.target);
  plan_ = std::make_unique<Plan>(std::move(problem), std::move(choices), ranks, resources.target);
  return forecast();
}

Forecast App::plan_together(const Resources& resources, const Communicator& world) {
  std::pair<Problem, Choices> request;
  world.agree([&] { request = read_request(resources.dry_run); });
  plan_ = plan_on(world, std::move(request.first), std::move(request.second), resources.target);
  return forecast();
}

std::pair<Problem, Choices> App::read_request(bool is_dry_run) {
  Problem problem;
  read_in_plan([&] { problem = options_.problem(is_dry_run); });
  Choices choices = options_.choices(problem);
  // The job is of the first parity, so only a search needs the other.
  if (choices.states == 0) choices.with_other_parity = false;
  return {std::move(problem), std::move(choices)};
}

Forecast App::forecast() const {
  Forecast forecast = make_forecast(*plan_, options_);
  foresee_whole_run(*plan_, forecast);
  forecast.is_asked_for_answer = plan_->choices.states > 0;
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) { return make_job(*plan_, context); }

}  // namespace roofbeam::ci
