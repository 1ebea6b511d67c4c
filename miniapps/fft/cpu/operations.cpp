#include "miniapps/fft/cpu/operations.hpp"

#include "common/parallel/loops.hpp"
#include "common/parallel/signal.hpp"
#include "miniapps/fft/plan/schedule.hpp"

namespace roofbeam::fft::cpu {
namespace {

/// f only passes through the caches where the passes work in u.
Residence residence_of(const Plan& plan, const PencilStorage& storage) {
  const Index passing = plan.works_in_solution() ? storage.field * double_bytes : 0;
  return storage.bytes(plan.threads()) - passing > plan.cached_bytes() ? Residence::memory : Residence::cache;
}

struct ThreadSpace {
  TileSpace tile;
  double* planes = nullptr;  ///< Where a fused pass has them between z and y.
};

class ThreadedPasses : public Operations {
 public:
  ThreadedPasses(const Kernels& kernels, const Plan& plan, const PencilStorage& storage, int threads)
      : kernels_(kernels),
        plan_(plan),
        residence_(residence_of(plan, storage)),
        x_team_(std::min(threads, storage.tiles[0].threads)),
        x_tasks_(tasks_along_x(storage.x_lines, x_team_)) {
    if (storage.x_lines.empty()) return;
    const PartSlot& plane = storage.zy.inner.front();
    whole_plane_ = {.pitch = plane.pitch, .y = plane.y, .z = plane.z};
    make_spaces(storage, threads);
    for (int axis = 0; axis < 3; ++axis) axes_.emplace_back(plan, axis, kernels.lanes);
    // The transforms' gain goes into the eigenvalues, which saves a pass to normalise.
    const double gain = axes_[0].gain * axes_[1].gain * axes_[2].gain;
    for (AxisTransform& axis : axes_) {
      for (double& eigenvalue : axis.eigenvalues) eigenvalue *= gain;
    }
    for (const PartSlot& slot : storage.x_lines)
      column_eigenvalues_.push_back(eigenvalues_across({.y = slot.y, .z = slot.z}));
  }

  const MemorySpace& memory() const override { return host_memory(); }

  void z_pass(const Region& region, Direction way, double* field, PencilParts modes, Range planes) override {
    const Index rows = modes.front().y.size();
    const Range lines{planes.begin * rows, planes.end * rows};
    region.parallel(team_in(region, plan_.team_for_lines(lines.size())), [&](Worker& worker) {
      worker.count(kernels_.z_pass(way, axes_[2], {field, residence_}, {modes, residence_},
                                   worker.share(lines, widest_tile), tile_of(worker)));
    });
  }

  void y_pass(const Region& region, Direction way, PencilParts cells, PencilParts modes,
              Range planes) override {
    // In place, a tile is written where it was just read, and finds that in the cache.
    const Residence residence = cells.front().data == modes.front().data ? Residence::cache : residence_;
    const Range lines{0, planes.size() * cells.front().z.size()};
    region.parallel(team_in(region, plan_.team_for_lines(lines.size())), [&](Worker& worker) {
      worker.count(kernels_.y_pass(way, axes_[1], {cells, residence}, {modes, residence}, planes,
                                   worker.share(lines, widest_tile), tile_of(worker)));
    });
  }

  void fused_pass(const Region& region, Direction way, double* field, PencilParts modes,
                  Range planes) override {
    const int team = plan_.fused_team();
    region.parallel(team_in(region, team), [&](Worker& worker) {
      // The plan's shares, also if the region has fewer threads.
      const Range shares = worker.share({0, team});
      for (int i = to_int(shares.begin); i < shares.end; ++i) {
        const Range mine = planes_of_thread(planes, team, i);
        const Index inside = plan_.works_in_solution() ? planes_in_solution(plan_, i) : 0;
        worker.count(fuse(way, {field, residence_, mine.begin + inside}, {modes, residence_}, mine,
                          spaces_[worker.index()]));
      }
    });
  }

  void x_pass(const Region& region, PencilParts pencil) override {
    x_tickets_.reset();
    region.parallel(x_team_, [&](Worker& worker) {
      const bool needs_tickets = std::ssize(x_tasks_) > worker.team_size();
      for (Index next = worker.index(); next < std::ssize(x_tasks_);) {
        if (next == 0) dropped_mean_ = mean_in(pencil.front());
        const auto [part, lines] = x_tasks_[next];
        worker.count(kernels_.x_pass(axes_[0], {pencil[part], column_eigenvalues_[part].data()}, lines,
                                     tile_of(worker)));
        if (!needs_tickets) return;
        next = worker.team_size() + x_tickets_.take();
      }
    });
  }

  double dropped_mean() const override { return dropped_mean_; }

 private:
  static int team_in(const Region& region, int wanted) { return std::min(wanted, region.threads()); }

  void make_spaces(const PencilStorage& storage, int all) {
    const int team = std::min(plan_.team(), all);
    double* next = scratch_.hold(storage.space_of_threads(team));
    for (int thread = 0; thread < team; ++thread) {
      spaces_.push_back({{next}, next + storage.tile_of_thread(thread)});
      next += storage.space_of_thread(thread);
    }
    run_team(team, all, [&](const TeamMember& member) {
      const Range mine = member.share({0, team});
      for (auto thread = static_cast<int>(mine.begin); thread < mine.end; ++thread)
        std::fill_n(spaces_[thread].tile.data, storage.used_by_thread(thread), 0.0);
    });
  }

  TileSpace tile_of(const Worker& worker) const { return spaces_[worker.index()].tile; }

  /// For each x line, the sum of its eigenvalues along y and z.
  Array eigenvalues_across(const PencilPart& part) const {
    const PlaneFormat format{.strip_width = plan_.lengthwise() ? 2 * kernels_.lanes : strip_width};
    Array sums(part.plane_values());
    share_among_threads(sums.size(), values_worth_a_thread, [&](Range mine, int /*thread*/) {
      for_each_stretch({1, part.y.size(), part.z.size()}, mine, [&](const Shape& first, Range stretch) {
        for (Index y = first[1], z = first[2]; z < first[2] + stretch.size(); ++z) {
          sums[format.position(part, y, z)] =
              axes_[1].eigenvalues[part.y.begin + y] + axes_[2].eigenvalues[part.z.begin + z];
        }
      });
    });
    return sums;
  }

  Work fuse(Direction way, const FieldView& field, const PencilView& modes, Range planes,
            const ThreadSpace& space) const {
    if (planes.empty()) return {};
    if (plan_.single_line())
      return kernels_.single_line_pass(way, axes_[2], field.data, modes.parts.front().plane(0), space.tile);
    if (plan_.lengthwise()) {
      return kernels_.lengthwise_pass(way, axes_[1], axes_[2], field, modes, planes, space.tile,
                                      space.planes);
    }
    Work work;
    for (Index first = planes.begin; first < planes.end; first += plan_.batch())
      work += fuse_batch(way, field, modes, {first, std::min(first + plan_.batch(), planes.end)}, space);
    return work;
  }

  Work fuse_batch(Direction way, const FieldView& field, const PencilView& modes, Range planes,
                  const ThreadSpace& space) const {
    PencilPart between = whole_plane_;
    between.data = space.planes;
    between.first_plane = planes.begin;
    const PencilView in_cache{{&between, 1}, Residence::thread};
    const Range z_lines{planes.begin * between.y.size(), planes.end * between.y.size()};
    const Range y_lines{0, planes.size() * between.z.size()};
    Work work;
    if (way == Direction::forward)
      work += kernels_.z_pass(way, axes_[2], field, in_cache, z_lines, space.tile);
    work += kernels_.y_pass(way, axes_[1], in_cache, modes, planes, y_lines, space.tile);
    if (way == Direction::backward)
      work += kernels_.z_pass(way, axes_[2], field.for_plane(planes.begin), in_cache, z_lines, space.tile);
    return work;
  }

  /// The first x line of all holds each plane's sum.
  double mean_in(const PencilPart& part) const {
    const poisson::Problem& problem = plan_.problem();
    if (!problem.is_singular() || part.y.begin != 0 || part.z.begin != 0) return 0;
    long double sum = 0;
    for (Index plane = 0; plane < axes_[0].cells; ++plane) sum += *part.plane(plane);
    return static_cast<double>(sum / (axes_[1].sum_gain * axes_[2].sum_gain * real(volume(problem.shape()))));
  }

  Kernels kernels_;
  Plan plan_;
  Residence residence_;
  int x_team_;
  std::vector<LinesTask> x_tasks_;
  Tickets x_tickets_;
  PencilPart whole_plane_;  ///< Where the passes are fused.
  Buffer<double> scratch_;
  std::vector<ThreadSpace> spaces_;
  std::vector<AxisTransform> axes_;
  std::vector<Array> column_eigenvalues_;  ///< For each part of the x pencil.
  double dropped_mean_ = 0;
};

}  // namespace

Backend backend(const Kernels& kernels) {
  return [kernels](const Plan& plan, Index rank, int threads) {
    return std::make_unique<ThreadedPasses>(kernels, plan, storage_of(plan, rank), threads);
  };
}

}  // namespace roofbeam::fft::cpu
