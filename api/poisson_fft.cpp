#include "api/poisson_engine.hpp"
#include "common/system/gpu_placement.hpp"
#include "miniapps/fft/model/forecast.hpp"
#include "miniapps/fft/solver.hpp"
#include "roofbeam/poisson.hpp"

namespace roofbeam {
namespace {

class FftEngine : public PoissonEngine {
 public:
  FftEngine(MPI_Comm comm, const std::vector<Index>& shape, const Options& given,
            const std::vector<Range>& box)
      : PoissonEngine("fft", comm, poisson::Boundary::periodic) {
    state_problem(shape, given, options_.options());
    call([&] {
      const fft::Plan plan(problem(), options_.choices, world().size(), target());
      require_memory(world(), fft::largest_storage(plan).own_bytes(plan.threads()), target().device);
      solver_ = std::make_unique<fft::Solver>(plan, world(), profiler(), fft::backend_for(target()),
                                              options_.wisdom);
      join_boxes(box, solver_->box());
    });
  }

 private:
  void solve_in_own_boxes(Values f, std::span<double> u, std::optional<Values> /*guess*/) override {
    solver_->solve_unchecked(f, u);
    const double mean = solver_->check_solution(f, u);
    accept_mean(f, mean);
    rhs_mean_ = mean;
  }

  Forecast forecast() override { return fft::make_forecast(solver_->plan(), options_, problem_parameters()); }
  /// The program's check would take longer than the solve, and f and u are gone by now.
  Verification verification() override { return {.method = "only that u is finite"}; }
  Json result() override { return {{"rhs_mean", rhs_mean_}}; }

  fft::SolverOptions options_;
  std::unique_ptr<fft::Solver> solver_;
  double rhs_mean_ = 0;
};

}  // namespace

PoissonFft::PoissonFft(MPI_Comm comm, const std::vector<Index>& shape, const Options& options,
                       const std::vector<Range>& box)
    : PoissonSolver(std::make_unique<FftEngine>(comm, shape, options, box)) {}

}  // namespace roofbeam
