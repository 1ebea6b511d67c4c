#include "api/poisson_engine.hpp"
#include "common/system/gpu_placement.hpp"
#include "miniapps/mg/model/forecast.hpp"
#include "miniapps/mg/outcome.hpp"
#include "roofbeam/poisson.hpp"

namespace roofbeam {
namespace {

class MultigridEngine : public PoissonEngine {
 public:
  MultigridEngine(MPI_Comm comm, const std::vector<Index>& shape, const Options& given,
                  const std::vector<Range>& box)
      : PoissonEngine("mg", comm, poisson::Boundary::dirichlet) {
    state_problem(shape, given, options_.options(shape.size()));
    if (!options_.grid.empty()) options_.choices.grid = grid().for_solver(options_.grid, Index{1});
    outside_job("set_up", [&] {
      solver_ = make_solver(false);
      join_boxes(box, solver_->box());
    });
  }

  void set_coefficient(Values callers_k) {
    take_coefficient(callers_k, [&](Values k) {
      // The first k needs another plan, with the same boxes. The old solver stays until k has been accepted.
      auto first = has_coefficient_ ? nullptr : make_solver(true);
      (first ? first : solver_)->set_coefficient(k);
      if (first) solver_ = std::move(first);
      has_coefficient_ = true;
    });
  }

  const mg::Progress& latest() const { return latest_; }

 private:
  /// The latest solve that succeeded.
  struct Success {
    bool had_coefficient = false;
    mg::Progress progress;
    Verification verification;
    std::array<double, 2> range_of_u{};
    double rhs_mean = 0;
  };

  mg::Plan make_plan(bool has_coefficient) const {
    mg::Choices choices = options_.choices;
    choices.variable = has_coefficient;
    return {problem(), choices, world().size(), target()};
  }

  std::unique_ptr<mg::Solver> make_solver(bool has_coefficient) {
    mg::Plan plan = make_plan(has_coefficient);
    require_memory(world(), mg::array_bytes(plan), target().device);
    return std::make_unique<mg::Solver>(std::move(plan), world(), profiler(), mg::backend_for(target()));
  }

  void solve_in_own_boxes(Values f, std::span<double> u, std::optional<Values> guess) override {
    try {
      success_.verification =
          solver_->solve(f, u, guess, options_.goal(), [&](double mean) { accept_mean(f, mean); });
    } catch (const RunError&) {
      latest_ = solver_->progress();
      throw;
    }
    success_.had_coefficient = has_coefficient_;
    success_.progress = latest_ = solver_->progress();
    success_.range_of_u = solver_->range_of_u();
    success_.rhs_mean = solver_->rhs_mean();
  }

  Forecast forecast() override {
    Json stated = problem_parameters();
    stated["coefficient"] = success_.had_coefficient ? Json("the caller's") : Json();
    return mg::make_forecast(make_plan(success_.had_coefficient), options_, stated, &success_.progress);
  }
  Verification verification() override { return success_.verification; }
  Json result() override {
    return mg::describe_result(success_.progress, options_.goal(), success_.range_of_u, success_.rhs_mean);
  }

  mg::SolverOptions options_;
  std::unique_ptr<mg::Solver> solver_;
  bool has_coefficient_ = false;
  mg::Progress latest_;
  Success success_;
};

MultigridEngine& as_multigrid(Engine& engine) { return static_cast<MultigridEngine&>(engine); }

}  // namespace

PoissonMultigrid::PoissonMultigrid(MPI_Comm comm, const std::vector<Index>& shape, const Options& options,
                                   const std::vector<Range>& box)
    : PoissonSolver(std::make_unique<MultigridEngine>(comm, shape, options, box)) {}

void PoissonMultigrid::set_coefficient(std::span<const double> k) {
  as_multigrid(engine()).set_coefficient(k);
}

void PoissonMultigrid::solve(std::span<const double> f, std::span<double> u, std::span<const double> guess) {
  as_multigrid(engine()).solve(f, u, guess);
}

Index PoissonMultigrid::cycles() const { return as_multigrid(engine()).latest().cycles(); }
double PoissonMultigrid::residual() const { return as_multigrid(engine()).latest().residual(); }

}  // namespace roofbeam
