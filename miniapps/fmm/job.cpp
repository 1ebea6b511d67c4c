#include "miniapps/fmm/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "miniapps/fmm/direct_check.hpp"
#include "miniapps/fmm/forecast.hpp"
#include "miniapps/fmm/particles.hpp"
#include "miniapps/fmm/solver.hpp"

namespace roofbeam::fmm {
namespace {

Particles read_particles(const Request& request, const Context& context) {
  const Region region(context.profiler, "read");
  return {request, context.world};
}

class SumJob : public Job {
 public:
  SumJob(const Request& request, const Context& context)
      : request_(request),
        context_(context),
        kernels_(kernels(context.instruction_set)),
        particles_(read_particles(request, context)),
        aim_(request.choices) {
    const Region region(context.profiler, "operators");
    set_up(settings_for(aim_));
  }

  void run() override {
    if (request_.is_mutual()) {
      solver_->build(particles_.sources());
    } else {
      solver_->build(particles_.sources(), particles_.targets());
    }
    solver_->evaluate(particles_.charges(), particles_.results());
  }

  bool adapts() override {
    // Other targets than the sample's may be worse off.
    constexpr double safe_share = 0.7;
    const double tolerance = request_.choices.tolerance;
    const double before = errors_.strictest;
    errors_ = errors();
    const double error = errors_.strictest;
    const bool is_stuck = !solver_->settings().is_single() && error > 0.7 * before;
    if (error <= safe_share * tolerance || std::isinf(error) || is_stuck || request_.choices.order)
      return false;
    aim_.tolerance *= std::min(0.3, tolerance / 4 / error);
    // Double precision takes twice as long, so a near miss first tries without it.
    const bool stays_single = solver_->settings().is_single() && raises_ == 0 && error < 4 * tolerance;
    aim_.precision = stays_single ? Precision::single_precision : request_.choices.precision;
    const Settings raised = settings_for(aim_);
    if (raised.method.order == solver_->settings().method.order &&
        raised.arithmetic == solver_->settings().arithmetic)
      return false;
    set_up(raised);
    ++raises_;
    return true;
  }

  bool has_failed() override { return errors_.larger() > request_.choices.tolerance; }

  Verification verify() override {
    errors_ = errors();
    Verification verdict{fmt::format("the {} sum at {} targets", request_.choices.period ? "Ewald" : "direct",
                                     check_->sample_size()),
                         errors_.larger(), request_.choices.tolerance};
    verdict.failure = std::isinf(verdict.error) ? "the result overflows; scale the charges or the coordinates"
                                                : diagnosis(verdict.error);
    return verdict;
  }

  Json result() override {
    const Communicator& world = context_.world;
    const Tree& tree = solver_->tree();
    const Halo& halo = solver_->halo();
    Index leaves = 0;
    Index depth = 0;
    for (const Node& node : tree.nodes) {
      if (node.is_leaf() && tree.owns(node)) ++leaves;
      depth = std::max<Index>(depth, node.level);
    }
    depth = world.reduced(depth, Reduction::max);
    std::vector<Index> received(depth + 1);
    for (const int number : halo.multipoles.received.nodes()) ++received[tree.nodes[number].level];
    world.all_reduce(received, Reduction::max);
    Json result = particles_.describe_results();
    result.update(
        Json{{"potential_error", errors_.potential},
             {"gradient_error", errors_.gradient},
             {"raises", raises_},
             {"depth", depth},
             {"leaves", world.reduced(leaves, Reduction::sum)},
             {"pairs", world.reduced(solver_->counts().pairs, Reduction::sum)},
             {"m2l_pairs", world.reduced(solver_->counts().m2l, Reduction::sum)},
             {"halo_leaves", world.reduced<Index>(std::ssize(halo.sources.received.nodes()), Reduction::max)},
             {"halo_multipoles", received}});
    if (request_.size) result.erase("gradient_error");
    return result;
  }

  void write_outputs() override { particles_.write_results(); }

  /// The formulas stay where they hold. Other trees are modelled from the lengths of their lists.
  void revise(Forecast& forecast) const override {
    const Communicator& world = context_.world;
    const Resources resources{world.size(), context_.profiler.threads()};
    models::FmmCensus census = fills_a_cube(request_)
                                   ? expected_census(request_, solver_->settings(), resources)
                                   : solver_->census();
    if (!fills_a_cube(request_)) {
      for (double* total : census.totals()) *total = world.reduced(*total, Reduction::sum);
      world.all_reduce(census.m2l, Reduction::sum);
    }
    forecast = make_forecast(request_, solver_->settings(), census, resources);
  }

 private:
  Settings settings_for(const Choices& choices) const {
    return {choices, particles_.all_sources(), request_.is_mutual()};
  }

  void set_up(const Settings& settings) {
    solver_.reset();
    context_.world.agree(
        [&] { solver_ = std::make_unique<Solver>(settings, context_.world, context_.profiler, kernels_); });
    return_freed_memory();
  }

  DirectCheck::Errors errors() {
    if (!check_)
      check_ = std::make_unique<DirectCheck>(context_.world, kernels_, solver_->settings(),
                                             particles_.sources(), particles_.targets());
    return request_.size ? check_->errors_of_field(particles_.results())
                         : check_->errors(particles_.results());
  }

  std::string diagnosis(double error) const {
    const Choices& choices = request_.choices;
    const Settings& settings = solver_->settings();
    std::string_view remedy = "The exact values may cancel down to rounding";
    if (choices.m2l != models::M2l::compressed) remedy = "The default --m2l reaches further";
    if (choices.precision == Precision::single_precision) remedy = "Leave out --precision";
    if (choices.order) remedy = "Raise --order, or leave it out";
    return fmt::format(
        "the error is {:.2g} at order {}, above the tolerance {:g}, so nothing was written. {}", error,
        settings.method.order, choices.tolerance, remedy);
  }

  const Request& request_;
  Context context_;
  Kernels kernels_;
  Particles particles_;
  Choices aim_;  ///< The user's, with a lower tolerance after each raise.
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<DirectCheck> check_;
  DirectCheck::Errors errors_{.strictest = HUGE_VAL};
  Index raises_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_job(const Request& request, const Context& context) {
  return std::make_unique<SumJob>(request, context);
}

}  // namespace roofbeam::fmm
