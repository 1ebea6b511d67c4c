#include "miniapps/combi/cpu/operations.hpp"

#include "miniapps/combi/cpu/interpolation.hpp"
#include "miniapps/combi/cpu/threaded_sweeps.hpp"

namespace roofbeam::combi::cpu {
namespace {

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
    region.parallel(threads_for_values(values, region.threads()), [&](Worker& worker) {
      Index copied = 0;
      const auto size_of_copy = [](const BoxCopy& each) { return each.from.size(); };
      for_each_share(copies, size_of_copy, worker.share({0, values}), [&](const BoxCopy& each, Range its) {
        const BoxCopy& part = its.size() == each.from.size() ? each : part_of(each, its);
        copy_box(part.from, part.to);
        copied += part.from.size();
      });
      worker.count({.bytes = 2 * copied * double_bytes});
    });
  }

  void add(const Region& region, std::span<const Addition> additions) override {
    Index values = 0;
    for (const Addition& each : additions) values += std::ssize(each.to);
    region.parallel(threads_for_values(values, region.threads()), [&](Worker& worker) {
      for (const auto& [to, from] : additions) {
        const Range mine = worker.share({0, std::ssize(to)});
        for (Index i = mine.begin; i < mine.end; ++i) to[i] += from[i];
        worker.count(mine.size() * Work{1, 3 * double_bytes});
      }
    });
  }

  std::vector<double> interpolate(const Region& region, const Seat& seat, std::span<const FieldPart> grids,
                                  std::span<const double> points) override {
    return interpolate_grids(region, seat, grids, points);
  }

 private:
  Kernels kernels_;
};

}  // namespace

Backend backend(const Kernels& kernels) {
  return [kernels] { return std::make_unique<ThreadedOperations>(kernels); };
}

}  // namespace roofbeam::combi::cpu
