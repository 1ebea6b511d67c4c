#include "miniapps/fmm/app/app.hpp"

#include "miniapps/fmm/app/forecast.hpp"
#include "miniapps/fmm/app/job.hpp"

namespace roofbeam::fmm {

Forecast App::plan(const Resources& resources) {
  request_.resolve();
  const Plan plan(request_.solver.choices, request_.likely_sources(), request_.is_mutual(), resources.target);
  return make_forecast(request_, plan, expected_census(request_, plan, resources), resources);
}

std::unique_ptr<Job> App::prepare(const Context& context) { return make_job(request_, context); }

}  // namespace roofbeam::fmm
