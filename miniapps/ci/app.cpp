#include "miniapps/ci/app.hpp"

#include "miniapps/ci/job.hpp"

namespace roofbeam::ci {

Forecast App::plan(const Resources& resources) {
  plan_ = std::make_unique<Plan>(options_.resolve(), resources);
  Forecast forecast = make_forecast(*plan_, resources.threads);
  Json parameters = options_.parameters(plan_->request);
  parameters.update(forecast.parameters);
  forecast.parameters = std::move(parameters);
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) { return make_job(*plan_, context); }

}  // namespace roofbeam::ci
