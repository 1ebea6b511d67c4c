#include "miniapps/mg/options.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/base/text.hpp"

namespace roofbeam::mg {
namespace {

constexpr Index longest_solve = 100'000;
constexpr Index longest_grid_side = Index{1} << 20;
/// One pass of full multigrid stays well within this.
constexpr double one_pass_tolerance = 0.1;
/// Any of these asks for the textbook cycle.
constexpr std::array<std::string_view, 6> cycle_options{"smoother",      "sweeps", "omega",
                                                        "interpolation", "passes", "coarse-ranks"};

std::array<int, 2> parse_sweeps(const std::string& text) {
  const auto counts = parse_integers<2>(text, 0, most_sweeps);
  return {to_int(counts[0]), to_int(counts[1])};
}

std::vector<Index> parse_grid(const std::string& text, std::size_t axes) {
  std::vector<Index> sides;
  for (const std::string& item : split_list(text)) sides.push_back(parse_integer(item, 1, longest_grid_side));
  if (sides.size() != axes)
    throw InputError(
        fmt::format("'{}' needs {} number{}, one for each axis", text, axes, axes == 1 ? "" : "s"));
  return sides;
}

}  // namespace

std::vector<Option> SolverOptions::options(std::size_t axes) {
  std::vector<Option> all{
      {"tolerance", "T", "For the relative 2-norm of the residual [1e-10; one pass with fmg]",
       real_into(tolerance, 1e-100, 0.999)},
      {"max-cycles", "N", fmt::format("After which the solve has failed [{}]", most_cycles),
       integer_into(most_cycles, 1, longest_solve)},
      {"method", "NAME", "v, fmg or cg [v; cg with a coefficient]",
       choice_into(choices.method, method_names)},
      {"coarsening", "KIND", "aggregates that follow k, or boxes [aggregates for cg with a coefficient]",
       choice_into(choices.coarsening, coarsening_names)},
      {"smoother", "NAME", "sor (red-black), jacobi or chebyshev [sor]",
       choice_into(choices.smoother, smoother_names)},
      {"sweeps", "N1,N2", "Before and after the coarse correction [2,2]",
       [this](const std::string& text) { choices.sweeps = parse_sweeps(text); }},
      {"omega", "W", "The smoother's weight [chosen]",
       [this](const std::string& text) { choices.omega = parse_real(text, 0.01, 1.99); }},
      {"interpolation", "KIND", "linear or constant [linear; constant for cg with a coefficient]",
       choice_into(choices.interpolation, interpolation_names)},
      {"passes", "KIND", "fused, or separate as in textbooks [fused]",
       choice_into(choices.passes, passes_names)},
      {"precision", "NAME", "mixed, with cycles in single precision where that serves, or double [mixed]",
       choice_into(choices.precision, precision_names)},
      {"coarse-ranks", "KIND", "gather coarse levels onto fewer ranks, or naive [gather]",
       choice_into(choices.coarse_ranks, coarse_ranks_names)},
      {"grid", "PX,PY,PZ", "Ranks along each axis [chosen]",
       [this, axes](const std::string& text) { grid = parse_grid(text, axes); }}};
  for (Option& option : all) {
    if (std::ranges::count(cycle_options, option.name) == 0) continue;
    option.assign = [this, assign = option.assign](const std::string& text) {
      assign(text);
      choices.names_cycle_option = true;
    };
  }
  return all;
}

Goal SolverOptions::goal() const {
  const double usual = choices.method == Method::fmg ? one_pass_tolerance : Goal().tolerance;
  return {
      .tolerance = tolerance.value_or(usual), .most_cycles = most_cycles, .yields_to_rounding = !tolerance};
}

Json SolverOptions::parameters(const Plan& plan) const {
  return {{"tolerance", goal().tolerance},
          {"max_cycles", most_cycles},
          {"method", name_of(plan.method(), method_names)},
          {"coarsening", name_of(plan.coarsening(), coarsening_names)},
          {"smoother", name_of(choices.smoother, smoother_names)},
          {"sweeps", choices.sweeps},
          {"omega", plan.levels().front().omega},
          {"interpolation", name_of(plan.interpolation(), interpolation_names)},
          {"passes", name_of(choices.passes, passes_names)},
          {"precision",
           name_of(plan.is_mixed() ? CyclePrecision::mixed : CyclePrecision::all_double, precision_names)},
          {"coarse_ranks", name_of(choices.coarse_ranks, coarse_ranks_names)},
          {"grid", plan.for_user(plan.grid())}};
}

}  // namespace roofbeam::mg
