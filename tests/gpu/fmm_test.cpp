#include "miniapps/fmm/solver.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/awkward_points.hpp"
#include "tests/support/plain_ewald.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam::fmm {
namespace {

/// Of x, y, z and q.
using Rows = std::vector<double>;

class FmmOnGpu : public OnGpu {
 protected:
  static Rows particles(Distribution distribution, Index count, Index first = 0) {
    return built_in_particles(distribution, 1, {first, first + count});
  }

  static Strided column_of(std::span<const double> rows, Index column) {
    return {rows.data() + column, std::ssize(rows) / 4, 4};
  }

  std::span<const double> my_part(const Rows& rows) const {
    const Range mine = share(std::ssize(rows) / 4, world.size(), world.rank());
    return std::span(rows).subspan(4 * mine.begin, 4 * mine.size());
  }

  double error_of(const Rows& results, const Rows& exact) const {
    auto sums = squared_norms(results, exact);
    world.all_reduce(sums, Reduction::sum);
    return relative_error(sums);
  }

  /// Without targets, the sources are those. With the CPU's tree and order, no check can hide a wrong kernel.
  void expect_plain_sums(const Choices& choices, const Rows& sources, const Rows& targets = {}) {
    const Plan plan(choices, 1'000'000, targets.empty(), target);
    const std::span mine = my_part(plan.mutual ? sources : targets);
    const Rows exact =
        choices.period ? plain_ewald(sources, mine, *choices.period) : plain_sum(sources, mine);
    const auto sum = [&](Summation& summation, std::span<const double> from, std::span<const double> at,
                         std::span<double> results) {
      const std::array points{column_of(from, 0), column_of(at, 0)};
      summation.build(std::span(points).first(plan.mutual ? 1 : 2));
      summation.evaluate(column_of(from, 3), Results::in_rows(results));
    };
    const GpuValues from(my_part(sources));
    const GpuValues at(mine, 1);
    const GpuValues results(mine);
    const auto of_gpu = backend_for(target)();
    Summation on_gpu(plan, world, profiler, *of_gpu);
    sum(on_gpu, from.span(), at.span(), results.span());

    const auto of_cpu = backend_for({})();
    Summation on_cpu(plan, world, profiler, *of_cpu);
    Rows expected(mine.size());
    sum(on_cpu, my_part(sources), mine, expected);
    // The GPU rounds coordinates to floats, as far as the tolerance bears it.
    const double rounding = rounding_of(plan.arithmetic) + (plan.is_single() ? choices.tolerance / 20 : 0);
    // The two mirror some of M2L's matrices differently, and so drop other parts of the same size.
    EXPECT_LT(error_of(results.fetch(), exact), 1.5 * error_of(expected, exact) + rounding);
    EXPECT_EQ(on_gpu.counts().pairs, on_cpu.counts().pairs);
    EXPECT_EQ(on_gpu.counts().m2l, on_cpu.counts().m2l);
    const auto translated = static_cast<double>(on_cpu.translated()[1]);
    EXPECT_NEAR(static_cast<double>(on_gpu.translated()[1]), translated, 1e-9 * translated);
    const ConstResults guess = on_gpu.likely_errors({true, true});
    const ConstResults theirs = on_cpu.likely_errors({true, true});
    EXPECT_LT(error_of(gpu::fetch(guess.potential, 4 * guess.count),
                       {theirs.potential, theirs.at(0, theirs.count)}),
              1e-6);
  }
};

TEST_F(FmmOnGpu, SumsInEachArithmeticWithAndWithoutSeparateTargets) {
  const Rows cube = particles(Distribution::cube, 900);
  expect_plain_sums({.tolerance = 1e-3, .leaf_size = 130}, cube);
  expect_plain_sums({.tolerance = 1e-6, .leaf_size = 12}, cube, particles(Distribution::sphere, 300, 1000));
  expect_plain_sums({.tolerance = 1e-9, .leaf_size = 70}, cube);
}

TEST_F(FmmOnGpu, SumsAdaptiveTreesThroughM2pAndP2l) {
  const Rows plummer = particles(Distribution::plummer, 2500);
  const Choices choices{.tolerance = 1e-2, .leaf_size = 40, .precision = Precision::double_precision};
  profiler.take();
  expect_plain_sums(choices, plummer);
  const std::vector<RegionSummary> counted = summarise(world, {profiler.take()});
  for (const char* path : {"evaluate/m2p", "evaluate/p2l"})
    EXPECT_GT(std::ranges::find(counted, path, &RegionSummary::path)->work.flops, 0) << path;
  expect_plain_sums(choices, plummer, particles(Distribution::cube, 500));
}

TEST_F(FmmOnGpu, SumsTheHardFamiliesInFreeSpaceAndInAPeriodicBox) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const std::uint64_t own_seed = seed + std::uint64_t{10} * world.size();
    expect_plain_sums({.tolerance = 1e-4,
                       .period = seed % 5 == 0 ? std::optional(1.0) : std::nullopt,
                       .leaf_size = 4 + 3 * seed,
                       .precision = static_cast<Precision>(seed % 2)},
                      awkward_points(own_seed, 250),
                      seed % 3 == 2 ? awkward_points(own_seed + 1, 100) : Rows());
  }
}

TEST_F(FmmOnGpu, SumsAClusterThatIsTooSmallForFloatsBesideLargeLeaves) {
  Rows rows = particles(Distribution::cube, 200);
  for (std::size_t i = 40; i < rows.size(); ++i) rows[i] *= i % 4 == 3 ? 0 : 1e-30;
  expect_plain_sums({.tolerance = 1e-4, .leaf_size = 20}, rows);
}

TEST_F(FmmOnGpu, ChecksItsSumsAndRaisesTheOrderOfACrystal) {
  Rows rows;
  for (int i = 0; i < 216; ++i) {
    const std::array site{i % 6, i / 6 % 6, i / 36};
    for (const int along : site) rows.push_back(along / 6.0 + 1e-3 * uniform_at(std::ssize(rows)));
    rows.push_back((site[0] + site[1] + site[2]) % 2 == 0 ? 1 : -1);
  }
  const Plan plan({.tolerance = 1e-4, .period = 1.0, .leaf_size = 8}, 1'000'000, true, target);
  Solver solver(plan, world, profiler, backend_for(target));
  const GpuValues mine(my_part(rows));
  const GpuValues results(my_part(rows));
  solver.build(column_of(mine.span(), 0));
  solver.evaluate(column_of(mine.span(), 3), results.span());
  EXPECT_GT(solver.settings().method.order, plan.method.order);
  EXPECT_LT(error_of(results.fetch(), plain_ewald(rows, my_part(rows), 1)), 1e-4);
}

TEST_F(FmmOnGpu, RefusesThePapersTranslationsByName) {
  EXPECT_TRUE(
      refuses([&] { Plan({.m2l = M2l::taylor}, 100, true, target); }, "--m2l taylor needs --device cpu"));
}

}  // namespace
}  // namespace roofbeam::fmm
