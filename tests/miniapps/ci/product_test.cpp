// Every algorithm and kernel against the direct rows, and their counts against the model, on random nuclei.

#include "miniapps/ci/product.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "common/measure/summary.hpp"
#include "miniapps/ci/app/direct_row.hpp"
#include "miniapps/ci/cpu/operations.hpp"
#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"
#include "tests/support/kernel_sets.hpp"

namespace roofbeam::ci {
namespace cpu::emulated512 {
Kernels kernels();
}
namespace {

Problem random_problem(int seed) {
  std::mt19937 chance(seed);
  const auto pick = [&](int least, int most) { return std::uniform_int_distribution(least, most)(chance); };
  const bool is_truncated = seed % 2 == 0;
  Problem problem{.space = is_truncated ? oscillator_shells(0, 3) : oscillator_shells(2, 2)};
  Nucleus& nucleus = problem.nucleus;
  nucleus.valence = {pick(0, 3), pick(seed % 3, 3)};
  if (seed % 6 == 5) nucleus.valence[seed % 4 / 2] = pick(10, 12);
  if (is_truncated) nucleus.max_excitation = pick(2, 3);
  nucleus.twice_m = (nucleus.valence[proton] + nucleus.valence[neutron]) % 2;
  nucleus.parity = is_truncated && nucleus.valence != std::array{0, 0} ? pick(0, 1) : 0;
  std::uniform_real_distribution<double> value(-1, 1);
  for (int a = 0; a < problem.space.size(); ++a) {
    for (int b = a; b < problem.space.size(); ++b) {
      if (problem.space.orbits[a].mixes_with(problem.space.orbits[b]))
        problem.interaction.one_body[{a, b}] = value(chance);
    }
  }
  const Truncation truncation(problem.space, nucleus);
  for_each_element(
      problem.space, 1, [&](int a, int b) { return truncation.may_hold_pair(a, b); },
      [&](const Element& element) { problem.interaction.two_body[element] = value(chance); });
  return problem;
}

std::vector<double> direct_product(const Problem& problem, const Basis& basis, Range slice) {
  std::vector<double> product(slice.size());
  for (Index state = slice.begin; state < slice.end; ++state)
    for_each_in_row(problem, basis, state, [&](Index column, double value) {
      product[state - slice.begin] += value * random_entry(1, column);
    });
  return product;
}

void expect_counts_as_modelled(const Communicator& world, const std::vector<RegionSample>& samples,
                               const Plan& plan) {
  const std::vector<RegionSummary> counted = summarise(world, {samples});
  for (const models::RegionModel& model : model_regions(plan)) {
    const auto region = std::ranges::find(counted, model.path, &RegionSummary::path);
    ASSERT_NE(region, counted.end()) << model.path;
    EXPECT_EQ(models::describe(region->work), models::describe(model.total)) << model.path;
  }
}

void expect_product(const Problem& problem, Algorithm algorithm, const cpu::Kernels& set, int threads,
                    std::array<std::vector<double>, 2>& by_species_of_rows) {
  Communicator world(MPI_COMM_WORLD);
  Profiler profiler(threads);
  world.count_into(&profiler);
  const Index fragments = threads == 2 ? 1 : static_cast<Index>(std::sqrt(world.size()));
  // From a first cache that holds next to nothing to one that holds every list.
  const Index cache_bytes = Index{1} << (7 * threads);
  const Target target(threads, InstructionSet::baseline,
                      std::array{Cache{1, cache_bytes}, Cache{2, cache_bytes}});
  const Plan plan(problem, {.algorithm = algorithm, .fragments = fragments}, world.size(), target);
  Product product(plan, world, profiler, cpu::backend(set));
  Vectors vectors(3, product);
  vectors.set_random(0, 1);
  vectors.set_random(1, 2);
  product.apply(vectors[0], vectors[2]);
  profiler.take();
  {
    const Region region(profiler, models::job_region);
    product.apply(vectors[0], vectors[1]);
  }
  expect_counts_as_modelled(world, profiler.take(), plan);
  std::vector<double>& expected = by_species_of_rows[plan.structure.basis.side(rows).species];
  if (expected.empty()) expected = direct_product(problem, plan.structure.basis, product.slice());
  double worst = 0;
  for (Index i = 0; i < product.slice().size(); ++i) worst += std::pow(vectors[1][i] - expected[i], 2);
  EXPECT_LT(std::sqrt(worst), 1e-11);
  EXPECT_TRUE(std::equal(vectors[1], vectors[1] + product.slice().size(), vectors[2])) << "a repeat differs";
}

TEST(Product, EqualsTheDirectRowsAndCountsWhatIsModelled) {
  const auto sets = kernel_sets(cpu::kernels, cpu::emulated512::kernels());
  const int seeds = Communicator(MPI_COMM_WORLD).size() > 3 ? 8 : 18;
  for (int seed = 0; seed < seeds; ++seed) {
    const Problem problem = random_problem(seed);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << problem.nucleus.valence[proton] << " and "
                                    << problem.nucleus.valence[neutron]);
    std::array<std::vector<double>, 2> expected;
    int turn = seed;
    for (const auto& [name, set] : sets) {
      SCOPED_TRACE(name);
      expect_product(problem, Algorithm::blocked, set, 1 + turn++ % 3, expected);
    }
    for (const Algorithm algorithm : {Algorithm::original, Algorithm::locality, Algorithm::balanced}) {
      SCOPED_TRACE(name_of(algorithm, algorithm_names));
      expect_product(problem, algorithm, sets.back().second, 1 + turn++ % 3, expected);
    }
  }
}

}  // namespace
}  // namespace roofbeam::ci
