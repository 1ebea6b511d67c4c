#include "miniapps/fft/app/app.hpp"

#include <nlohmann/json.hpp>

#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "common/record/serial_pass.hpp"
#include "miniapps/fft/app/job.hpp"
#include "miniapps/fft/app/verify.hpp"
#include "miniapps/fft/model/forecast.hpp"

namespace roofbeam::fft {
namespace {

/// The check goes over f and u, and then compares u with the solution, if that is known.
std::vector<models::OutsideModel> model_outside_job(const poisson::FieldOptions& field, double cells) {
  using models::RunPart;
  const double sums = sampled_mode_steps_for_a_cell * cells;
  if (!field.rhs().empty()) return {threaded_pass(RunPart::checking, "verify", sums)};
  const double evaluation = poisson::BuiltInProblem::steps_for_a_cell * cells;
  return {threaded_pass(RunPart::set_up, "set_up/problem", evaluation),
          threaded_pass(RunPart::checking, "verify", sums + evaluation)};
}

}  // namespace

Forecast App::plan(const Resources& resources) {
  poisson::FieldOptions& field = request_.field;
  read_in_plan([&] { field.resolve(); });
  const Plan plan = request_.plan(resources.ranks, resources.target);
  Forecast forecast = make_forecast(plan, request_.solver, field.parameters());
  if (request_.axis_order().is_turned()) forecast.parameters["grid"] = {plan.ranks(), 1};
  const Shape sides = shape_of(plan.z_pencil(0));
  const Index built_in_values = field.rhs().empty() ? poisson::BuiltInProblem::table_values(sides) : 0;
  forecast.array_bytes += (sampled_mode_values(sides) + built_in_values) * double_bytes;
  forecast.inputs = {{"rhs", field.rhs()}};
  forecast.outputs.insert(forecast.outputs.begin(),
                          {"output", field.output(), npy_file_bytes(field.file_shape())});
  forecast.outside = model_outside_job(field, real(volume(sides)));
  if (resources.target.is_gpu()) {
    const Index field_bytes = volume(sides) * double_bytes;
    forecast.array_bytes += 2 * field_bytes;
    forecast.outside.push_back(gpu_transfer(models::RunPart::set_up, "set_up/to_gpu", field_bytes,
                                            forecast.unknowns * double_bytes));
  }
  return forecast;
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  return make_job(request_, request_.plan(context.world.size(), context.target), context);
}

}  // namespace roofbeam::fft
