#include "miniapps/mg/app.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "common/base/text.hpp"
#include "common/io/npy_field.hpp"
#include "miniapps/mg/forecast.hpp"

namespace roofbeam::mg {
namespace {

constexpr Index most_cycles = 100'000;
constexpr Index longest_grid_side = Index{1} << 20;
/// One pass of full multigrid stays well within this.
constexpr double one_pass_tolerance = 0.1;

std::array<int, 2> parse_sweeps(const std::string& text) {
  const auto counts = parse_integers<2>(text, 0, most_sweeps);
  if (counts[0] + counts[1] == 0) throw InputError("a cycle needs at least one sweep");
  return {to_int(counts[0]), to_int(counts[1])};
}

/// For a dry run, by the factor that the default settings reach.
Index likely_cycles(const Plan& plan, const Goal& goal) {
  const double factor = plan.choices().variable || plan.choices().smoother != Smoother::sor ? 0.2 : 0.03;
  return std::clamp<Index>(std::llround(std::ceil(std::log(goal.tolerance) / std::log(factor))), 1,
                           goal.most_cycles);
}

Json describe_layout(const Plan& plan) {
  Json layout{{"grid", plan.for_user(plan.grid())},
              {"largest_block", plan.for_user(shape_of(plan.levels().front().owned({})))}};
  for (const LevelPlan& level : plan.levels()) {
    layout["levels"].push_back(fmt::to_string(fmt::join(plan.for_user(level.shape()), "x")));
    layout["ranks_on_levels"].push_back(volume(level.active_ranks()));
  }
  return layout;
}

}  // namespace

std::vector<Option> App::options() {
  std::vector<Option> options = request_.field.options();
  options.insert(
      options.end(),
      {file_option("coefficient", "Read k from a .npy array of the same shape [1]", request_.coefficient),
       {"tolerance", "T", "For the relative 2-norm of the residual [1e-10; one pass with fmg]",
        [this](const std::string& text) {
          request_.goal.tolerance = parse_real(text, 1e-100, 0.999);
          request_.tolerance_is_the_users = true;
        }},
       {"max-cycles", "N", fmt::format("After which the solve has failed [{}]", request_.goal.most_cycles),
        integer_into(request_.goal.most_cycles, 1, most_cycles)},
       {"method", "NAME", "v, fmg or cg [v; cg with a coefficient]",
        choice_into(choices_.method, method_names)},
       {"smoother", "NAME", "sor (red-black), jacobi or chebyshev [sor]",
        choice_into(choices_.smoother, smoother_names)},
       {"sweeps", "N1,N2", "Before and after the coarse correction [2,2]",
        [this](const std::string& text) { choices_.sweeps = parse_sweeps(text); }},
       {"omega", "W", "The smoother's weight [chosen]",
        [this](const std::string& text) { choices_.omega = parse_real(text, 0.01, 1.99); }},
       {"interpolation", "KIND", "linear or constant [linear; constant for cg with a coefficient]",
        choice_into(choices_.interpolation, interpolation_names)},
       {"passes", "KIND", "fused, or separate as in textbooks [fused]",
        choice_into(choices_.passes, passes_names)},
       {"coarse-ranks", "KIND", "gather coarse levels onto fewer ranks, or naive [gather]",
        choice_into(choices_.coarse_ranks, coarse_ranks_names)},
       {"grid", "PX,PY,PZ", "Ranks along each axis [chosen]",
        [this](const std::string& text) { choices_.grid = parse_integers<3>(text, 1, longest_grid_side); }}});
  return options;
}

Forecast App::plan(const Resources& resources) {
  poisson::FieldOptions& field = request_.field;
  choices_.variable = !request_.coefficient.empty();
  if (choices_.variable) request_.coefficient_header = field.add_field(request_.coefficient);
  field.resolve();
  const Plan plan(field.problem(), choices_, resources.ranks);
  Goal& goal = request_.goal;
  if (plan.method() == Method::fmg && !request_.tolerance_is_the_users) goal.tolerance = one_pass_tolerance;

  Json parameters = field.parameters();
  parameters.update(Json{{"coefficient", file_parameter(request_.coefficient)},
                         {"tolerance", goal.tolerance},
                         {"max_cycles", goal.most_cycles},
                         {"method", name_of(plan.method(), method_names)},
                         {"smoother", name_of(choices_.smoother, smoother_names)},
                         {"sweeps", choices_.sweeps},
                         {"omega", plan.levels().front().omega},
                         {"interpolation", name_of(plan.interpolation(), interpolation_names)},
                         {"passes", name_of(choices_.passes, passes_names)},
                         {"coarse_ranks", name_of(choices_.coarse_ranks, coarse_ranks_names)},
                         {"grid", plan.for_user(plan.grid())}});
  const Index cycles = likely_cycles(plan, goal);
  Json layout = describe_layout(plan);
  layout["assumed_cycles"] = cycles;
  return {.parameters = parameters,
          .layout = layout,
          .unknowns = volume(field.problem().shape()),
          .array_bytes = array_bytes(plan),
          .regions = model_regions(plan, cycles, 1),
          .assumptions = {fmt::format("The solve takes {} cycle{}.", cycles, cycles == 1 ? "" : "s")},
          .inputs = {{"rhs", field.rhs()}, {"coefficient", request_.coefficient}},
          .outputs = {{"output", field.output(), field_file_bytes(field.problem().shape())}}};
}

std::unique_ptr<Job> App::prepare(const Context& context) {
  return make_solve_job(request_, Plan(request_.field.problem(), choices_, context.world.size()), context);
}

}  // namespace roofbeam::mg
