#include "miniapps/fft/app.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/base/text.hpp"
#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/fft/solver.hpp"
#include "miniapps/fft/verify.hpp"
#include "models/fft.hpp"

namespace roofbeam::fft {
namespace {

constexpr Index most_chunks = 1024;
constexpr Index longest_grid_side = Index{1} << 24;

Grid parse_grid(const std::string& text) {
  const auto [rows, columns] = parse_integers<2>(text, 1, longest_grid_side);
  return {rows, columns};
}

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

class SolveJob : public Job {
 public:
  SolveJob(const poisson::FieldOptions& field, const Plan& plan, const Context& context)
      : field_(field),
        op_(plan.op()),
        world_(context.world),
        solver_(plan, world_, context.profiler, kernels(context.instruction_set)) {
    world_.agree([&] {
      f_ = Array(volume(solver_.box()));
      u_ = Array(solver_.solution_size());
    });
    if (field.rhs().empty()) {
      built_in_.emplace(field.example(), field.problem(), op_, solver_.box()).fill(f_.span());
    } else {
      const Region region(context.profiler, "read");
      mean_ = poisson::read_right_hand_side(world_, field, solver_.box(), f_.span());
    }
  }

  void run() override { solver_.solve(f_.span(), u_.span()); }

  Verification verify() override {
    constexpr double tolerance = 1e-11;
    const double error =
        sampled_mode_error(world_, field_.problem(), op_, solver_.box(), f_.span(), u_.span());
    if (std::isinf(error))
      return {"sampled modes", error, tolerance, "the solution overflows; scale f or the box"};
    if (!built_in_ || field_.example() != poisson::Example::modes)
      return {"sampled modes against direct sums", error, tolerance};
    return {"the exact solution, and sampled modes", std::max(error, built_in_->error(world_, u_.span())),
            tolerance};
  }

  Json result() override {
    Json result = poisson::describe_solution(world_, u_.span().first(f_.size()), mean_);
    if (built_in_) result["error"] = built_in_->error(world_, u_.span());
    return result;
  }

  void write_outputs() override {
    if (!field_.output().empty())
      write_field(world_, field_.output(), field_.problem().shape(), solver_.box(), u_.span());
  }

 private:
  const poisson::FieldOptions& field_;
  poisson::Operator op_;
  const Communicator& world_;
  Solver solver_;
  Array f_;
  Array u_;
  std::optional<poisson::BuiltInProblem> built_in_;
  double mean_ = 0;
};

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

std::vector<Option> App::options() {
  std::vector<Option> options = field_.options();
  options.insert(options.end(),
                 {{"operator", "NAME", "spectral, or fd2 for the 7-point stencil [spectral]",
                   choice_into(choices_.op, poisson::operator_names)},
                  {"grid", "PR,PC", "Ranks along x and y; PC = 1 gives slabs [chosen]",
                   [this](const std::string& text) { choices_.grid = parse_grid(text); }},
                  {"transpose", "KIND", "pipelined or alltoall [pipelined]",
                   choice_into(choices_.transpose, transpose_names)},
                  {"chunks", "N", "Parts of a pipelined transpose [chosen]",
                   integer_into(choices_.chunks, 1, most_chunks)},
                  {"transforms", "KIND", "radix for the project's kernels, or fftw [radix]",
                   choice_into(choices_.transforms, transforms_names)},
                  {"wisdom", "FILE", "Where FFTW's plans are kept, or none [in the user's cache]",
                   [this](const std::string& text) { wisdom_ = {text == "none" ? "" : text, true}; }}});
  return options;
}

Forecast App::plan(const Resources& resources) {
  field_.resolve();
  const Plan plan(field_.problem(), choices_, resources.ranks, resources.threads);
  Json parameters = field_.parameters();
  parameters.update(Json{{"operator", name_of(plan.op(), poisson::operator_names)},
                         {"grid", {plan.grid().rows, plan.grid().columns}},
                         {"transpose", name_of(plan.transpose(), transpose_names)},
                         {"chunks", plan.chunks()},
                         {"transforms", name_of(choices_.transforms, transforms_names)},
                         {"wisdom", wisdom_.named_by_user ? file_parameter(wisdom_.path) : Json("cache")}});
  return {.parameters = parameters,
          .layout = describe_layout(plan),
          .unknowns = volume(plan.problem().shape()),
          .array_bytes = storage_of(plan, 0).bytes(resources.threads),
          .regions = model_regions(plan),
          .assumptions = {"The work does not depend on the values of f."},
          .inputs = {{"rhs", field_.rhs()}},
          .outputs = {{"output", field_.output(), field_file_bytes(plan.problem().shape())},
                      {"wisdom", wisdom_.named_by_user ? wisdom_.path : ""}}};
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  const Plan plan(field_.problem(), choices_, context.world.size(), context.profiler.threads());
  share_wisdom(context.world, plan, wisdom_);
  return std::make_unique<SolveJob>(field_, plan, context);
}

}  // namespace roofbeam::fft
