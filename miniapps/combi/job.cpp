#include "miniapps/combi/job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "miniapps/combi/forecast.hpp"
#include "miniapps/combi/inspection.hpp"

namespace roofbeam::combi {
namespace {

constexpr double tolerance = 1e-10;

/// The fractions of j times the roots of the primes, which fill a cube evenly.
std::vector<double> error_points(int dimensions) {
  constexpr std::array<double, most_dimensions> primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29};
  std::vector<double> points;
  for (int j = 1; j <= 1000; ++j) {
    for (int axis = 0; axis < dimensions; ++axis)
      points.push_back(std::fmod(j * std::sqrt(primes[axis]), 1.0));
  }
  return points;
}

Json describe_loss(const Scheme& scheme, const Loss& loss) {
  Json described{{"step", loss.step},
                 {"ranks", loss.ranks},
                 {"groups", describe_groups(loss.groups)},
                 {"lost_grids", Json::array()}};
  for (const int grid : loss.grids) described["lost_grids"].push_back(scheme.levels()[grid]);
  if (!loss.coefficients) {
    described["redone_from"] = loss.redone_from;
    return described;
  }
  for (std::size_t grid = 0; grid < scheme.levels().size(); ++grid) {
    if (const int coefficient = loss.coefficients->coefficients[grid]; coefficient != 0)
      described["coefficients"].push_back({{"level", scheme.levels()[grid]}, {"coefficient", coefficient}});
  }
  described["coefficients_are_best"] = loss.coefficients->is_best;
  return described;
}

class StepJob : public Job {
 public:
  StepJob(Request request, const Context& context)
      : request_(std::move(request)),
        task_(request_.make_task()),
        world_(context.world),
        solver_(request_.scheme, *task_, request_.choices, world_, context.profiler,
                kernels(context.instruction_set)) {
    const Region region(context.profiler, "solve");
    solver_.solve(request_.steps, request_.combine_every);
    context.world.drop_lost_ranks();
  }

  void run() override { solver_.combine(); }

  Verification verify() override {
    const Json verdict = from_an_active_rank([&] {
      found_ = inspect(solver_.combiner(),
                       [&](std::span<const double> point) { return task_->exact(point, request_.steps); });
      const Verification judged =
          request_.kind == TaskKind::advection ? judge_advection() : judge_interpolation();
      return Json{judged.method, std::min(judged.error, 1e300), judged.failure};
    });
    return {verdict[0], verdict[1], tolerance, verdict[2]};
  }

  Json result() override {
    return from_an_active_rank([&] {
      Json result{{"grids", 0}, {"groups", describe_groups(solver_.combiner().plan().groups())}};
      for (const Group& group : solver_.combiner().plan().groups())
        result["grids"] = result["grids"].get<std::size_t>() + group.grids.size();
      if (!request_.at.empty()) result["value"] = solver_.evaluate(request_.at).front();
      result["rms_error"] = rms_error();
      result["max"] = found_.largest;
      if (request_.kind == TaskKind::advection) result["mean"] = found_.mean;
      result["losses"] = Json::array();
      for (const Loss& loss : solver_.losses())
        result["losses"].push_back(describe_loss(request_.scheme, loss));
      return result;
    });
  }

  void write_outputs() override {}

  /// The timed steps run on the groups that are left.
  void revise(Forecast& forecast) const override {
    const Json left = from_an_active_rank([&] {
      Json groups = Json::array();
      for (std::size_t i = 0; !solver_.losses().empty() && i < solver_.losses().back().groups.size(); ++i) {
        const Group& group = solver_.losses().back().groups[i];
        groups.push_back(Json::array({group.parts, group.grids}));
      }
      return groups;
    });
    if (left.empty()) return;
    std::vector<Group> groups;
    for (const Json& group : left) groups.push_back({group[0], group[1]});
    const Forecast after = make_forecast(request_, groups);
    forecast.regions = after.regions;
    forecast.layout = after.layout;
  }

 private:
  /// For all ranks, of which those that were lost by request know nothing.
  Json from_an_active_rank(const std::function<Json()>& find) const {
    const std::string text = solver_.is_active() ? find().dump() : "";
    return Json::parse(world_.broadcast(text, world_.first_rank_where(solver_.is_active())));
  }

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
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
      sum += std::pow(
          values[i] - task_->exact(std::span(points).subspan(i * dimensions, dimensions), request_.steps), 2);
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
