#include "miniapps/fft/app/app.hpp"

#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "miniapps/fft/app/job.hpp"
#include "miniapps/fft/app/verify.hpp"
#include "miniapps/fft/model/forecast.hpp"

namespace roofbeam::fft {

Forecast App::plan(const Resources& resources) {
  poisson::FieldOptions& field = request_.field;
  field.resolve();
  const Plan plan(field.problem(), request_.solver.choices, resources.ranks, resources.target);
  Forecast forecast = make_forecast(plan, request_.solver, field.parameters());
  const Shape sides = shape_of(plan.z_pencil(0));
  const Index built_in_values = field.rhs().empty() ? poisson::BuiltInProblem::table_values(sides) : 0;
  forecast.array_bytes += (sampled_mode_values(sides) + built_in_values) * double_bytes;
  forecast.inputs = {{"rhs", field.rhs()}};
  forecast.outputs.insert(forecast.outputs.begin(),
                          {"output", field.output(), npy_file_bytes(field.file_shape())});
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  const Plan plan(request_.field.problem(), request_.solver.choices, context.world.size(), context.target);
  return make_job(request_, plan, context);
}

}  // namespace roofbeam::fft
