#include "miniapps/combi/app/job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "miniapps/combi/app/inspection.hpp"
#include "miniapps/combi/model/forecast.hpp"
#include "miniapps/combi/outcome.hpp"

namespace roofbeam::combi {
namespace {

constexpr double tolerance = 1e-10;

/// The fractions of j times the roots of the primes, which fill a cube evenly.
std::vector<double> error_points(int dimensions) {
  constexpr std::array<double, most_dimensions> primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29};
  std::vector<double> points;
  for (int j = 1; j <= error_point_count; ++j) {
    for (int axis = 0; axis < dimensions; ++axis)
      points.push_back(std::fmod(j * std::sqrt(primes[axis]), 1.0));
  }
  return points;
}

class StepJob : public Job {
 public:
  StepJob(Request request, const Context& context)
      : request_(std::move(request)),
        task_(request_.make_task()),
        world_(context.world),
        solver_(request_.scheme, *task_, request_.choices, world_, context.profiler,
                backend_for(context.target), context.target) {
    const Region region(context.profiler, "solve");
    with_standing_team(context.profiler.threads(),
                       [&] { solver_.solve(request_.steps, request_.solver.steps_between_combinations()); });
    context.world.drop_lost_ranks();
    // A rank that is idle or was made to fail has left the solve early, and may be the one whose times are
    // kept.
    if (solver_.has_bystanders()) world_.barrier();
  }

  void run() override { solver_.combine(); }

  Verification verify() override {
    const Json verdict = from_an_active_rank(solver_, world_, [&] {
      found_ = inspect(solver_.combiner(), task_->solution(request_.steps));
      const Verification judged =
          request_.kind == TaskKind::advection ? judge_advection() : judge_interpolation();
      return Json{judged.method, std::min(judged.error, 1e300), judged.failure};
    });
    return {verdict[0], verdict[1], tolerance, verdict[2]};
  }

  Json result() override {
    Json result = describe_result(solver_, world_);
    result.update(from_an_active_rank(solver_, world_, [&] {
      Json answer;
      if (!request_.at.empty()) answer["value"] = solver_.evaluate(request_.at).front();
      answer["rms_error"] = rms_error();
      answer["max"] = found_.largest;
      if (request_.kind == TaskKind::advection) answer["mean"] = found_.mean;
      return answer;
    }));
    return result;
  }

  void write_outputs() override {}

  /// The timed steps run on the groups that are left.
  void revise(Forecast& forecast) const override {
    if (request_.choices.recovery == Recovery::none) return;
    const Plan plan = current_plan(solver_, world_);
    const Forecast after = make_forecast(plan, request_.choices);
    forecast.outside = model_stepping(plan, request_.choices.recovery, request_.stepping());
    forecast.regions = after.regions;
    forecast.layout = after.layout;
  }

 private:
  double relative(double error) const {
    return std::isfinite(found_.largest) ? error / std::max(1.0, found_.largest) : HUGE_VAL;
  }

  Verification judge_interpolation() const {
    // Without some grids, the solution no longer has the function's values at all points.
    if (std::ranges::any_of(solver_.losses(), [](const Loss& loss) { return loss.coefficients.has_value(); }))
      return {"the grids agree at shared points", relative(found_.disagreement)};
    return {"the grids agree at shared points, and with the function",
            relative(std::max(found_.disagreement, found_.deviation))};
  }

  Verification judge_advection() const {
    const std::string method =
        "the grids agree at shared points, and the solution is bounded and keeps its mean";
    // The exact solution never passes 1.5 to the power of the dimensions. Coarse schemes overshoot a little.
    const double bound = 1.25 * std::pow(1.5, request_.scheme.dimensions());
    if (found_.largest > bound) {
      return {method, found_.largest / bound, tolerance,
              fmt::format("the solution has grown to {:.3g}, and the exact one stays below {:.3g}. Combine "
                          "more often, or raise --lmin",
                          found_.largest, bound / 1.25)};
    }
    // A grid of one point along an axis starts with another mean.
    const bool has_mean_one = std::ranges::min(request_.scheme.levels().front()) > 0;
    return {method,
            relative(std::max(found_.disagreement,
                              has_mean_one ? std::abs(found_.mean - 1) / std::sqrt(request_.steps) : 0))};
  }

  double rms_error() {
    const int dimensions = request_.scheme.dimensions();
    const std::vector<double> points = error_points(dimensions);
    const std::vector<double> values = solver_.evaluate(points);
    const Separable exact = task_->solution(request_.steps);
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
      sum += std::pow(values[i] - exact.at(std::span(points).subspan(i * dimensions, dimensions)), 2);
    return std::sqrt(sum / static_cast<double>(values.size()));
  }

  Request request_;
  std::unique_ptr<KnownTask> task_;
  const Communicator& world_;
  Solver solver_;
  Inspection found_;
};

}  // namespace

std::unique_ptr<Job> make_job(Request request, const Context& context) {
  return std::make_unique<StepJob>(std::move(request), context);
}

}  // namespace roofbeam::combi
