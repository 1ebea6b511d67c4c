#include "miniapps/mg/app/job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/io/npy_field.hpp"
#include "common/measure/transfers.hpp"
#include "common/poisson/built_in.hpp"
#include "common/poisson/right_hand_side.hpp"
#include "miniapps/mg/model/forecast.hpp"
#include "miniapps/mg/outcome.hpp"

namespace roofbeam::mg {
namespace {

class SolveJob : public Job {
 public:
  SolveJob(const Request& request, const Plan& plan, const Context& context)
      : request_(request),
        plan_(plan),
        world_(context.world),
        profiler_(context.profiler),
        solver_(plan, world_, context.profiler, backend_for(context.target)) {
    if (plan.choices().variable) {
      solver_.set_coefficient(
          [&](std::span<double> k) {
            const Region region(profiler_, "read");
            read_field(world_, request.coefficient, request.coefficient_header, solver_.box(), k);
          },
          fmt::format("'{}'", request.coefficient));
    }
    solver_.set_right_hand_side([&](std::span<double> f) {
      const HostValues on_host(profiler_, solver_.memory(), f);
      fill_right_hand_side(on_host.span());
      on_host.store();
    });
  }

  void run() override { progress_ = solver_.solve(request_.solver.goal()); }

  bool has_failed() override { return progress_.ending != Ending::converged && !verdict().passed(); }

  Verification verify() override {
    Verification found = verdict();
    const std::span<const double> u = solver_.take_iterate();
    world_.agree([&] { solution_ = on_host_.emplace(profiler_, solver_.memory(), u).fetch(); });
    if (!found.passed() || !solver_.overflows()) return found;
    return {found.method, HUGE_VAL, found.tolerance, std::string(overflow_message)};
  }

  Json result() override {
    Json result = describe_result(progress_, request_.solver.goal(), solver_.range_of_u(), mean_);
    if (request_.field.rhs().empty() && !plan_.choices().variable) {
      const Region region(profiler_, "error");
      result["error"] = built_in().error(world_, solution_);
    }
    return result;
  }

  void write_outputs() override {
    const std::string& output = request_.field.output();
    if (!output.empty()) write_box(world_, output, request_.field.file_shape(), solver_.box(), solution_);
  }

  void revise(Forecast& forecast) const override {
    revise_forecast(forecast, plan_, progress_.cycles(), progress_.effort);
    model_coarsening(forecast, plan_, progress_.effort.census);
  }

 private:
  void fill_right_hand_side(std::span<double> f) {
    const Region region(profiler_, request_.field.rhs().empty() ? "problem" : "read");
    if (request_.field.rhs().empty()) {
      built_in().fill(f);
    } else {
      mean_ = poisson::read_right_hand_side(world_, request_.field, solver_.box(), f);
    }
  }

  poisson::BuiltInProblem built_in() const {
    return {request_.field.example(), request_.field.problem(), poisson::Operator::fd2, solver_.box()};
  }

  /// Every repeat has the same result.
  const Verification& verdict() {
    if (!verdict_) verdict_ = solver_.verdict();
    return *verdict_;
  }

  const Request& request_;
  Plan plan_;
  const Communicator& world_;
  Profiler& profiler_;
  Solver solver_;
  std::optional<HostValues> on_host_;
  std::span<const double> solution_;
  double mean_ = 0;
  Progress progress_;
  std::optional<Verification> verdict_;
};

}  // namespace

std::unique_ptr<Job> make_job(const Request& request, const Plan& plan, const Context& context) {
  return std::make_unique<SolveJob>(request, plan, context);
}

}  // namespace roofbeam::mg
