#include "miniapps/combi/app/request.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace roofbeam::combi {
namespace {

constexpr double default_end_time = 0.25;
constexpr double default_diffusivity = 0.01;

/// A coordinate may be a fraction, such as 1/3.
std::vector<double> parse_point(const std::string& text) {
  std::vector<double> point;
  for (const std::string& item : split_list(text)) {
    const std::size_t slash = item.find('/');
    point.push_back(parse_real(item.substr(0, slash), -1e300, 1e300) /
                    (slash == std::string::npos ? 1 : parse_real(item.substr(slash + 1), 1e-300, 1e300)));
  }
  return point;
}

}  // namespace

std::vector<Option> RequestOptions::options() {
  const std::vector<Option> own{
      {"task", "NAME", "interpolate or advection [interpolate]", choice_into(kind_, task_names)},
      {"function", "NAME", "To interpolate: poly, rational, multilinear or exp [rational]",
       choice_into(function_, function_names)},
      {"steps", "N", "Time steps of advection [the fewest that are stable]",
       integer_into(steps_, 1, most_steps)},
      {"end-time", "T", fmt::format("Of advection [{}]", default_end_time), real_into(end_time_, 0, 1e6)},
      {"diffusivity", "K", fmt::format("Of advection [{}]", default_diffusivity),
       real_into(diffusivity_, 0, 1e6)},
      {"at", "X1,X2,...", "Evaluate the combined solution there",
       [this](const std::string& text) { at_ = parse_point(text); }}};
  return joined({solver_.options(), own});
}

Index RequestOptions::resolve_steps(const Scheme& scheme) const {
  if (kind_ == TaskKind::interpolate) {
    if (steps_ || end_time_ || diffusivity_ || solver_.combine_every)
      throw InputError("--steps, --end-time, --diffusivity and --combine-every need --task advection");
    return 1;
  }
  if (function_) throw InputError("--function needs --task interpolate");
  const double longest = Advection::longest_time_step(scheme, diffusivity_.value_or(default_diffusivity));
  const double fewest =
      std::max(1.0, std::ceil(end_time_.value_or(default_end_time) / longest * (1 - 1e-14)));
  if (static_cast<double>(steps_.value_or(most_steps)) < fewest) {
    throw InputError(fmt::format("{} steps are unstable on the finest grids, which need at least {:.0f}",
                                 steps_.value_or(most_steps), fewest));
  }
  return steps_.value_or(std::llround(fewest));
}

Request RequestOptions::resolve(Index ranks, bool is_dry_run) const {
  const Scheme scheme = solver_.scheme(kind_ == TaskKind::advection);
  if (!at_.empty() && std::ssize(at_) != scheme.dimensions())
    throw InputError(fmt::format("--at has {} coordinates, and the scheme has {} dimensions", at_.size(),
                                 scheme.dimensions()));
  for (const double x : at_) scheme.within_domain(x);  // Refuses it before the solve.
  const Index steps = resolve_steps(scheme);
  return {scheme,
          kind_,
          function_.value_or(Function::rational),
          steps,
          end_time_.value_or(default_end_time),
          diffusivity_.value_or(default_diffusivity),
          at_,
          solver_,
          solver_.resolve(ranks, steps, is_dry_run)};
}

std::unique_ptr<KnownTask> Request::make_task() const {
  if (kind == TaskKind::interpolate) return std::make_unique<InterpolationTask>(function);
  return std::make_unique<Advection>(end_time / static_cast<double>(steps), diffusivity);
}

Stepping Request::stepping() const {
  Stepping stepping = make_task()->stepping();
  stepping.steps = steps;
  stepping.steps_between_combinations = solver.steps_between_combinations();
  stepping.evaluated_points = error_point_count;
  return stepping;
}

Json Request::parameters(const std::vector<Group>& groups) const {
  const auto of_advection = [this](auto value) { return kind == TaskKind::advection ? Json(value) : Json(); };
  Json all = solver.parameters(scheme, choices, groups);
  all.update(
      Json{{"task", name_of(kind, task_names)},
           {"function", kind == TaskKind::interpolate ? Json(name_of(function, function_names)) : Json()},
           {"steps", of_advection(steps)},
           {"end_time", of_advection(end_time)},
           {"diffusivity", of_advection(diffusivity)},
           {"combine_every", of_advection(solver.steps_between_combinations())},
           {"at", at}});
  return all;
}

}  // namespace roofbeam::combi
