// Nothing above the seam touches a field's values: here they are unreadable outside the operations.

#include <gtest/gtest.h>

#include "miniapps/mg/cpu/operations.hpp"
#include "miniapps/mg/solver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/guarded_memory.hpp"
#include "tests/support/plain_multigrid.hpp"

namespace roofbeam::mg {
namespace {

class GuardedOperations : public Operations {
 public:
  GuardedOperations(const GuardedMemory& memory, const Plan& plan, Index rank, int threads)
      : memory_(memory),
        inner_(cpu::backend(cpu::kernels(InstructionSet::baseline), memory)(plan, rank, threads)) {}

  const MemorySpace& memory() const override { return memory_; }
  const Conductances& conductances(std::size_t level) const override { return inner_->conductances(level); }
  Findings run(const Region& region, std::size_t level, std::span<const Step> steps) override {
    const GuardedMemory::Access access(memory_);
    return inner_->run(region, level, steps);
  }
  void solve_directly(const Region& region, const Array& inverse, const GridField& f,
                      const GridField& u) override {
    const GuardedMemory::Access access(memory_);
    inner_->solve_directly(region, inverse, f, u);
  }
  void pack(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
            std::span<std::byte* const> to) override {
    const GuardedMemory::Access access(memory_);
    inner_->pack(region, pieces, from, to);
  }
  void unpack(const Region& region, std::span<const CellPiece> pieces, std::span<std::byte* const> from,
              const GridField& to) override {
    const GuardedMemory::Access access(memory_);
    inner_->unpack(region, pieces, from, to);
  }
  void copy(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
            const GridField& to) override {
    const GuardedMemory::Access access(memory_);
    inner_->copy(region, pieces, from, to);
  }

 private:
  const GuardedMemory& memory_;
  std::unique_ptr<Operations> inner_;
};

TEST(MgSeam, TheSolverNeverTouchesItsBackEndsMemory) {
  const Communicator world(MPI_COMM_WORLD);
  Profiler profiler(1);
  const GuardedMemory memory;
  const poisson::Problem problem{{{{14}, {12, 1, poisson::Boundary::neumann}, {5, 0.4}}}};
  const Shape shape = problem.shape();
  std::vector<double> exact = plain::random_field(volume(shape));
  plain::subtract_mean(exact);
  for (const bool variable : {false, true}) {
    Solver solver(Plan(problem, {.variable = variable, .coarsening = Coarsening::boxes}, world.size()), world,
                  profiler, [&](const Plan& plan, Index rank, int threads) {
                    return std::make_unique<GuardedOperations>(memory, plan, rank, threads);
                  });
    const auto guarded = [&](const std::vector<double>& whole) {
      Array array(volume(solver.box()), memory);
      memory.copy(plain::part_of(whole, shape, solver.box()).data(), array.data(),
                  array.size() * double_bytes);
      return array;
    };
    // One weak cell makes the solver bound the error, and correct u.
    std::vector<double> k(volume(shape), 1);
    if (variable) {
      EXPECT_TRUE(refuses([&] { solver.set_coefficient(guarded(exact).span()); }, "k must be positive"));
      k[100] = 1e-10;
      solver.set_coefficient(guarded(k).span());
    }
    const Array u = guarded(k);
    solver.solve(guarded(plain::apply(problem, k, exact)).span(), u.span(), u.span(), {});
    EXPECT_EQ(solver.progress().effort.corrections > 0, variable);
    EXPECT_TRUE(solver.verdict().passed());
    std::vector<double> found(u.size());
    memory.copy(u.data(), found.data(), u.size() * double_bytes);
    EXPECT_LT(plain::relative_error(found, exact, shape, solver.box()), 1e-4);
  }
}

}  // namespace
}  // namespace roofbeam::mg
