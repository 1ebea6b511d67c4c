// Whether a solve has succeeded and, if not, why. The program and the libraries say it in the same words.

#include <fmt/format.h>

#include <limits>

#include "common/base/errors.hpp"
#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {
namespace {

/// Where the error has no bound, a residual beyond this is too large even if rounding causes it.
constexpr double largest_excused = 1e-5;
constexpr std::string_view soften_problem = "Lower the contrast of k, or stretch the cells less";
constexpr std::string_view try_boxes =
    "Try --coarsening boxes, lower the contrast of k, or stretch the cells less";

std::string doubt(const Progress& progress, const Goal& goal, const Plan& plan, double residual,
                  double bound) {
  std::string_view advice = soften_problem;
  if (plan.coarsening() == Coarsening::aggregates) advice = try_boxes;
  if (plan.method() != Method::cg) advice = "Try --method cg";
  if (progress.cycles() >= goal.most_cycles) advice = "Raise --max-cycles";
  return fmt::format(
      "u may be wrong: after {} cycles the residual is {:.2g}, but weak links between cells could hide an "
      "error of {:.2g} times the largest u, where {:g} is allowed. {}",
      progress.cycles(), residual, bound, goal.allowed_error(), advice);
}

std::string diagnosis(const Progress& progress, const Goal& goal, Coarsening coarsening, double residual,
                      double rounding) {
  // It was the solver's own residual that missed the tolerance. The plain one rounds differently.
  const std::string state =
      fmt::format("the residual is {:.2g} after {} cycles", progress.residual(), progress.cycles());
  // A u that has run away has a large rounding too.
  if (residual <= rounding && residual < 1) {
    return fmt::format(
        "the tolerance {:g} is below round-off: {}, and rounding alone can leave {:.2g} in this problem",
        goal.tolerance, state, rounding);
  }
  if (progress.ending == Ending::out_of_cycles)
    return fmt::format("the solve did not converge: {}, the limit of --max-cycles", state);
  return fmt::format(
      "the solve {}: {}, far above rounding. {}",
      progress.ending == Ending::diverged ? "diverged" : "stalled", state,
      coarsening == Coarsening::boxes ? "Try --method cg, or the default smoother and --omega" : try_boxes);
}

}  // namespace

/// The relative residual by plain code, and what the rounding of u may leave of it.
std::array<double, 2> Solver::plain_residual() {
  if (aggregated_) return aggregated_->plain_residual();
  if (f_norm_ == 0) return {};
  finest().fill_ghosts(solution());
  const Findings found = finest().run("cells", {step::PlainResidual{solution(), rhs()}});
  std::array squares{found.products, found.magnitudes};
  reduce_over_ranks(squares);
  return {std::sqrt(squares[0]) / f_norm_,
          std::numeric_limits<double>::epsilon() * std::sqrt(squares[1]) / f_norm_};
}

Solver::Check Solver::check() {
  const bool is_sure = progress().is_sure(goal_);
  require_fields();
  const auto [residual, rounding] = plain_residual();
  const double with_bound = is_sure ? rounding : 0;
  return {residual, rounding, bounds_error() ? with_bound : std::min(rounding, largest_excused)};
}

Verification Solver::verdict() {
  const auto [residual, rounding, excused] = check();
  const Progress& progress = this->progress();
  const double tolerance = goal_.tolerance;
  const std::string method = "the residual, computed afresh";
  // The solver's own residual rounds differently, so this one may be just above a tolerance that it met.
  if (progress.ending == Ending::converged)
    return {method, residual, tolerance + (residual > tolerance ? excused : 0)};
  if (residual <= excused && goal_.yields_to_rounding)
    return {method + ", as small as rounding allows", residual, excused};
  if (progress.error_bound && !progress.is_sure(goal_) &&
      (progress.ending == Ending::unsure || residual <= rounding)) {
    const double bound = *progress.error_bound < 1e300 ? *progress.error_bound : 1e300;
    return {"a bound on the error", bound, goal_.allowed_error(),
            doubt(progress, goal_, plan_, residual, bound)};
  }
  return {method, progress.residual(), tolerance,
          diagnosis(progress, goal_, plan_.coarsening(), residual, rounding)};
}

/// A solve that has converged is spared the plain residual.
Verification Solver::require_success() {
  if (progress().ending == Ending::converged)
    return {"the solver's own residual", progress().residual(), goal_.tolerance};
  const Region region(profiler_, "check");
  progress_.effort.checked = true;
  Verification found = verdict();
  if (!found.passed()) throw RunError(found.failure);
  return found;
}

}  // namespace roofbeam::mg
