#include "miniapps/combi/solver.hpp"

#include <numeric>

namespace roofbeam::combi {

std::vector<Group> arrange_groups(const Scheme& scheme, const Task& task, const Choices& choices,
                                  Index ranks) {
  std::vector<int> grids;
  for (int member = 0; member < std::ssize(scheme.levels()); ++member) {
    if (choices.grids == GridChoice::all || scheme.coefficients()[member] != 0) grids.push_back(member);
  }
  // A second group keeps the solution that the first loses.
  std::vector<Group> groups =
      choices.groups.empty()
          ? choose_groups(scheme, ranks, std::ssize(grids), choices.recovery == Recovery::none ? 1 : 2)
          : parse_groups(choices.groups, scheme, ranks);
  assign_grids(grids, choices.assignment, costs_of(task, scheme), groups);
  return groups;
}

Solver::Solver(const Scheme& scheme, const Task& task, Choices choices, const Communicator& world,
               Profiler& profiler, const Kernels& kernels)
    : scheme_(scheme),
      task_(task),
      choices_(std::move(choices)),
      profiler_(profiler),
      kernels_(kernels),
      ranks_(std::make_unique<Communicator>(world.split(0))),
      first_number_(world.rank()),
      numbers_(world.size()),
      groups_(arrange_groups(scheme, task, choices_, world.size())) {
  std::iota(numbers_.begin(), numbers_.end(), 0);
  rebuild(choices_.recovery != Recovery::none);
}

void Solver::drop_combiner() {
  for (std::size_t i = 0; combiner_ && i < combiner_->own().grids().size(); ++i) {
    Grid& grid = combiner_->own().grids()[i];
    kept_[grid.member()] = grid.release();
  }
  combiner_.reset();
}

void Solver::rebuild(bool keep_solution) {
  drop_combiner();
  // Variant 1 leaves the solution with the leaders, whose parts change with the groups.
  const Variant variant = keep_solution && choices_.variant == Variant::gather_grids
                              ? Variant::gather_surpluses
                              : choices_.variant;
  combiner_ = std::make_unique<Combiner>(Plan(scheme_, groups_, variant, keep_solution), *ranks_, profiler_,
                                         kernels_, kept_);
  kept_.clear();
}

void Solver::first_run() {
  const Region region(profiler_, "first_run", Activity::compute);
  for (Grid& grid : combiner_->own().grids()) task_.first_run(grid);
}

void Solver::next_run(Range steps) {
  const Region region(profiler_, "next_run", Activity::compute);
  for (Grid& grid : combiner_->own().grids()) task_.next_run(grid, steps);
}

void Solver::combine() {
  if (is_active()) combiner_->combine(scheme_.coefficients());
}

std::vector<double> Solver::evaluate(std::span<const double> points) {
  if (!is_active()) return {};
  const Region region(profiler_, "evaluate", Activity::compute);
  const Index dimensions = scheme_.dimensions();
  std::vector<double> values(points.size() / dimensions);
  combiner_->own().refresh_grid_ghosts();
  region.parallel([&](Worker& worker) {
    const Range mine = worker.share({0, std::ssize(values)});
    for (const Grid& grid : combiner_->own().grids()) {
      for (Index i = mine.begin; i < mine.end; ++i)
        values[i] += scheme_.coefficients()[grid.member()] *
                     grid.interpolate(points.subspan(i * dimensions, dimensions));
    }
  });
  ranks_->all_reduce(values, Reduction::sum);
  return values;
}

void Solver::solve(Index steps, Index every) {
  const auto run_from = [&](Index step) {
    return Range{step, every == 0 ? steps : std::min(steps, step + every)};
  };
  if (choices_.recovery == Recovery::none) {
    first_run();
    for (Index step = 0; step < steps; step = run_from(step).end) {
      next_run(run_from(step));
      const Region region(profiler_, "combine");
      combine();
    }
    return;
  }
  start_again();
  while (is_active() && combined_step_ < steps) try_run_and_combine(run_from(combined_step_).end);
  solution_ = {};
  if (is_active()) rebuild(false);
}

}  // namespace roofbeam::combi
