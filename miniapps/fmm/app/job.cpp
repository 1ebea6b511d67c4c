#include "miniapps/fmm/app/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/measure/transfers.hpp"
#include "common/system/gpu.hpp"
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

/// The particles where the solver computes: as they are, or on a GPU as copies.
class PlacedParticles {
 public:
  PlacedParticles(const Particles& particles, bool is_mutual, const Context& context)
      : particles_(particles), profiler_(context.profiler), memory_(memory_of(context.target.device)) {
    context.world.agree([&] {
      sources = place(particles.sources());
      targets = is_mutual ? sources : place(particles.targets());
      results = is_on_host() ? particles.results() : copies_.emplace_back(4 * targets.count, memory_).span();
    });
    charges = {sources.count > 0 ? sources.first + 3 : nullptr, sources.count, sources.stride};
  }

  void fetch_results() const {
    if (!is_on_host()) copy_to_host(profiler_, memory_, results.data(), particles_.results());
  }

  Strided sources;
  Strided targets;
  Strided charges;
  std::span<double> results;

 private:
  bool is_on_host() const { return &memory_ == &host_memory(); }

  Strided place(const Strided& rows) {
    if (is_on_host()) return rows;
    double* const copy = copies_.emplace_back(rows.count * rows.stride, memory_).data();
    copy_to_gpu(profiler_, memory_, {rows[0], rows[rows.count]}, copy);
    return {copy, rows.count, rows.stride};
  }

  const Particles& particles_;
  Profiler& profiler_;
  const MemorySpace& memory_;
  std::vector<Array> copies_;
};

class SumJob : public Job {
 public:
  SumJob(const Request& request, const Context& context)
      : request_(request),
        context_(context),
        particles_(obtain_particles(request, context)),
        placed_(particles_, request.is_mutual(), context),
        solver_(plan_for(request, particles_, context.target), context.world, context.profiler,
                backend_for(context.target)) {
    solver_.foresee_in_place(placed_.sources, placed_.charges);
  }

  void run() override {
    is_checked_ = false;
    const std::array points{placed_.sources, placed_.targets};
    solver_.build_in_place(std::span(points).first(request_.is_mutual() ? 1 : 2));
    solver_.sum_in_place(placed_.charges, Results::in_rows(placed_.results));
  }

  bool adapts() override {
    const Region region(context_.profiler, "accuracy");
    is_checked_ = true;
    return solver_.check_and_raise();
  }

  bool has_failed() override { return !solver_.failure().empty(); }

  Verification verify() override {
    placed_.fetch_results();
    errors_ = is_checked_ ? solver_.errors() : solver_.check().errors(placed_.results);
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
  PlacedParticles placed_;
  Solver solver_;
  bool is_checked_ = false;  ///< Whether the solver has judged the very results that are there.
  DirectCheck::Errors errors_;
};

}  // namespace

std::unique_ptr<Job> make_job(const Request& request, const Context& context) {
  return std::make_unique<SumJob>(request, context);
}

}  // namespace roofbeam::fmm
