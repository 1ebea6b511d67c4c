#include "roofbeam/combination.hpp"

#include <fmt/format.h>

#include "api/component_grid.hpp"
#include "api/engine.hpp"
#include "common/base/thrown.hpp"
#include "common/system/memory.hpp"
#include "miniapps/combi/model/forecast.hpp"
#include "miniapps/combi/options.hpp"
#include "miniapps/combi/outcome.hpp"

namespace roofbeam {
namespace {

class CombinationEngine : public Engine, private combi::Task {
 public:
  CombinationEngine(MPI_Comm comm, const Options& given, CombinationTask task)
      : Engine("combi", comm), task_(std::move(task)) {
    bool periodic = false;
    const Option periodic_option{"periodic", "", "Whether the grids wrap around",
                                 [&](const std::string& /*text*/) { periodic = true; }};
    configure(given, joined({options_.options(), {periodic_option}}));
    call([&] {
      world().agree([&] {
        if (!task_.first_run) throw InputError("the task has no first_run");
        scheme_ = std::make_unique<combi::Scheme>(options_.scheme(periodic));
        choices_ = options_.resolve(world().size(), combi::most_steps, false);
      });
    });
    // The task is asked only here, where its exceptions pass as they are.
    costs_ =
        agreed_costs(*scheme_, choices_.grids, [this](int member) { return callers_cost(member); }, world());
    outside_job("set_up", [&] {
      first_groups_ = arrange_groups(*scheme_, *this, choices_, world().size());
      const combi::Plan plan(*scheme_, first_groups_, choices_.variant, recovers(), target());
      require_memory(world(), make_forecast(plan, choices_).array_bytes);
      solver_ = std::make_unique<combi::Solver>(*scheme_, static_cast<const Task&>(*this), choices_, world(),
                                                profiler(), combi::backend_for(target()), target());
    });
  }

  void solve(Index steps) {
    require_outside_callback();
    std::array<Index, 3> most{steps, ~steps, steps > 0 && !task_.next_run ? 1 : 0};
    world().all_reduce(most, Reduction::max);
    if (most[0] != ~most[1]) throw InputError("all ranks must take the same number of steps");
    if (most[2] != 0) throw InputError("the task has no next_run, so it can take no steps");
    through_solver([&] {
      solver_->advance(steps, options_.steps_between_combinations(),
                       [this](const std::function<void()>& combination) { part_of_job(combination); });
    });
    job([] {});  // Once on every rank, also where a loss has repeated or skipped the combination.
  }

  void evaluate(std::span<const double> points, std::span<double> values) {
    require_outside_callback();
    world().agree([&] {
      if (std::ssize(points) != dimensions() * std::ssize(values)) {
        throw InputError(fmt::format("{} values need {} coordinates in {} dimensions, and there are {}",
                                     values.size(), values.size() * dimensions(), dimensions(),
                                     points.size()));
      }
    });
    if (solver_->has_bystanders()) combi::require_same_points(world(), points);
    std::vector<double> found;
    through_solver([&] { found = solver_->evaluate(points); });
    if (solver_->has_bystanders()) combi::share_values(world(), values.size(), found);
    std::ranges::copy(found, values.begin());
  }

  int dimensions() const { return scheme_->dimensions(); }
  Index steps() const { return solver_->steps_taken(); }

 private:
  bool recovers() const { return choices_.recovery != combi::Recovery::none; }

  double callers_cost(int member) const {
    const combi::Level& level = scheme_->levels()[member];
    const Index points = scheme_->grid_points(member);
    return task_.cost ? task_.cost(level, points) : Task::cost(level, points);
  }

  /// A task's exception passes as it is, without the respelling of `call`.
  void through_solver(const std::function<void()>& step) {
    std::exception_ptr error;
    call([&] { error = thrown_by(step); });
    if (error) drop_solve();
    if (recovers()) drop_lost_ranks();
    if (solver_->has_bystanders()) share_error(*solver_, world(), error);
    if (error) std::rethrow_exception(error);
  }

  template <class Callback, class... More>
  void call_back(const Callback& callback, combi::Grid& grid, More... more) const {
    ComponentGridView view(grid, solver_->combiner().membership().for_task.handle(), room_);
    const InCallback scope(*this);
    callback(view, more...);
  }

  void first_run(combi::Grid& grid) const override { call_back(task_.first_run, grid); }
  void next_run(combi::Grid& grid, Range steps) const override { call_back(task_.next_run, grid, steps); }

  double cost(const combi::Level& level, Index /*points*/) const override {
    return costs_[scheme_->find(level)];
  }

  bool needs_guard() const override { return true; }

  Forecast forecast() override {
    Forecast made = make_forecast(current_plan(*solver_, world()), choices_);
    made.assumptions.clear();  // The groups are the real ones.
    made.parameters = options_.parameters(*scheme_, choices_, first_groups_);
    made.parameters["periodic"] = scheme_->axes().front().periodic;
    return made;
  }

  Verification verification() override {
    if (solver_->has_values()) return {"the task's values are finite"};
    return {"the task's values are finite", 1, 0, "the task failed in the latest solve"};
  }

  Json result() override {
    Json described = describe_result(*solver_, world());
    described["steps"] = steps();
    return described;
  }

  CombinationTask task_;
  combi::SolverOptions options_;
  std::unique_ptr<combi::Scheme> scheme_;
  combi::Choices choices_;
  std::vector<double> costs_;  ///< By member.
  std::vector<combi::Group> first_groups_;
  std::unique_ptr<combi::Solver> solver_;
  mutable ComponentGridView::Room room_;
};

CombinationEngine& as_combination(Engine& engine) { return static_cast<CombinationEngine&>(engine); }

}  // namespace

Combination::Combination(MPI_Comm comm, const Options& options, CombinationTask task)
    : AnySolver(std::make_unique<CombinationEngine>(comm, options, std::move(task))) {}

void Combination::solve(Index steps) { as_combination(engine()).solve(steps); }

void Combination::evaluate(std::span<const double> points, std::span<double> values) {
  as_combination(engine()).evaluate(points, values);
}

int Combination::dimensions() const { return as_combination(engine()).dimensions(); }

Index Combination::steps() const { return as_combination(engine()).steps(); }

}  // namespace roofbeam
