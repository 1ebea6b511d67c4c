#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/solver.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/random_nuclei.hpp"

namespace roofbeam::ci {
namespace {

class ShellModelOnGpu : public OnGpu {
 protected:
  void expect_direct_rows(const Problem& problem, std::optional<Index> fragments, Index stride = 1) {
    const Plan plan(problem, {.states = 0, .fragments = fragments}, world.size(), target);
    Product product(plan, world, profiler, backend_for(target));
    Vectors vectors(3, product);
    vectors.set_random(0, 1);
    vectors.set_random(1, 2);
    profiler.take();
    {
      const Region job(profiler, models::job_region);
      product.apply(vectors[0], vectors[1]);
    }
    expect_counts(model_regions(plan));
    const std::vector<double> y = gpu::fetch(vectors[1], product.slice().size());
    EXPECT_LT(DirectProduct(stride).distance_from(plan, product.slice(), y.data()), 1e-11);
    product.apply(vectors[0], vectors[2]);
    EXPECT_EQ(gpu::fetch(vectors[2], product.slice().size()), y) << "a repeat differs";
  }
};

TEST_F(ShellModelOnGpu, GivesTheDirectRowsOfRandomNucleiWithAndWithoutTruncation) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    expect_direct_rows(random_problem(seed), static_cast<Index>(std::sqrt(world.size())));
  }
}

/// These have panels of more than 32 and of more than 64 lines, several strips, and one species alone.
TEST_F(ShellModelOnGpu, GivesSampledRowsOfLargerNuclei) {
  const std::vector<Problem> problems{
      {.space = oscillator_shells(3, 3), .nucleus = {.valence = {2, 2}}},
      {.space = oscillator_shells(4, 4), .nucleus = {.valence = {1, 2}, .twice_m = 1}},
      {.space = oscillator_shells(3, 3), .nucleus = {.valence = {6, 0}}},
      {.space = oscillator_shells(0, 3), .nucleus = {.valence = {3, 4}, .twice_m = 1, .max_excitation = 2}}};
  for (const Problem& each : problems)
    expect_direct_rows(with_random_force(each, 1), static_cast<Index>(std::sqrt(world.size())), 23);
}

TEST_F(ShellModelOnGpu, KeepsItsAccuracyAtAnyScaleAndPassesOnWhatIsNoNumber) {
  const Plan plan(random_problem(1), {.states = 0}, world.size(), target);
  Product product(plan, world, profiler, backend_for(target));
  Vectors vectors(3, product);
  vectors.set_random(0, 1);
  product.apply(vectors[0], vectors[1]);
  const double norm = std::sqrt(vectors.dot(1, 1));
  for (const double factor : {1e-200, 1e200}) {
    vectors.set_random(0, 1);
    vectors.scale(0, factor);
    product.apply(vectors[0], vectors[2]);
    vectors.scale(2, 1 / factor);
    EXPECT_LT(vectors.subtract(1, std::array{1.0}, 2), 1e-13 * norm);
  }
  vectors.scale(0, HUGE_VAL);
  product.apply(vectors[0], vectors[2]);
  EXPECT_TRUE(std::isnan(vectors.dot(2, 2)));
}

TEST_F(ShellModelOnGpu, FindsTheLevelsThatTheCpuFinds) {
  const Problem problem =
      with_random_force({.space = oscillator_shells(2, 2), .nucleus = {.valence = {2, 2}}}, 3);
  // With so few vectors, the search restarts and keeps some in single precision.
  Choices choices{.states = 3, .tolerance = 1e-7};
  const Plan on_cpu(problem, choices, 1, 1);
  const Communicator self(MPI_COMM_SELF);
  Profiler of_cpu(1);
  const std::vector<NuclearLevel> expected = Solver(on_cpu, self, of_cpu, backend_for(1)).solve().levels;

  Plan plan(problem, choices, world.size(), target);
  plan.budget.affordable = 24;
  Solver solver(plan, world, profiler, backend_for(target));
  const std::vector<NuclearLevel> found = solver.solve().levels;
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_NEAR(found[i].energy, expected[i].energy, 1e-9);
    EXPECT_EQ(found[i].j, expected[i].j);
    for (std::size_t orbit = 0; orbit < found[i].occupations.size(); ++orbit)
      EXPECT_NEAR(found[i].occupations[orbit], expected[i].occupations[orbit], 1e-5);
  }
}

TEST_F(ShellModelOnGpu, RefusesThePapersAlgorithmsByName) {
  EXPECT_TRUE(refuses([&] { Plan(random_problem(1), {.algorithm = Algorithm::locality}, 1, target); },
                      "--algorithm locality"));
}

}  // namespace
}  // namespace roofbeam::ci
