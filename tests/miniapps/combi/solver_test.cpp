#include "miniapps/combi/solver.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

#include "miniapps/combi/app/tasks.hpp"
#include "miniapps/combi/cpu/operations.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_combination.hpp"

namespace roofbeam::combi {
namespace cpu::emulated512 {
Kernels kernels();
}
namespace {

/// Unrelated on each grid, so that a combination which does nothing shows.
double noise(int grid, std::span<const double> point) {
  double phase = grid;
  for (const double x : point) phase = 7.3 * phase + 91 * x;
  return std::sin(phase);
}

/// Leaves rubbish in the ghosts.
class GivenValues : public Task {
 public:
  explicit GivenValues(GridFunction value, bool is_guarded = false)
      : value_(std::move(value)), is_guarded_(is_guarded) {}
  bool needs_guard() const override { return is_guarded_; }
  void first_run(Grid& grid) const override {
    grid.fill([&](std::span<const double> point) { return value_(grid.member(), point); });
  }
  void next_run(Grid& grid, Range /*steps*/) const override {
    for (int axis = 0; axis < std::ssize(grid.level()); ++axis) {
      const Lines lines = grid.lines(axis);
      for (Index row = 0; row < lines.outers * lines.length; ++row) {
        if (row % lines.length < lines.own.begin || row % lines.length >= lines.own.end)
          std::fill_n(lines.values + row * lines.inners, lines.inners, NAN);
      }
    }
  }

 private:
  GridFunction value_;
  bool is_guarded_;
};

/// Calls `visit(coordinates, value)` for the points that the rank owns.
template <class Visit>
void for_each_own_point(const Grid& grid, const Portion& portion, const Visit& visit) {
  const FieldPart& field = grid.field();
  std::vector<double> point(portion.size());
  for (Index i = 0; i < field.size; ++i) {
    bool is_own = true;
    for (std::size_t axis = 0; axis < portion.size(); ++axis) {
      const Index position = i / field.strides[axis] % field.points[axis]->size();
      const Index index = field.points[axis]->index(position);
      is_own = is_own && portion[axis].begin <= index && index < portion[axis].end;
      point[axis] = field.points[axis]->coordinate(position);
    }
    if (is_own) visit(point, field.values[i]);
  }
}

class CombinationSolver : public testing::Test {
 protected:
  int below(int limit) { return static_cast<int>(random() % limit); }

  Scheme random_scheme() {
    const int dimensions = 1 + below(4);
    Level lmin(dimensions);
    Level lmax(dimensions);
    for (int axis = 0; axis < dimensions; ++axis) {
      lmin[axis] = below(3);
      lmax[axis] = lmin[axis] + below(dimensions < 3 ? 6 : 4);
    }
    return {lmin, lmax, below(2) == 0};
  }

  /// Of any sizes, each split along any axes.
  std::string random_groups(int dimensions) {
    std::string text;
    for (int left = world.size(); left > 0;) {
      int size = 1 + below(left);
      left -= size;
      Decomposition parts(dimensions, 1);
      for (int factor = 2; size > 1; ++factor) {
        for (; size % factor == 0; size /= factor) parts[below(dimensions)] *= factor;
      }
      text += format_decomposition(parts) + (left > 0 ? "," : "");
    }
    return text;
  }

  static void expect_combined(Solver& solver, const Scheme& scheme, const std::vector<int>& coefficients) {
    double worst = 0;
    for (std::size_t i = 0; solver.is_active() && i < solver.combiner().own().grids().size(); ++i) {
      GridSet& own = solver.combiner().own();
      for_each_own_point(
          own.grids()[i], own.seat().portion(), [&](std::span<const double> point, double value) {
            const double error = std::abs(value - plain_interpolant(scheme, coefficients, noise, point));
            worst = error <= worst ? worst : std::fmin(error, 1e9);
          });
    }
    EXPECT_LT(worst, 1e-12);
    std::vector<double> at{0.3, 1, 0.7, 0.5};
    at.resize(scheme.dimensions(), 0.4);
    for (const double value : solver.evaluate(at))
      EXPECT_NEAR(value, plain_interpolant(scheme, coefficients, noise, at), 1e-12);
  }

  Communicator world{MPI_COMM_WORLD};
  Profiler profiler{omp_get_max_threads()};
  Backend best = kernels(supported_instruction_sets().back());
  std::mt19937 random{5};
};

TEST_F(CombinationSolver, GivesEveryGridTheCombinedInterpolant) {
  const auto sets = kernel_sets(cpu::kernels, cpu::emulated512::kernels());
  for (int trial = 0; trial < 60; ++trial) {
    const GivenValues task(noise, trial % 3 == 0);
    const Scheme scheme = random_scheme();
    const Choices choices{.groups = random_groups(scheme.dimensions()),
                          .variant = static_cast<Variant>(1 + below(3)),
                          .assignment = static_cast<Assignment>(below(2)),
                          .grids = static_cast<GridChoice>(below(2))};
    SCOPED_TRACE(testing::Message() << "trial " << trial << " on " << choices.groups);
    Solver solver(scheme, task, choices, world, profiler, cpu::backend(sets[trial % sets.size()].second));
    solver.solve(2, 1);
    expect_combined(solver, scheme, scheme.coefficients());
  }
}

TEST_F(CombinationSolver, CombinesRowsAndSlicesOfEveryKind) {
  const auto sets = kernel_sets(cpu::kernels, cpu::emulated512::kernels());
  // Rows in pieces, with and without wider hats; several tiles; long runs; rows along many axes; one axis.
  const std::vector<std::pair<Level, Level>> levels{{{0, 0}, {12, 1}},
                                                    {{9, 0}, {11, 2}},
                                                    {{7, 7}, {8, 8}},
                                                    {{3, 2, 3, 1}, {3, 5, 5, 2}},
                                                    {{0, 1, 0, 0, 0, 0}, {2, 2, 0, 2, 1, 2}},
                                                    {{1, 2}, {1, 12}}};
  for (std::size_t trial = 0; trial < levels.size() * (world.size() == 1 ? sets.size() : 1); ++trial) {
    const auto& [lmin, lmax] = levels[trial % levels.size()];
    const std::size_t round = trial / levels.size() + world.size() - 1;
    const Scheme scheme(lmin, lmax, (trial + round) % 2 == 0);
    SCOPED_TRACE(testing::Message() << "trial " << trial);
    const GivenValues task(noise);
    Solver solver(scheme, task, {.groups = random_groups(scheme.dimensions())}, world, profiler,
                  cpu::backend(sets[round % sets.size()].second), Target(1 + below(9)));
    solver.solve(1, 1);
    expect_combined(solver, scheme, scheme.coefficients());
  }
}

std::vector<double> all_values(Solver& solver) {
  std::vector<double> values;
  for (const Grid& grid : solver.combiner().own().grids()) {
    const StridedBox own = grid.own_values();
    for_each_run(own, {0, own.size()},
                 [&](const double* run, Index length) { values.insert(values.end(), run, run + length); });
  }
  return values;
}

TEST_F(CombinationSolver, GivesTheSameBitsOnAnyNumberOfThreads) {
  const std::vector<std::pair<Level, Level>> levels{
      {{3, 3, 3}, {7, 7, 7}},       {{0, 1, 0}, {9, 9, 9}}, {{2, 1, 3, 3, 2}, {2, 1, 5, 5, 4}},
      {{1, 1, 1, 1}, {6, 6, 6, 6}}, {{1, 2}, {12, 13}},     {{7, 5, 0}, {9, 7, 2}}};
  const GivenValues task(
      [](int grid, std::span<const double> x) { return (grid + x.front()) / (3 + x[1] + 7 * x.back()); },
      true);
  Profiler several(world.size() <= 2 ? 3 : 1);
  for (std::size_t trial = 0; trial < 2 * levels.size() && world.size() <= 4; ++trial) {
    const Scheme scheme(levels[trial / 2].first, levels[trial / 2].second, trial % 2 == 0);
    const Choices choices{.groups = random_groups(scheme.dimensions())};
    const auto values_for = [&](int threads) {
      Solver solver(scheme, task, choices, world, several, best, Target(threads));
      solver.solve(2, 1);
      return all_values(solver);
    };
    const std::vector<double> expected = values_for(1);
    for (const int threads : {2, 7, 192})
      EXPECT_TRUE(values_for(threads) == expected) << trial << " on " << threads;
  }
}

TEST_F(CombinationSolver, SumsWithinNodesAndBetweenThem) {
  const GivenValues task(noise);
  for (const int most_on_a_node : {INT32_MAX, 2, 3}) {
    Communicator nodes(MPI_COMM_WORLD);
    nodes.choose_exchange(ExchangeKind::shared, most_on_a_node);
    for (int trial = 0; trial < 4; ++trial) {
      const Scheme scheme({2, 1, 2}, {5, 4, 5}, trial % 2 == 0);
      Choices choices{.groups = random_groups(3), .variant = static_cast<Variant>(1 + trial % 3)};
      if (trial % 3 == 0) choices.groups = fmt::to_string(fmt::join(std::vector(world.size(), 1), ","));
      Target target;
      target.core_cache_bytes = 4096;  // So that the sum goes in several pieces.
      Solver solver(scheme, task, choices, nodes, profiler, best, target);
      solver.solve(1, 1);
      SCOPED_TRACE(testing::Message() << choices.groups << " on nodes of " << most_on_a_node);
      expect_combined(solver, scheme, scheme.coefficients());
    }
  }
}

TEST_F(CombinationSolver, InterpolatesInEveryDimension) {
  for (int dimensions = 1; dimensions <= most_dimensions; ++dimensions) {
    Level lmax(dimensions);
    lmax.front() = lmax.back() = 2;
    const Scheme scheme(Level(dimensions), lmax, dimensions % 3 == 0);
    const GivenValues task(noise);
    Solver solver(scheme, task, {}, world, profiler, best);
    solver.first_run();
    std::vector<double> at(dimensions);
    for (double& x : at) x = below(12) / 11.0;
    EXPECT_NEAR(solver.evaluate(at).at(0), plain_interpolant(scheme, scheme.coefficients(), noise, at),
                1e-12);
  }
}

TEST_F(CombinationSolver, FillsAGridFromTermsAsFromPoints) {
  const Separable product{[](std::size_t axis, double x) { return std::sin(x + real(to_int(axis))); }};
  const Separable reciprocal{[](std::size_t axis, double x) { return x * real(to_int(axis) + 1); }, true};
  EXPECT_DOUBLE_EQ(product.at(std::array{0.5, 0.25}), std::sin(0.5) * std::sin(1.25));
  EXPECT_DOUBLE_EQ(reciprocal.at(std::array{0.5, 0.25}), 0.5);
  const GivenValues task(noise);
  for (int trial = 0; trial < 10; ++trial) {
    const Scheme scheme = trial == 0 ? Scheme({1, 14}, {2, 15}, false) : random_scheme();
    Solver solver(scheme, task, {.groups = random_groups(scheme.dimensions())}, world, profiler, best);
    const Separable& function = trial % 2 == 0 ? product : reciprocal;
    GridSet& own = solver.combiner().own();
    double worst = 0;
    own.for_each_grid([&](const Grid& grid) {
      function.fill(grid.field());
      for_each_own_point(grid, own.seat().portion(), [&](std::span<const double> point, double value) {
        worst = std::max(worst, std::abs(value - function.at(point)));
      });
    });
    EXPECT_LT(worst, 1e-15);
  }
}

TEST_F(CombinationSolver, FindsOneValueThatIsNotFiniteWhereverItIs) {
  const auto sets = kernel_sets(cpu::kernels, cpu::emulated512::kernels());
  for (int trial = 0; trial < 40; ++trial) {
    const Scheme scheme = random_scheme();
    const int spoilt = below(to_int(scheme.levels().size()));
    std::vector<double> at;
    for (const int level : scheme.levels()[spoilt])
      at.push_back(std::ldexp(below((1 << level) + (scheme.axes()[0].periodic ? 0 : 1)), -level));
    const double bad = std::array{double{NAN}, HUGE_VAL, -HUGE_VAL}[trial % 3];
    const GivenValues task(
        [&](int grid, std::span<const double> x) {
          return grid == spoilt && std::ranges::equal(x, at) ? bad : 1;
        },
        true);
    const Choices choices{.groups = random_groups(scheme.dimensions()),
                          .variant = static_cast<Variant>(1 + below(3)),
                          .grids = GridChoice::all,
                          .recovery = static_cast<Recovery>(below(2))};
    Solver solver(scheme, task, choices, world, profiler, cpu::backend(sets[trial % sets.size()].second));
    EXPECT_TRUE(refuses<RunError>(
        [&] { solver.advance(0, 1); },
        fmt::format("not finite on the grid of level {}", fmt::join(scheme.levels()[spoilt], ","))))
        << trial;
  }
}

std::vector<double> surpluses_of(const Scheme& scheme, double plus, const Communicator& world,
                                 Profiler& profiler, const Backend& set) {
  const GivenValues task([plus](int, std::span<const double> x) { return cubed(8 * x[0]) + plus; });
  Solver solver(scheme, task, {.groups = std::to_string(world.size())}, world, profiler, set);
  solver.first_run();
  GridSet& own = solver.combiner().own();
  own.refresh_grid_ghosts();
  own.hierarchize(scheme.coefficients());
  std::vector<double> values(scheme.axes()[0].whole().end);
  for_each_own_point(own.grids().front(), own.seat().portion(), [&](std::span<const double> x, double value) {
    values[std::llround(8 * x[0])] = value;
  });
  world.all_reduce(values, Reduction::sum);
  own.dehierarchize(std::vector(scheme.levels().size(), true));
  for_each_own_point(own.grids().front(), own.seat().portion(), [&](std::span<const double> x, double value) {
    EXPECT_EQ(value, cubed(8 * x[0]) + plus);
  });
  return values;
}

TEST_F(CombinationSolver, FindsTheKnownSurplusesAndBack) {
  EXPECT_EQ(surpluses_of(Scheme({1}, {3}, false), 0, world, profiler, best),
            (std::vector<double>{0, -3, -24, -9, 64, -15, -72, -21, 512}));
  EXPECT_EQ(surpluses_of(Scheme({0}, {3}, false), 0, world, profiler, best),
            (std::vector<double>{0, -3, -24, -9, -192, -15, -72, -21, 512}));
  EXPECT_EQ(surpluses_of(Scheme({0}, {3}, true), 1, world, profiler, best),
            (std::vector<double>{1, -3, -24, -9, 64, -15, 184, 235}));
}

TEST_F(CombinationSolver, RedoesLostGridsExactly) {
  constexpr Index steps = 12;
  for (int trial = 0; trial < 15 && world.size() > 1; ++trial) {
    const Scheme scheme({2, 1 + below(2)}, {5, 4}, true);
    const Advection task(Advection::longest_time_step(scheme, 0.01), 0.01);
    const Index every = below(4);
    Solver undisturbed(scheme, task, {}, world, profiler, best);
    undisturbed.solve(steps, every);
    const std::vector<double> expected = undisturbed.evaluate(std::array{0.3, 0.7});

    Choices choices{.groups = random_groups(2),
                    .variant = static_cast<Variant>(1 + below(3)),
                    .recovery = Recovery::recompute};
    const int first = below(world.size());
    for (int i = 0; i < std::min(1 + trial % 3, world.size() - 1); ++i)
      choices.failures.push_back({(first + i) % world.size(), below(steps + 1)});
    Solver solver(scheme, task, choices, world, profiler, best);
    solver.solve(steps, every);
    solver.combine();
    EXPECT_EQ(world.reduced<Index>(solver.is_active() ? 0 : 1, Reduction::sum), std::ssize(choices.failures));
    for (const double value : solver.evaluate(std::array{0.3, 0.7}))
      EXPECT_NEAR(value, expected[0], 1e-13) << trial << " on " << choices.groups;
  }
}

TEST_F(CombinationSolver, CombinesWithoutLostGrids) {
  const GivenValues task(noise);
  for (int trial = 0; trial < 10 && world.size() > 1; ++trial) {
    const Scheme scheme({1, 1, 1}, {4, 3, 4}, trial % 2 == 0);
    const Choices choices{.groups = std::to_string(world.size() - 1) + ",1",
                          .variant = static_cast<Variant>(1 + below(3)),
                          .assignment = Assignment::round_robin,
                          .grids = static_cast<GridChoice>(below(2)),
                          .recovery = Recovery::coefficients,
                          .failures = {{below(world.size()), 1}}};
    Solver solver(scheme, task, choices, world, profiler, best);
    solver.solve(1, 1);
    if (!solver.is_active()) continue;
    const Loss& loss = solver.losses().at(0);
    const std::vector<int> coefficients = loss.coefficients.value_or(NewCoefficients{}).coefficients;
    for (const int grid : loss.grids) EXPECT_EQ(coefficients.at(grid), 0);
    expect_combined(solver, scheme, coefficients);
  }
}

}  // namespace
}  // namespace roofbeam::combi
