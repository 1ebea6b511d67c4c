#include "miniapps/fft/cuda/operations.hpp"

#include <algorithm>

#include "common/gpu/stream.hpp"
#include "miniapps/fft/cuda/axis_pass.hpp"

namespace roofbeam::fft::cuda {
namespace {

/// Where lines along y or z lie in the parts of a pencil. The table for several parts is kept while they
/// stay.
class PartPlaces {
 public:
  LinePlaces of(PencilParts parts, bool along_z) {
    const auto places_at = [&](const PencilPart& part, Index i) {
      const Index row = part.z.size();
      return ValuePlaces{part.data + i * (along_z ? 1 : row), part.pitch, along_z ? row : 1};
    };
    if (parts.size() == 1) return {places_at(parts.front(), 0), along_z ? 1 : parts.front().z.size()};
    if (!std::ranges::equal(parts, starts_, {}, &PencilPart::data)) {
      std::vector<ValuePlaces> each;
      starts_.clear();
      for (const PencilPart& part : parts) {
        starts_.push_back(part.data);
        for (Index i = 0; i < (along_z ? part.z : part.y).size(); ++i) each.push_back(places_at(part, i));
      }
      table_.assign(each);
    }
    return {.each = table_.data()};
  }

 private:
  std::vector<double*> starts_;
  gpu::Table<ValuePlaces> table_;
};

class GpuPasses : public Operations {
 public:
  GpuPasses(const Plan& plan, Index rank) : plan_(plan) {
    if (!plan.is_in_grid(rank)) return;
    const Shape lines = plan.lines_of(rank);
    for (int axis = 0; axis < 3; ++axis) axes_.emplace_back(plan, axis, lines[axis]);
    if (plan.fused()) counters_.hold(1 + plan.problem().axes[0].cells);
    gpu::clear(dropped_.data(), double_bytes);
  }

  const MemorySpace& memory() const override { return gpu_runtime().memory(); }

  void z_pass(const Region& region, Direction way, double* field, PencilParts modes, Range planes) override {
    const Index rows = modes.front().y.size();
    const Index columns = axes_[2].view().cells;
    if (rows == 0) return;
    region.count(axes_[2].transform({{{field, rows * columns, columns}, 1},
                                     z_modes_.of(modes, true),
                                     to_int(rows),
                                     {planes.begin * rows, planes.end * rows},
                                     true},
                                    way));
  }

  void y_pass(const Region& region, Direction way, PencilParts cells, PencilParts modes,
              Range planes) override {
    const Index columns = cells.front().z.size();
    if (columns == 0) return;
    region.count(axes_[1].transform({y_cells_.of(cells, false),
                                     y_modes_.of(modes, false),
                                     to_int(columns),
                                     {planes.begin * columns, planes.end * columns}},
                                    way));
  }

  void fused_pass(const Region& region, Direction way, double* field, PencilParts modes,
                  Range planes) override {
    double* const u = modes.front().data;
    if (!gpu::is_aligned_for_two(u)) {
      if (way == Direction::forward) z_pass(region, way, field, modes, planes);
      y_pass(region, way, modes, modes, planes);
      if (way == Direction::backward) z_pass(region, way, field, modes, planes);
      return;
    }
    const AxisView& y = axes_[1].view();
    const AxisView& z = axes_[2].view();
    gpu::clear(counters_.data(), (1 + planes.size()) * Index{sizeof(int)});
    transform_planes({y, z, field, u, to_int(planes.size()), counters_.data()}, way == Direction::forward,
                     plan_.target().gpu);
    region.count(axes_[2].work_of(planes.size() * y.cells) +
                 Work{.flops = axes_[1].work_of(planes.size() * z.cells).flops});
  }

  void x_pass(const Region& region, PencilParts pencil) override {
    for (const PencilPart& part : pencil) {
      if (part.plane_values() == 0) continue;
      const LinePlaces places{{part.data, 0, 1}, part.pitch};
      region.count(axes_[0].solve(
          {places, places, to_int(part.plane_values()), {0, part.plane_values()}},
          {axes_[1].view().eigenvalues + part.y.begin, axes_[2].view().eigenvalues + part.z.begin,
           to_int(part.z.size()), dropped_.data()}));
    }
  }

  double dropped_mean() const override {
    if (axes_.empty() || !plan_.problem().is_singular()) return 0;
    return gpu::fetch(dropped_.data(), 1).front() / real(volume(plan_.problem().shape()));
  }

 private:
  Plan plan_;
  std::vector<AxisPass> axes_;
  PartPlaces z_modes_;
  PartPlaces y_cells_;
  PartPlaces y_modes_;
  gpu::Room<int> counters_;
  gpu::Room<double> dropped_{1};
};

}  // namespace

Backend backend() {
  return
      [](const Plan& plan, Index rank, int /*threads*/) { return std::make_unique<GpuPasses>(plan, rank); };
}

}  // namespace roofbeam::fft::cuda
