#include "miniapps/mg/app/app.hpp"

#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "miniapps/mg/app/job.hpp"
#include "miniapps/mg/model/forecast.hpp"

namespace roofbeam::mg {

Forecast App::plan(const Resources& resources) {
  request_.resolve();
  const poisson::FieldOptions& field = request_.field;
  const Plan plan(field.problem(), request_.solver.choices, resources.ranks, resources.target);
  Json stated = field.parameters();
  stated["coefficient"] = file_parameter(request_.coefficient);
  Forecast forecast = make_forecast(plan, request_.solver, stated);
  forecast.array_bytes +=
      poisson::BuiltInProblem::table_values(shape_of(plan.levels().front().owned({}))) * double_bytes;
  forecast.inputs = {{"rhs", field.rhs()}, {"coefficient", request_.coefficient}};
  forecast.outputs = {{"output", field.output(), npy_file_bytes(field.file_shape())}};
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  return make_job(
      request_, Plan(request_.field.problem(), request_.solver.choices, context.world.size(), context.target),
      context);
}

}  // namespace roofbeam::mg
