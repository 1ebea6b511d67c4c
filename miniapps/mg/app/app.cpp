#include "miniapps/mg/app/app.hpp"

#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "common/record/serial_pass.hpp"
#include "miniapps/mg/app/job.hpp"
#include "miniapps/mg/model/forecast.hpp"

namespace roofbeam::mg {
namespace {

std::vector<models::OutsideModel> model_outside_job(const Request& request, Coarsening coarsening,
                                                    double cells) {
  using models::RunPart;
  constexpr double steps_of_plain_residual = 9;
  std::vector outside{threaded_pass(RunPart::checking, "verify", steps_of_plain_residual * cells)};
  const bool is_variable = !request.coefficient.empty();
  if (is_variable) outside.front().region.fitted_as = "verify with a coefficient";
  if (coarsening == Coarsening::aggregates) outside.front().region.fitted_as = "verify with aggregates";
  if (!request.field.rhs().empty()) return outside;
  const double evaluation = poisson::BuiltInProblem::steps_for_a_cell * cells;
  outside.push_back(threaded_pass(RunPart::set_up, "set_up/problem", evaluation));
  if (!is_variable) outside.push_back(threaded_pass(RunPart::checking, "error", evaluation));
  return outside;
}

}  // namespace

Forecast App::plan(const Resources& resources) {
  read_in_plan([&] { request_.resolve(); });
  const poisson::FieldOptions& field = request_.field;
  const Plan plan(field.problem(), request_.solver.choices, resources.ranks, resources.target);
  Json stated = field.parameters();
  stated["coefficient"] = file_parameter(request_.coefficient);
  Forecast forecast = make_forecast(plan, request_.solver, stated);
  const Shape sides = shape_of(plan.levels().front().owned({}));
  forecast.array_bytes += poisson::BuiltInProblem::table_values(sides) * double_bytes;
  forecast.inputs = {{"rhs", field.rhs()}, {"coefficient", request_.coefficient}};
  forecast.outputs = {{"output", field.output(), npy_file_bytes(field.file_shape())}};
  forecast.outside = model_outside_job(request_, plan.coarsening(), real(volume(sides)));
  if (resources.target.is_gpu()) {
    const Index field_bytes = volume(sides) * double_bytes;
    forecast.array_bytes += field_bytes;
    forecast.outside.push_back(gpu_transfer(models::RunPart::set_up, "set_up/to_gpu", field_bytes,
                                            forecast.unknowns * double_bytes));
  }
  model_coarsening(forecast, plan, likely_effort(plan, 1).census);
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  return make_job(
      request_, Plan(request_.field.problem(), request_.solver.choices, context.world.size(), context.target),
      context);
}

}  // namespace roofbeam::mg
