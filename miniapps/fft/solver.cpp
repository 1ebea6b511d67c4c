#include "miniapps/fft/solver.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/base/errors.hpp"
#include "common/parallel/thread_team.hpp"
#include "common/poisson/right_hand_side.hpp"

namespace roofbeam::fft {
namespace {

std::unique_ptr<Operations> agreed_operations(const Plan& plan, const Communicator& world, int threads,
                                              const Backend& backend, const WisdomFile& wisdom) {
  poisson::require_ranks(plan.ranks(), world.size());
  std::unique_ptr<Operations> operations;
  const auto make = [&] { operations = backend(plan, world.rank(), threads); };
  if (plan.transforms() == Transforms::fftw) {
    with_shared_wisdom(world, wisdom, make);
  } else {
    world.agree(make);
  }
  if (plan.transpose() == TransposeKind::alltoall && plan.grid().size() > 1 &&
      !operations->memory().is_open_to_mpi())
    throw InputError("the alltoall transpose needs memory that MPI can reach; use pipelined");
  return operations;
}

std::vector<double> on_host(const MemorySpace& space, std::span<const double> values) {
  std::vector<double> copy(values.size());
  space.copy(values.data(), copy.data(), std::ssize(values) * double_bytes);
  return copy;
}

}  // namespace

Solver::Solver(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend,
               const WisdomFile& wisdom)
    : plan_(plan),
      world_(world.handle()),
      profiler_(profiler),
      box_(plan.z_pencil(world.rank())),
      operations_(agreed_operations(plan, world, profiler.threads(), backend, wisdom)),
      pencils_(plan, world, operations_->memory()),
      zy_(plan, world.split(plan.row_of(world.rank())), pencils_, &PencilStorage::zy, profiler),
      yx_(plan,
          world.split(plan.is_in_grid(world.rank()) ? plan.column_of(world.rank()) : plan.grid().columns),
          pencils_, &PencilStorage::yx, profiler),
      starts_(pencils_.starts()),
      x_lines_(parts_at(pencils_.storage().x_lines, starts_)) {
  if (plan.is_in_grid(world.rank())) zy_.bind(starts_, operations_->memory());
}

Buffer<double> Solver::make_field() const {
  Buffer<double> field(operations_->memory());
  first_touch(plan_, field.space(), field.hold(volume(box_)), box_[0].size(),
              box_[1].size() * box_[2].size());
  return field;
}

/// u holds messages of the transposes between y and x or, on one rank, the x pencil itself.
void Solver::bind(std::span<double> u) {
  if (plan_.works_in_place()) {
    x_lines_.front().data = u.data();
    return;
  }
  void* start = u.data();
  std::size_t room = u.size_bytes();
  if (pencils_.storage().lengths[Home::solution] > 0) {
    std::align(cache_line_doubles * sizeof(double), sizeof(double), start, room);
  } else {
    start = starts_[Home::staging];
  }
  if (start == starts_[Home::solution] && !yx_.outer_parts().empty()) return;
  starts_[Home::solution] = static_cast<double*>(start);
  yx_.bind(starts_, operations_->memory());
  if (!plan_.works_in_solution()) return;
  scattered_planes_ = scattered_planes(plan_, starts_);
  x_lines_.front().scattered = scattered_planes_.data();
}

double Solver::solve(std::span<const double> f, std::span<double> u) {
  world_.agree([&] {
    if (std::ssize(f) != solution_size() || std::ssize(u) < solution_size()) {
      const bool f_fits = std::ssize(f) == solution_size();
      throw InputError(fmt::format("{} has {} values on rank {}, whose box has {}", f_fits ? "u" : "f",
                                   f_fits ? u.size() : f.size(), world_.rank(), solution_size()));
    }
    if (overlap(f, u.first(solution_size()))) throw InputError("f and u must not overlap");
  });
  solve_unchecked(f, u);
  return check_solution(f, u);
}

void Solver::solve_unchecked(std::span<const double> f, std::span<double> u) {
  if (!plan_.is_in_grid(world_.rank())) return;
  bind(u);
  // OpenMP would wake all threads for each pass, however few of them have work.
  const bool spares_threads = plan_.team() > 1 && plan_.team() < profiler_.threads();
  with_standing_team(spares_threads ? profiler_.threads() : 1, [&] { run_passes(f, u); });
}

void Solver::run_passes(std::span<const double> f, std::span<double> u) {
  using enum Direction;
  auto* const rhs = const_cast<double*>(f.data());  // Forward passes only read it.
  const auto computing = [&](std::string_view name) { return Region(profiler_, name, Activity::compute); };
  Operations& passes = *operations_;
  const PencilParts z_modes = plan_.works_in_place() ? x_lines_ : zy_.outer_parts();
  const PencilParts y_cells = plan_.works_in_place() ? x_lines_ : zy_.inner_parts();
  const PencilParts y_modes =
      plan_.works_in_place() || plan_.works_in_solution() ? x_lines_ : yx_.outer_parts();

  if (plan_.fused()) {
    yx_.forward("transpose_yx", [&](Range planes) {
      passes.fused_pass(computing("forward_zy"), forward, rhs, y_modes, planes);
    });
    passes.x_pass(computing("solve_x"), x_lines_);
    yx_.backward("transpose_xy", [&](Range planes) {
      passes.fused_pass(computing("backward_yz"), backward, u.data(), y_modes, planes);
    });
    return;
  }
  zy_.forward("transpose_zy",
              [&](Range planes) { passes.z_pass(computing("forward_z"), forward, rhs, z_modes, planes); });
  yx_.forward("transpose_yx", [&](Range planes) {
    passes.y_pass(computing("forward_y"), forward, y_cells, y_modes, planes);
  });
  passes.x_pass(computing("solve_x"), x_lines_);
  yx_.backward("transpose_xy", [&](Range planes) {
    passes.y_pass(computing("backward_y"), backward, y_cells, y_modes, planes);
  });
  zy_.backward("transpose_yz", [&](Range planes) {
    passes.z_pass(computing("backward_z"), backward, u.data(), z_modes, planes);
  });
}

double Solver::check_solution(std::span<const double> f, std::span<const double> u) const {
  const MemorySpace& space = operations_->memory();
  // Every value of u depends on every value of f, so the first shows whether f needs a search.
  const bool is_finite = solution_size() == 0 || std::isfinite(on_host(space, u.first(1)).front());
  const double mean = world_.reduced(is_finite ? operations_->dropped_mean() : HUGE_VAL, Reduction::sum);
  if (std::isfinite(mean)) return mean;
  world_.agree([&] { poisson::require_finite("f", box_, on_host(space, f)); });
  throw RunError("the solution overflows; scale f or the box");
}

}  // namespace roofbeam::fft
