#include "miniapps/fft/app.hpp"

#include "miniapps/fft/forecast.hpp"
#include "miniapps/fft/job.hpp"

namespace roofbeam::fft {

Forecast App::plan(const Resources& resources) {
  request_.field.resolve();
  return make_forecast(request_,
                       Plan(request_.field.problem(), request_.choices, resources.ranks, resources.threads));
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  const Plan plan(request_.field.problem(), request_.choices, context.world.size(),
                  context.profiler.threads());
  return make_job(request_, plan, context);
}

}  // namespace roofbeam::fft
