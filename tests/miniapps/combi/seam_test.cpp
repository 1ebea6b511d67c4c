// The solver on a back end whose memory, like a device's, can be touched only inside its operations.

#include <gtest/gtest.h>

#include "miniapps/combi/app/tasks.hpp"
#include "miniapps/combi/solver.hpp"
#include "tests/support/guarded_memory.hpp"

namespace roofbeam::combi {
namespace {

class GuardedSweeps : public Sweeps {
 public:
  GuardedSweeps(const GuardedMemory& memory, std::unique_ptr<Sweeps> inner)
      : memory_(memory), inner_(std::move(inner)) {}

  std::optional<int> hierarchize(const Region& region, std::span<const int> coefficients,
                                 bool checks) override {
    const GuardedMemory::Access access(memory_);
    return inner_->hierarchize(region, coefficients, checks);
  }
  void dehierarchize(const Region& region, const std::vector<bool>& wanted) override {
    const GuardedMemory::Access access(memory_);
    inner_->dehierarchize(region, wanted);
  }

 private:
  const GuardedMemory& memory_;
  std::unique_ptr<Sweeps> inner_;
};

class GuardedOperations : public Operations {
 public:
  const MemorySpace& memory() const override { return memory_; }

  std::unique_ptr<Sweeps> plan_sweeps(const Plan& plan, std::span<const FieldPart> grids,
                                      std::span<const FieldPart> subspaces) override {
    return std::make_unique<GuardedSweeps>(memory_, inner_->plan_sweeps(plan, grids, subspaces));
  }
  void copy(const Region& region, std::span<const BoxCopy> copies) override {
    const GuardedMemory::Access access(memory_);
    inner_->copy(region, copies);
  }
  void add(const Region& region, std::span<const Addition> additions) override {
    const GuardedMemory::Access access(memory_);
    inner_->add(region, additions);
  }
  std::vector<double> interpolate(const Region& region, const Seat& seat, std::span<const FieldPart> grids,
                                  std::span<const double> points) override {
    const GuardedMemory::Access access(memory_);
    return inner_->interpolate(region, seat, grids, points);
  }

 private:
  GuardedMemory memory_;
  std::unique_ptr<Operations> inner_ = backend_for({})();
};

TEST(CombinationSeam, NothingAboveItTouchesTheArrays) {
  const Communicator world(MPI_COMM_WORLD);
  Profiler profiler(omp_get_max_threads());
  const Scheme scheme({2, 2}, {4, 4}, true);
  const Advection task(Advection::longest_time_step(scheme, 0.01), 0.01);
  const auto values_on = [&](const Choices& choices, const Backend& backend) {
    Solver solver(scheme, task, choices, world, profiler, backend);
    solver.solve(3, 1);
    return solver.evaluate(std::array{0.3, 0.7, 0.9, 0.1});
  };
  const std::string groups = world.size() == 1 ? "1" : std::to_string(world.size() - 1) + ",1";
  std::vector<Choices> all{
      {groups, Variant::gather_grids}, {groups, Variant::gather_surpluses}, {groups, Variant::joint}};
  if (world.size() > 1)
    all.push_back({.groups = groups, .recovery = Recovery::recompute, .failures = {{0, 2}}});
  for (const Choices& choices : all) {
    EXPECT_EQ(values_on(choices, [] { return std::make_unique<GuardedOperations>(); }),
              values_on(choices, backend_for({})));
  }
}

}  // namespace
}  // namespace roofbeam::combi
