#include "miniapps/fmm/app/app.hpp"

#include "miniapps/fmm/app/forecast.hpp"
#include "miniapps/fmm/app/job.hpp"
#include "miniapps/fmm/app/outside.hpp"

namespace roofbeam::fmm {

Forecast App::plan(const Resources& resources) {
  read_in_plan([&] { request_.resolve(); });
  const Plan plan = Plan::for_points(request_.solver.choices, request_.likely_sources(),
                                     request_.likely_targets(), request_.is_mutual(), resources.target);
  Forecast forecast = make_forecast(request_, plan, expected_census(request_, plan, resources), resources);
  forecast.outside = model_outside_job(request_, plan, resources);
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) { return make_job(request_, context); }

}  // namespace roofbeam::fmm
