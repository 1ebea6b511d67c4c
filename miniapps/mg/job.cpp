#include "miniapps/mg/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"
#include "common/poisson/built_in.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/mg/forecast.hpp"
#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {
namespace {

constexpr double greatest_contrast = 1e12;

void read_coefficient(const Communicator& world, const Request& request, const Box& box,
                      std::span<double> k) {
  read_field(world, request.coefficient, request.coefficient_header, box, k);
  world.agree([&] {
    const auto bad = std::ranges::find_if(k, [](double value) { return value <= 0; });
    if (bad == k.end()) return;
    throw InputError(fmt::format("'{}' must be positive, and holds {} at {}", request.coefficient, *bad,
                                 format_position(box, bad - k.begin())));
  });
  const auto [least, most] = poisson::range_of(world, k);
  if (most / least > greatest_contrast) {
    throw InputError(fmt::format("'{}' ranges from {:.3g} to {:.3g}, and the limit is a ratio of {:g}",
                                 request.coefficient, least, most, greatest_contrast));
  }
}

class SolveJob : public Job {
 public:
  SolveJob(const Request& request, const Plan& plan, const Context& context)
      : request_(request),
        plan_(plan),
        world_(context.world),
        solver_(plan, world_, context.profiler, kernels(context.instruction_set)) {
    const Region region(context.profiler, "read");
    if (plan.choices().variable) {
      solver_.set_coefficient(
          [&](std::span<double> k) { read_coefficient(world_, request, solver_.box(), k); });
    }
    solver_.set_right_hand_side([&](std::span<double> f) {
      if (request.field.rhs().empty()) {
        built_in().fill(f);
      } else {
        mean_ = poisson::read_right_hand_side(world_, request.field, solver_.box(), f);
      }
    });
  }

  void run() override { progress_ = solver_.solve(request_.goal); }

  bool has_failed() override { return progress_.ending != Ending::converged && !judge().passed(); }

  Verification verify() override {
    Verification verdict = judge();
    solution_ = solver_.take_solution();
    const auto [least, most] = poisson::range_of(world_, solution_);
    if (!verdict.passed() || (std::isfinite(least) && std::isfinite(most))) return verdict;
    return {verdict.method, HUGE_VAL, verdict.tolerance, "the solution overflows; scale f, k or the box"};
  }

  Json result() override {
    Json result{{"cycles", progress_.cycles()},
                {"residual", progress_.residuals.empty() ? 0 : progress_.residuals.back()},
                {"convergence_factor", or_null(progress_.factor())},
                {"predicted_cycles", or_null(progress_.cycles_for(request_.goal.tolerance))}};
    result.update(poisson::describe_solution(world_, solution_, mean_));
    if (request_.field.rhs().empty() && !plan_.choices().variable)
      result["error"] = built_in().error(world_, solution_);
    result["residuals"] = progress_.residuals;
    return result;
  }

  void write_outputs() override {
    const std::string& output = request_.field.output();
    if (!output.empty())
      write_field(world_, output, request_.field.problem().shape(), solver_.box(), solution_);
  }

  void revise(Forecast& forecast) const override {
    forecast.regions = model_regions(plan_, progress_.cycles(), progress_.true_residuals);
  }

 private:
  /// Beyond this, a residual at the level of rounding means that the problem is too ill-conditioned to solve.
  static constexpr double largest_accepted = 1e-5;

  poisson::BuiltInProblem built_in() const {
    return {request_.field.example(), request_.field.problem(), poisson::Operator::fd2, solver_.box()};
  }

  Verification judge() {
    if (!check_) check_ = solver_.check();
    const auto [residual, rounding] = *check_;
    const double tolerance = request_.goal.tolerance;
    const double slack = std::min(rounding, largest_accepted);
    const std::string method = "the residual, computed afresh";
    // The solver's own residual rounds differently, so this one may be just above a tolerance that it met.
    if (progress_.ending == Ending::converged)
      return {method, residual, tolerance + (residual > tolerance ? slack : 0)};
    if (residual <= slack && !request_.tolerance_is_the_users)
      return {method + ", as small as rounding allows", residual, slack};
    return {method, progress_.residuals.back(), tolerance, diagnosis(residual, rounding)};
  }

  std::string diagnosis(double residual, double rounding) const {
    const std::string state =
        fmt::format("the residual is {:.2g} after {} cycles", residual, progress_.cycles());
    if (residual <= rounding) {
      return fmt::format(
          "the tolerance {:g} is below round-off: {}, and rounding alone can leave {:.2g} in this problem",
          request_.goal.tolerance, state, rounding);
    }
    if (progress_.ending == Ending::out_of_cycles)
      return fmt::format("the solve did not converge: {}, the limit of --max-cycles", state);
    return fmt::format(
        "the solve {}: {}, far above rounding. Try --method cg, or the default smoother and --omega",
        progress_.ending == Ending::diverged ? "diverged" : "stalled", state);
  }

  const Request& request_;
  Plan plan_;
  const Communicator& world_;
  Solver solver_;
  std::span<const double> solution_;
  double mean_ = 0;
  Progress progress_;
  std::optional<Solver::Check> check_;  ///< Every repeat has the same result.
};

}  // namespace

std::unique_ptr<Job> make_job(const Request& request, const Plan& plan, const Context& context) {
  return std::make_unique<SolveJob>(request, plan, context);
}

}  // namespace roofbeam::mg
