#include "miniapps/fft/solver.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "common/base/errors.hpp"
#include "common/poisson/right_hand_side.hpp"

namespace roofbeam::fft {
namespace {

/// Beyond this many bytes for each thread, what a pass writes has left the caches before the next reads it.
constexpr Index cached_bytes = 16'000'000;

Index space_per_thread(const Storage& storage) {
  return storage.tile_per_thread + round_up(storage.planes_per_thread, cache_line_doubles);
}

Plan for_ranks_of(const Communicator& world, const Plan& plan) {
  world.agree([&] { poisson::require_ranks(plan.grid().rows * plan.grid().columns, world.size()); });
  return plan;
}

}  // namespace

Solver::Solver(const Plan& plan, const Communicator& world, Profiler& profiler, Kernels kernels)
    : plan_(for_ranks_of(world, plan)),
      world_(world.handle()),
      profiler_(profiler),
      kernels_(kernels),
      box_(plan.z_pencil(world.rank())),
      storage_(storage_of(plan, world.rank())),
      residence_(storage_.bytes(plan.threads()) > cached_bytes * plan.threads() ? Residence::memory
                                                                                : Residence::cache),
      zy_(plan, world.split(plan.row_of(world.rank())), layout_zy(plan, world.rank()), profiler),
      yx_(plan, world.split(plan.column_of(world.rank())), layout_yx(plan, world.rank()), profiler) {
  world.agree([&] {
    for (int axis = 0; axis < 3; ++axis)
      axes_.emplace_back(plan.problem().axes[axis], plan.op(), plan.radices(axis));
    pencil_ = Array(storage_.pencil);
    staging_ = Array(storage_.staging);
    thread_space_ = Array(profiler.threads() * space_per_thread(storage_));
    tabulate_eigenvalues(world.rank());
  });
}

void Solver::solve(std::span<const double> f, std::span<double> u) {
  world_.agree([&] {
    if (std::ssize(f) != storage_.field && std::ssize(f) != storage_.solution)
      throw InputError(fmt::format("f has {} values on rank {}, whose box has {}", f.size(), world_.rank(),
                                   storage_.field));
    if (std::ssize(u) < storage_.solution)
      throw InputError(fmt::format("u has {} values on rank {}, and needs solution_size(), which is {}",
                                   u.size(), world_.rank(), storage_.solution));
    if (overlap(f.first(storage_.field), u.first(storage_.solution)))
      throw InputError("f and u must not overlap");
  });
  solve_unchecked(f, u);
  // Every value of u depends on every value of f, so the first shows whether f needs a search.
  if (world_.first_rank_where(storage_.field > 0 && !std::isfinite(u.front())) == world_.size()) return;
  world_.agree([&] { poisson::require_finite("f", box_, f.first(storage_.field)); });
  throw RunError("the solution overflows; scale f or the box");
}

void Solver::solve_unchecked(std::span<const double> f, std::span<double> u) {
  const Field rhs{const_cast<double*>(f.data()), residence_};  // Forward passes only read it.
  const Field solution{u.data(), residence_};
  using enum Direction;
  if (plan_.fused()) {
    yx_.bind(staging_.data(), pencil_.data());
    yx_.forward("transpose_yx", [&](Range planes) { fused_pass("forward_zy", forward, rhs, planes); });
    x_pass();
    yx_.backward("transpose_xy",
                 [&](Range planes) { fused_pass("backward_yz", backward, solution, planes); });
  } else {
    zy_.bind(staging_.data(), pencil_.data());
    yx_.bind(staging_.data(), u.data());
    zy_.forward("transpose_zy", [&](Range planes) { z_pass("forward_z", forward, rhs, planes); });
    yx_.forward("transpose_yx", [&](Range planes) { y_pass("forward_y", forward, planes); });
    x_pass();
    yx_.backward("transpose_xy", [&](Range planes) { y_pass("backward_y", backward, planes); });
    zy_.backward("transpose_yz", [&](Range planes) { z_pass("backward_z", backward, solution, planes); });
  }
}

/// The transforms' gain goes into the eigenvalues, which saves a pass to normalise.
void Solver::tabulate_eigenvalues(Index rank) {
  const double gain = axes_[0].gain * axes_[1].gain * axes_[2].gain;
  for (AxisTransform& axis : axes_) {
    for (double& eigenvalue : axis.eigenvalues) eigenvalue *= gain;
  }
  const Block plane{.y = plan_.y_modes(plan_.row_of(rank)), .z = plan_.z_modes(plan_.column_of(rank))};
  column_eigenvalues_.resize(plane.y.size() * plane.z.size());
  for (Index y = 0; y < plane.y.size(); ++y) {
    for (Index z = 0; z < plane.z.size(); ++z) {
      column_eigenvalues_[plane.position(y, z)] =
          axes_[1].eigenvalues[plane.y.begin + y] + axes_[2].eigenvalues[plane.z.begin + z];
    }
  }
}

Scratch Solver::scratch_of(const Worker& worker) const {
  return {thread_space_.data() + worker.index() * space_per_thread(storage_)};
}

void Solver::z_pass(std::string_view name, Direction way, const Field& field, Range planes) {
  const Range lines{planes.begin * box_[1].size(), planes.end * box_[1].size()};
  const Pencil modes{zy_.outer_blocks(), residence_};
  const Region region(profiler_, name, Activity::compute);
  region.parallel([&](Worker& worker) {
    worker.count(
        kernels_.z_pass(way, axes_[2], field, modes, worker.share(lines, widest_tile), scratch_of(worker)));
  });
}

void Solver::y_pass(std::string_view name, Direction way, Range planes) {
  const Pencil cells{zy_.inner_blocks(), residence_};
  const Pencil modes{yx_.outer_blocks(), residence_};
  const Range lines{0, planes.size() * cells.blocks.front().z.size()};
  const Region region(profiler_, name, Activity::compute);
  region.parallel([&](Worker& worker) {
    worker.count(kernels_.y_pass(way, axes_[1], cells, modes, planes, worker.share(lines, widest_tile),
                                 scratch_of(worker)));
  });
}

void Solver::fused_pass(std::string_view name, Direction way, const Field& field, Range planes) {
  const Pencil modes{yx_.outer_blocks(), residence_};
  const Region region(profiler_, name, Activity::compute);
  region.parallel([&](Worker& worker) {
    const Scratch scratch = scratch_of(worker);
    Block between = zy_.inner_blocks().front();
    between.data = scratch.data + storage_.tile_per_thread;
    const Pencil in_cache{{&between, 1}, Residence::thread};
    const Range mine = worker.share(planes);
    for (between.first_plane = mine.begin; between.first_plane < mine.end;
         between.first_plane += plan_.batch()) {
      const Range batch{between.first_plane, std::min(between.first_plane + plan_.batch(), mine.end)};
      const Range z_lines{batch.begin * between.y.size(), batch.end * between.y.size()};
      if (way == Direction::forward)
        worker.count(kernels_.z_pass(way, axes_[2], field, in_cache, z_lines, scratch));
      worker.count(kernels_.y_pass(way, axes_[1], in_cache, modes, batch,
                                   {0, batch.size() * between.z.size()}, scratch));
      if (way == Direction::backward)
        worker.count(kernels_.z_pass(way, axes_[2], field, in_cache, z_lines, scratch));
    }
  });
}

void Solver::x_pass() {
  // The inner blocks follow one another along x, and so are one array.
  const Block& first = yx_.inner_blocks().front();
  const Columns columns{first.data, first.pitch, column_eigenvalues_.data()};
  const Range lines{0, std::ssize(column_eigenvalues_)};
  const Region region(profiler_, "solve_x", Activity::compute);
  region.parallel([&](Worker& worker) {
    worker.count(kernels_.x_pass(axes_[0], columns, worker.share(lines, widest_tile), scratch_of(worker)));
  });
}

}  // namespace roofbeam::fft
