#include "miniapps/fft/model/forecast.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "miniapps/fft/model/regions.hpp"
#include "miniapps/fft/plan/storage.hpp"

namespace roofbeam::fft {
namespace {

Json describe_layout(const Plan& plan) {
  Json layout{{"grid", {plan.grid().rows, plan.grid().columns}},
              {"largest_pencil", shape_of(plan.z_pencil(0))},
              {"idle_ranks", plan.idle_ranks()},
              {"threads_used", plan.team()},
              {"fused", plan.fused()},
              {"lengthwise", plan.lengthwise()}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto& radices = plan.radices(axis);
    const char* const library = plan.target().is_gpu() ? "cufft" : "fftw";
    layout["transforms"].push_back(radices ? fmt::to_string(fmt::join(*radices, "*")) : library);
  }
  return layout;
}

}  // namespace

Forecast make_forecast(const Plan& plan, const SolverOptions& options, Json stated) {
  stated.update(options.parameters(plan));
  const Index bytes = largest_storage(plan).bytes(plan.threads());
  const bool is_on_gpu = plan.target().is_gpu();
  return {.parameters = std::move(stated),
          .layout = describe_layout(plan),
          .unknowns = volume(plan.problem().shape()),
          .array_bytes = is_on_gpu ? 0 : bytes,
          .regions = model_regions(plan),
          .assumptions = {"The work does not depend on the values of f."},
          .outputs = {{"wisdom", options.wisdom.path}},
          .gpu_bytes = is_on_gpu ? bytes : 0};
}

}  // namespace roofbeam::fft
