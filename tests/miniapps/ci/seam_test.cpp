// The solver touches its vectors only through the back end: here, any other access ends the program.

#include "miniapps/ci/problem/forces.hpp"
#include "miniapps/ci/solver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/guarded_memory.hpp"

namespace roofbeam::ci {
namespace {

class GuardedOperations : public Operations {
 public:
  GuardedOperations(std::unique_ptr<Operations> inner, const GuardedMemory& memory)
      : inner_(std::move(inner)), memory_(memory) {}

  const MemorySpace& memory() const override { return memory_; }
  Index take_place(const TeamPlace& place) override { return inner_->take_place(place); }
  std::unique_ptr<LoadedOperator> load(OperatorTables op, Algorithm algorithm) override {
    return inner_->load(std::move(op), algorithm);
  }
  void multiply_term(const Region& region, LoadedOperator& op, int term, const BlockArrays& arrays) override {
    const GuardedMemory::Access access(memory_);
    inner_->multiply_term(region, op, term, arrays);
  }
  void multiply_bundles(const Region& region, LoadedOperator& op, const BlockArrays& arrays) override {
    const GuardedMemory::Access access(memory_);
    inner_->multiply_bundles(region, op, arrays);
  }
  void sum(const Region& region, std::span<const Summand> summands, double* y) override {
    const GuardedMemory::Access access(memory_);
    inner_->sum(region, summands, y);
  }
  void set_random(const Region& region, Index seed, double* y) override {
    const GuardedMemory::Access access(memory_);
    inner_->set_random(region, seed, y);
  }
  void copy(const Region& region, const double* x, double* y, Index count) override {
    const GuardedMemory::Access access(memory_);
    inner_->copy(region, x, y, count);
  }
  void scale(const Region& region, double factor, double* y) override {
    const GuardedMemory::Access access(memory_);
    inner_->scale(region, factor, y);
  }
  std::vector<double> dots(const Region& region, SomeVectors some, SomeVectors others) override {
    const GuardedMemory::Access access(memory_);
    return inner_->dots(region, some, others);
  }
  std::vector<double> subtract(const Region& region, SomeVectors some, std::span<const double> multiples,
                               SomeVectors others) override {
    const GuardedMemory::Access access(memory_);
    return inner_->subtract(region, some, multiples, others);
  }
  double advance(const Region& region, const RecurrenceStep& step, double* y) override {
    const GuardedMemory::Access access(memory_);
    return inner_->advance(region, step, y);
  }
  void rotate(const Region& region, std::span<const StoredVector> from, std::span<const double> weights,
              SomeVectors to) override {
    const GuardedMemory::Access access(memory_);
    inner_->rotate(region, from, weights, to);
  }
  std::vector<double> occupations(const Region& region, const double* x) override {
    const GuardedMemory::Access access(memory_);
    return inner_->occupations(region, x);
  }

 private:
  std::unique_ptr<Operations> inner_;
  const GuardedMemory& memory_;
};

std::vector<double> levels_and_vectors(const Spectrum& spectrum) {
  std::vector<double> all;
  for (const NuclearLevel& level : spectrum.levels)
    all.insert(all.end(), {level.energy, level.j, level.occupations[0]});
  for (const Array& vector : spectrum.vectors) {
    all.resize(all.size() + vector.size());
    vector.space().copy(vector.data(), all.data() + all.size() - vector.size(), vector.size() * double_bytes);
  }
  return all;
}

TEST(Seam, ASearchAndItsCheckpointNeedNoAccessToTheVectors) {
  const Communicator world(MPI_COMM_WORLD);
  Profiler profiler(1);
  const TemporaryFolder folder;
  const GuardedMemory memory;
  const Backend guarded = [&](const Plan& plan, Index rank, int threads) {
    return std::make_unique<GuardedOperations>(backend_for(1)(plan, rank, threads), memory);
  };
  Problem problem{.space = oscillator_shells(0, 1), .nucleus = {.valence = {1, 1}}};
  problem.interaction =
      built_in_interaction(problem.space, {.force = Force::random}, [](int, int) { return true; });
  for (const Algorithm algorithm : {Algorithm::blocked, Algorithm::balanced}) {
    const auto solved = [&](const Backend& backend, const std::string& name) {
      const Plan plan(
          problem,
          {.states = 2,
           .with_other_parity = true,
           .keeps_vectors = true,
           .checkpoint = world.broadcast(folder.path / (name + std::to_string(static_cast<int>(algorithm)))),
           .algorithm = algorithm},
          world.size(), 1);
      return levels_and_vectors(Solver(plan, world, profiler, backend).solve());
    };
    const std::vector<double> expected = solved(backend_for(1), "open");
    EXPECT_EQ(solved(guarded, "guarded"), expected);
    EXPECT_EQ(solved(guarded, "guarded"), expected) << "from the checkpoint";
  }
}

}  // namespace
}  // namespace roofbeam::ci
