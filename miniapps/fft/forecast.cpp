#include "miniapps/fft/forecast.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "miniapps/fft/block.hpp"
#include "miniapps/fft/model/regions.hpp"
#include "miniapps/fft/storage.hpp"
#include "miniapps/fft/verify.hpp"

namespace roofbeam::fft {
namespace {

Json describe_layout(const Plan& plan) {
  Json layout{{"grid", {plan.grid().rows, plan.grid().columns}},
              {"largest_pencil", shape_of(plan.z_pencil(0))},
              {"fused", plan.fused()}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto& radices = plan.radices(axis);
    layout["transforms"].push_back(radices ? fmt::to_string(fmt::join(*radices, "*")) : "fftw");
  }
  return layout;
}

}  // namespace

std::vector<models::RegionModel> model_regions(const Plan& plan) {
  models::FftSetup setup{.rows = plan.grid().rows,
                         .columns = plan.grid().columns,
                         .fused = plan.fused(),
                         .chunks = plan.chunks(),
                         .all_to_all = plan.transpose() == TransposeKind::alltoall,
                         .array_bytes = storage_of(plan, 0).bytes(plan.threads()),
                         .pitch = plane_pitch};
  for (int axis = 0; axis < 3; ++axis) {
    const poisson::Axis& along = plan.problem().axes[axis];
    setup.axes[axis] = {.cells = along.cells,
                        .periodic = along.boundary == poisson::Boundary::periodic,
                        .by_fftw = !plan.radices(axis),
                        .radices = plan.radices(axis).value_or(std::vector<int>{})};
    for (const int radix : setup.axes[axis].radices) {
      if (radix > largest_butterfly)
        setup.axes[axis].convolutions[radix] = radices_of(convolution_length(radix));
    }
  }
  return models::fft_regions(setup);
}

Forecast make_forecast(const Request& request, const Plan& plan) {
  const Shape sides = shape_of(plan.z_pencil(0));
  const Index check_values = sampled_mode_values(sides) +
                             (request.field.rhs().empty() ? poisson::BuiltInProblem::table_values(sides) : 0);
  return {.parameters = request.parameters(plan),
          .layout = describe_layout(plan),
          .unknowns = volume(plan.problem().shape()),
          .array_bytes = storage_of(plan, 0).bytes(plan.threads()) + check_values * double_bytes,
          .regions = model_regions(plan),
          .assumptions = {"The work does not depend on the values of f."},
          .inputs = {{"rhs", request.field.rhs()}},
          .outputs = {{"output", request.field.output(), npy_file_bytes(request.field.file_shape())},
                      {"wisdom", request.wisdom.named_by_user ? request.wisdom.path : ""}}};
}

}  // namespace roofbeam::fft
