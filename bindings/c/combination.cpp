#include "roofbeam/combination.hpp"

#include <fmt/format.h>

#include <vector>

#include "bindings/c/calls.hpp"

using namespace roofbeam;

struct roofbeam_combi : c::Handle<Combination> {};

namespace {

/// What a roofbeam_grid's `internal` points to.
struct GridInUse {
  ComponentGrid* grid;
  std::string error;  ///< Of a call on it, which says more than the status that the task passes on.
};

void require_success(std::string_view function, int status, const std::string& error = {}) {
  if (status == ROOFBEAM_OK) return;
  const std::string message =
      error.empty() ? fmt::format("the task's {} failed with status {}", function, status) : error;
  if (status == ROOFBEAM_INPUT_ERROR) throw InputError(message);
  throw RunError(message);
}

void run_in_c(std::string_view function, ComponentGrid& grid, const std::function<int(roofbeam_grid*)>& run) {
  std::vector<roofbeam_range> own_points;
  for (const Range& points : grid.own_points()) own_points.push_back({points.begin, points.end});
  GridInUse in_use{&grid};
  roofbeam_grid view{std::ssize(own_points), grid.level().data(), own_points.data(),
                     grid.strides().data(),  grid.values(),       &in_use};
  const int status = run(&view);
  require_success(function, status, in_use.error);
}

CombinationTask task_from_c(const roofbeam_task* given) {
  const roofbeam_task in_c = given == nullptr ? roofbeam_task() : *given;
  CombinationTask task;
  if (in_c.first_run != nullptr) {
    task.first_run = [in_c](ComponentGrid& grid) {
      run_in_c("first_run", grid, [&](roofbeam_grid* view) { return in_c.first_run(view, in_c.user); });
    };
  }
  if (in_c.next_run != nullptr) {
    task.next_run = [in_c](ComponentGrid& grid, Range steps) {
      run_in_c("next_run", grid, [&](roofbeam_grid* view) {
        return in_c.next_run(view, steps.begin, steps.size(), in_c.user);
      });
    };
  }
  if (in_c.cost != nullptr) {
    task.cost = [in_c](std::span<const int> level, Index points) {
      double cost = 0;
      require_success("cost", in_c.cost(level.data(), std::ssize(level), points, &cost, in_c.user));
      return cost;
    };
  }
  return task;
}

int on_grid(const roofbeam_grid* view, const std::function<void(ComponentGrid&)>& step) {
  if (view == nullptr) return c::status_of([] { throw InputError("the grid is NULL"); });
  GridInUse& in_use = *static_cast<GridInUse*>(view->internal);
  const int status = c::status_of([&] { step(*in_use.grid); });
  if (status != ROOFBEAM_OK) in_use.error = roofbeam_last_error();
  return status;
}

}  // namespace

int roofbeam_grid_fill(roofbeam_grid* grid, double (*value_at)(const double* x, void* user), void* user) {
  return on_grid(grid, [&](ComponentGrid& component) {
    if (value_at == nullptr) throw InputError("value_at is NULL");
    component.fill([&](std::span<const double> x) { return value_at(x.data(), user); });
  });
}

int roofbeam_grid_neighbours(roofbeam_grid* grid, int axis, const double** before, const double** after,
                             int64_t* length) {
  return on_grid(grid, [&](ComponentGrid& component) {
    const ComponentGrid::Neighbours slices = component.neighbours(axis);  // First, since others wait for it.
    c::require({{"before", before}, {"after", after}, {"length", length}});
    *before = slices.before.data();
    *after = slices.after.data();
    *length = std::ssize(slices.before);
  });
}

int roofbeam_grid_group(const roofbeam_grid* grid, MPI_Comm* group) {
  return on_grid(grid, [&](const ComponentGrid& component) {
    c::require({{"group", group}});
    *group = component.group();
  });
}

int roofbeam_grid_group_f(const roofbeam_grid* grid, MPI_Fint* group) {
  return on_grid(grid, [&](const ComponentGrid& component) {
    c::require({{"group", group}});
    *group = communicator_to_fortran(component.group());
  });
}

ROOFBEAM_SHARED_CALLS(combi)

int roofbeam_combi_create(roofbeam_combi** solver, MPI_Comm comm, const char* options,
                          const roofbeam_task* task) {
  return c::create(solver, {}, [&] { return Combination(comm, options, task_from_c(task)); });
}

int roofbeam_combi_create_f(roofbeam_combi** solver, const MPI_Fint* comm, const char* options,
                            const roofbeam_task* task) {
  return c::create(solver, {},
                   [&] { return Combination(c::communicator_of(comm), options, task_from_c(task)); });
}

int roofbeam_combi_solve(roofbeam_combi* solver, int64_t steps) {
  return c::collective(solver, {}, [&](Combination& combination) { combination.solve(steps); });
}

int roofbeam_combi_evaluate(roofbeam_combi* solver, const double* points, int64_t points_length,
                            double* values, int64_t values_length) {
  const c::Pointers arrays{{"points", points, points_length}, {"values", values, values_length}};
  return c::collective(solver, arrays, [&](Combination& combination) {
    combination.evaluate(std::span(points, points_length), std::span(values, values_length));
  });
}

int roofbeam_combi_dimensions(const roofbeam_combi* solver, int64_t* dimensions) {
  return c::answer(solver, dimensions, &Combination::dimensions);
}

int roofbeam_combi_steps(const roofbeam_combi* solver, int64_t* steps) {
  return c::answer(solver, steps, &Combination::steps);
}
