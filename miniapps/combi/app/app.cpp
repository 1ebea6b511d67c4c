#include "miniapps/combi/app/app.hpp"

#include "miniapps/combi/app/job.hpp"
#include "miniapps/combi/model/forecast.hpp"
#include "miniapps/combi/solver.hpp"

namespace roofbeam::combi {

Forecast App::plan(const Resources& resources) {
  const Request request = options_.resolve(resources.ranks, resources.dry_run);
  const std::vector<Group> groups =
      arrange_groups(request.scheme, *request.make_task(), request.choices, resources.ranks);
  const Plan plan(request.scheme, groups, request.choices.variant, false, resources.target);
  Forecast forecast = make_forecast(plan, request.choices);
  forecast.outside = model_stepping(plan, request.choices.recovery, request.stepping());
  forecast.array_bytes += face_bytes(plan, request.stepping());
  forecast.parameters = request.parameters(groups);
  forecast.is_asked_for_answer = !request.at.empty();
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  return make_job(options_.resolve(context.world.size(), false), context);
}

}  // namespace roofbeam::combi
