#include "miniapps/combi/solver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "common/base/errors.hpp"

namespace roofbeam::combi {
namespace {

std::vector<double> within_domain(const Scheme& scheme, std::span<const double> points) {
  if (std::ssize(points) % scheme.dimensions() != 0) {
    throw InputError(fmt::format("{} coordinates are no whole number of points in {} dimensions",
                                 points.size(), scheme.dimensions()));
  }
  std::vector<double> inside(points.begin(), points.end());
  for (double& x : inside) x = scheme.within_domain(x);
  return inside;
}

void require_counts(Index steps, Index every) {
  if (steps < 0) throw InputError(fmt::format("the number of steps must not be negative, as {} is", steps));
  if (every < 0)
    throw InputError(fmt::format("the steps between combinations must not be negative, as {} is", every));
}

}  // namespace

void require_same_points(const Communicator& ranks, std::span<const double> points) {
  const std::string_view bytes(reinterpret_cast<const char*>(points.data()), points.size_bytes());
  const auto digest = static_cast<Index>(std::hash<std::string_view>()(bytes) / 2);
  if (!ranks.all_give_the_same(std::array{digest}))
    throw InputError("all ranks must evaluate at the same points");
}

Solver::Solver(const Scheme& scheme, const Task& task, Choices choices, const Communicator& world,
               Profiler& profiler, const Backend& backend, const std::optional<Target>& target)
    : scheme_(scheme),
      task_(task),
      choices_(std::move(choices)),
      target_(target ? *target : Target(profiler.threads())),
      bench_(std::make_unique<Workbench>(Workbench{profiler, backend(), kernels(InstructionSet::baseline)(),
                                                   TaskGuard(task.needs_guard())})),
      first_number_(world.rank()),
      costs_(agreed_costs(scheme, choices_.grids, costs_of(task, scheme), world)),
      groups_(arrange_groups(scheme, cost_by_member(), choices_, world.size())),
      numbers_(working_ranks(groups_)),
      has_bystanders_(!choices_.failures.empty() || std::ssize(numbers_) < world.size()) {
  check_failures(choices_, world.size(), std::numeric_limits<Index>::max());
  if (std::ranges::any_of(choices_.failures, &Failure::kills) && !Communicator::survives_lost_ranks())
    throw InputError("killing a rank needs an MPI that was launched with ULFM");
  const bool works = std::ranges::binary_search(numbers_, first_number_);
  ranks_ = std::make_unique<Communicator>(world.split(works ? 0 : 1));
  if (works) rebuild(recovers());
}

void Solver::solve(Index steps, Index every) {
  require_counts(steps, every);
  restart();
  if (steps == 0) {
    first_run();
    return;
  }
  advance(steps, every);
  if (!recovers()) return;
  // Later combinations need not keep a solution to recover from.
  solution_ = {};
  has_solution_.assign(groups_.size(), false);
  if (is_active()) rebuild(false);
}

void Solver::advance(Index steps, Index every, const Frame& last_combination) {
  require_counts(steps, every);
  if (steps > std::numeric_limits<Index>::max() - steps_taken())
    throw InputError(fmt::format("{} further steps are more than can be counted", steps));
  const Index last_step = steps_taken() + steps;
  last_step_ = last_step;
  if (!steps_taken_) start_again();
  if (is_active() && recovers() && !combiner_->plan().keeps_solution()) rebuild(true);
  const Frame earlier_combination = [this](const std::function<void()>& combination) {
    const Region region(bench_->profiler, "combine");
    combination();
  };
  for (bool is_done = false; is_active() && !is_done;) {
    bench_->profiler.report_progress([&] { return describe_steps(); });
    const Index from = combined_step_.value_or(0);
    const Range run{from, every == 0 ? last_step : from + std::min(last_step - from, every)};
    const Frame& frame = run.end == last_step && last_combination ? last_combination : earlier_combination;
    if (recovers()) {
      is_done = try_run_and_combine(run.end, frame) && run.end == last_step;
      continue;
    }
    if (!combined_step_) first_run();
    if (!run.empty()) next_run(run);
    if (!combine_with(scheme_.coefficients(), frame)) throw_task_error();
    combined_step_ = run.end;
    is_done = run.end == last_step;
  }
  has_run_ = true;
  steps_taken_ = last_step;
}

void Solver::restart() {
  has_run_ = false;
  steps_taken_.reset();
}

void Solver::first_run() {
  restart();
  if (is_active()) {
    const Region region(bench_->profiler, "first_run", Activity::compute);
    const bool is_done = may_run_together() && task_.first_run_together(region, combiner_->own().grids());
    if (!is_done && !run_task([&](Grid& grid) { start_grid(grid); })) throw_task_error();
  }
  has_run_ = true;
}

void Solver::next_run(Range steps) {
  require_first_run("next_run");
  if (steps.begin < 0 || steps.end < steps.begin)
    throw InputError(
        fmt::format("steps count upwards from 0, and not from {} to {}", steps.begin, steps.end));
  steps_taken_.reset();
  if (!is_active()) return;
  const Region region(bench_->profiler, "next_run", Activity::compute);
  if (may_run_together() && task_.next_run_together(region, combiner_->own().grids(), steps)) return;
  if (!run_task([&](Grid& grid) { task_.next_run(grid, steps); })) throw_task_error();
}

void Solver::combine() {
  require_first_run("combine");
  if (is_active() && !combine_with(scheme_.coefficients(), [](const auto& combination) { combination(); }))
    throw_task_error();
}

std::vector<double> Solver::evaluate(std::span<const double> points) {
  require_first_run("evaluate");
  if (is_active()) require_same_points(*ranks_, points);
  const std::vector<double> inside = within_domain(scheme_, points);
  if (!is_active()) return {};
  const Region region(bench_->profiler, "evaluate", Activity::compute);
  GridSet& own = combiner_->own();
  own.refresh_grid_ghosts();
  std::vector<double> values = bench_->operations->interpolate(region, own.seat(), own.fields(), inside);
  ranks_->all_reduce(values, Reduction::sum);
  if (bench_->guard.is_on() &&
      !std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw RunError("the combined solution is not finite, since the grids' values are too large");
  return values;
}

Combiner& Solver::combiner() const {
  if (!is_active()) throw InputError("this rank is idle or was lost, and has no grids");
  return *combiner_;
}

std::function<double(int)> Solver::cost_by_member() const {
  return [this](int member) { return costs_[member]; };
}

void Solver::require_first_run(std::string_view call) const {
  if (!has_run_)
    throw InputError(
        fmt::format("the grids have no values before a solve or a first_run, and {} needs them", call));
}

std::string Solver::describe_steps() const {
  return fmt::format("step {} of {}", combined_step_.value_or(0), last_step_);
}

void Solver::start_grid(Grid& grid) const {
  grid.clear();
  bench_->profiler.count({.bytes = 2 * grid.field().size * double_bytes});
  task_.first_run(grid);
}

bool Solver::run_task(const std::function<void(Grid&)>& on_grid) {
  bench_->guard.begin_run();
  GridSet& own = combiner_->own();
  Index begun = 0;
  own.for_each_grid([&](Grid& grid) {
    if (++begun > 1) {
      bench_->profiler.report_progress(
          [&] { return fmt::format("{}, grid {} of {}", describe_steps(), begun, own.fields().size()); });
    }
    bench_->guard.work(grid.ranks(), [&] { on_grid(grid); });
  });
  return !bench_->guard.any_has_failed(*ranks_);
}

bool Solver::combine_with(const std::vector<int>& coefficients, const Frame& frame) {
  std::optional<int> spoilt;
  frame([&] { spoilt = combiner_->combine(coefficients); });
  if (spoilt) {
    bench_->guard.keep_error(std::make_exception_ptr(
        RunError(fmt::format("the task has left a value that is not finite on the grid of level {}",
                             fmt::join(scheme_.levels()[*spoilt], ",")))));
  }
  return !bench_->guard.any_has_failed(*ranks_);
}

void Solver::throw_task_error() {
  restart();
  is_failing_ = false;
  throw_together(*ranks_, bench_->guard.take_error(), first_number_);
}

void Solver::drop_combiner() {
  if (combiner_) kept_ = combiner_->own().release();
  combiner_.reset();
}

void Solver::rebuild(bool keep_solution) {
  drop_combiner();
  combiner_ = std::make_unique<Combiner>(Plan(scheme_, groups_, choices_.variant, keep_solution, target_),
                                         *ranks_, *bench_, kept_);
  kept_.clear();
}

}  // namespace roofbeam::combi
