#include "miniapps/combi/cpu/operations.hpp"

#include "miniapps/combi/cpu/threaded_sweeps.hpp"

namespace roofbeam::combi::cpu {
namespace {

/// Zero if the point lies in another rank's part.
double interpolant(const Seat& seat, const FieldPart& grid, std::span<const double> point) {
  std::array<std::array<Index, 2>, most_dimensions> offsets{};
  std::array<double, most_dimensions> shares{};
  const int dimensions = seat.scheme.dimensions();
  for (int axis = 0; axis < dimensions; ++axis) {
    const AxisLevels& along = seat.scheme.axes()[axis];
    const double place = point[axis] * static_cast<double>(along.cells());
    const Index cell = std::min(along.cells() - 1, static_cast<Index>(place));
    if (along.owner(seat.parts[axis], cell) != seat.at[axis]) return 0;
    const Index step = along.reach(seat.scheme.levels()[grid.member][axis]);
    const Index start = cell - cell % step;
    const Index position = grid.points[axis]->position(start);
    offsets[axis] = {position * grid.strides[axis],
                     (position + 1) % grid.points[axis]->size() * grid.strides[axis]};
    shares[axis] = (place - static_cast<double>(start)) / static_cast<double>(step);
  }
  double sum = 0;
  for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
    Index offset = 0;
    double weight = 1;
    for (int axis = 0; axis < dimensions; ++axis) {
      offset += offsets[axis][corner >> axis & 1];
      weight *= (corner >> axis & 1) != 0 ? shares[axis] : 1 - shares[axis];
    }
    sum += weight * grid.values[offset];
  }
  return sum;
}

class ThreadedOperations : public Operations {
 public:
  explicit ThreadedOperations(const Kernels& kernels) : kernels_(kernels) {}

  const MemorySpace& memory() const override { return host_memory(); }

  std::unique_ptr<Sweeps> plan_sweeps(const Plan& plan, std::span<const FieldPart> grids,
                                      std::span<const FieldPart> subspaces) override {
    return std::make_unique<ThreadedSweeps>(kernels_, plan, grids, subspaces);
  }

  void copy(const Region& region, std::span<const BoxCopy> copies) override {
    Index values = 0;
    for (const BoxCopy& each : copies) values += each.from.size();
    region.parallel(values > values_worth_sharing ? region.threads() : 1, [&](Worker& worker) {
      Index copied = 0;
#pragma omp for schedule(dynamic) nowait
      for (const BoxCopy& each : copies) {
        for_each_run(each.from, each.to, [&](const double* from, double* to, Index length) {
          std::copy_n(from, length, to);
          copied += length;
        });
      }
      worker.count({.bytes = 2 * copied * double_bytes});
    });
  }

  void add(const Region& region, std::span<const Addition> additions) override {
    region.parallel([&](Worker& worker) {
      for (const auto& [to, from] : additions) {
        const Range mine = worker.share({0, std::ssize(to)});
        for (Index i = mine.begin; i < mine.end; ++i) to[i] += from[i];
        worker.count(mine.size() * Work{1, 3 * double_bytes});
      }
    });
  }

  std::vector<double> interpolate(const Region& region, const Seat& seat, std::span<const FieldPart> grids,
                                  std::span<const double> points) override {
    const Index dimensions = seat.scheme.dimensions();
    std::vector<double> values(points.size() / dimensions);
    region.parallel([&](Worker& worker) {
      const Range mine = worker.share({0, std::ssize(values)});
      for (const FieldPart& grid : grids) {
        for (Index i = mine.begin; i < mine.end; ++i)
          values[i] += seat.scheme.coefficients()[grid.member] *
                       interpolant(seat, grid, points.subspan(i * dimensions, dimensions));
      }
    });
    return values;
  }

 private:
  Kernels kernels_;
};

}  // namespace

Backend backend(const Kernels& kernels) {
  return [kernels] { return std::make_unique<ThreadedOperations>(kernels); };
}

}  // namespace roofbeam::combi::cpu
