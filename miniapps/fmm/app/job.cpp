#include "miniapps/fmm/app/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "miniapps/fmm/app/forecast.hpp"
#include "miniapps/fmm/app/particles.hpp"
#include "miniapps/fmm/model/forecast.hpp"
#include "miniapps/fmm/outcome.hpp"

namespace roofbeam::fmm {
namespace {

Particles obtain_particles(const Request& request, const Context& context) {
  const Region region(context.profiler, request.reads_files() ? "read" : "problem");
  return {request, context.world};
}

Plan plan_for(const Request& request, const Particles& particles, const Target& target) {
  Choices choices = request.solver.choices;
  choices.checks_gradient = !request.size;  // A Poisson problem's result is u alone.
  return Plan::for_points(choices, particles.all_sources(), particles.all_targets(), request.is_mutual(),
                          target);
}

class SumJob : public Job {
 public:
  SumJob(const Request& request, const Context& context)
      : request_(request),
        context_(context),
        particles_(obtain_particles(request, context)),
        solver_(plan_for(request, particles_, context.target), context.world, context.profiler,
                backend_for(context.target)) {
    solver_.foresee_in_place(particles_.sources(), particles_.charges());
  }

  void run() override {
    is_checked_ = false;
    const std::array points{particles_.sources(), particles_.targets()};
    solver_.build_in_place(std::span(points).first(request_.is_mutual() ? 1 : 2));
    solver_.sum_in_place(particles_.charges(), Results::in_rows(particles_.results()));
  }

  bool adapts() override {
    const Region region(context_.profiler, "accuracy");
    is_checked_ = true;
    return solver_.check_and_raise();
  }

  bool has_failed() override { return !solver_.failure().empty(); }

  Verification verify() override {
    errors_ = is_checked_ ? solver_.errors() : solver_.check().errors(particles_.results());
    Verification verdict = verification_of(solver_, errors_);
    if (has_failed()) {
      verdict.error = std::max(verdict.error, solver_.errors().bound());
      verdict.failure =
          fmt::format("{}, so nothing was written. {}", solver_.failure(), request_.solver.remedy(errors_));
    }
    return verdict;
  }

  Json result() override {
    Json result = particles_.describe_results();
    result.update(describe_errors(solver_, errors_));
    result.update(describe_tree(solver_.summation(), context_.world));
    return result;
  }

  void write_outputs() override { particles_.write_results(); }

  /// The formulas stay where they hold. Other trees are modelled from the lengths of their lists.
  void revise(Forecast& forecast) const override {
    const Communicator& world = context_.world;
    const Resources resources{world.size(), context_.profiler.threads()};
    const Census counted = census_over_ranks(solver_.summation(), world);
    Census census =
        fills_a_cube(request_) ? expected_census(request_, solver_.settings(), resources) : counted;
    census.idle_ranks = counted.idle_ranks;
    // The set-up and the first check were those of the first plan.
    auto outside = std::move(forecast.outside);
    forecast = make_forecast(request_, solver_.settings(), census, resources);
    forecast.outside = std::move(outside);
  }

 private:
  const Request& request_;
  Context context_;
  Particles particles_;
  Solver solver_;
  bool is_checked_ = false;  ///< Whether the solver has judged the very results that are there.
  DirectCheck::Errors errors_;
};

}  // namespace

std::unique_ptr<Job> make_job(const Request& request, const Context& context) {
  return std::make_unique<SumJob>(request, context);
}

}  // namespace roofbeam::fmm
