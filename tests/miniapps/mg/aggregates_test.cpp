// Multigrid by aggregates on seeded hard fields, against elimination, with every instruction set.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "common/measure/summary.hpp"
#include "miniapps/mg/aggregates/cpu/operations.hpp"
#include "miniapps/mg/aggregates/model/regions.hpp"
#include "miniapps/mg/solver.hpp"
#include "tests/miniapps/mg/emulated_aggregate_kernels.hpp"
#include "tests/miniapps/mg/exchange_kinds.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/guarded_memory.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_network.hpp"

namespace roofbeam::mg::aggregates {
namespace {

using plain::Values;
using poisson::Boundary;

/// All that is drawn from one seed.
class HardField {
 public:
  HardField(unsigned seed, Index ranks, Index most_cells = 5000) : engine_(seed) {
    do {
      choose_problem();
    } while (volume(problem.shape()) > most_cells || volume(problem.shape()) < 2);
    for (Index rest = ranks, prime = 2; rest > 1; ++prime) {
      for (; rest % prime == 0; rest /= prime) grid[below(3)] *= prime;
    }
    threads = 1 + to_int(below(3));
    const Index family = seed % 6;
    const double digits = std::min(12.0, between(1, 15));
    const Values weakness = weakness_of(family);
    const double scale = std::pow(10, between(-3, 3));
    const double roughness = below(2) == 0 ? 0 : 0.5;
    for (const double weak : weakness)
      k.push_back(scale * std::pow(10, -std::abs(digits * weak - between(0, roughness))));
    choose_sources(weakness);
    const auto& [x, y, z] = problem.axes;
    description = fmt::format(
        "seed {}: family {}, contrast 1e{:.1f}, cells {}, sides {:.2g} {:.2g} {:.2g}, walls {:d}{:d}{:d}, "
        "grid {}",
        seed, family, digits, problem.shape(), x.length, y.length, z.length, static_cast<int>(x.boundary),
        static_cast<int>(y.boundary), static_cast<int>(z.boundary), grid);
  }

  Plan plan() const {
    const Target target(threads, InstructionSet::baseline,
                        std::array{Cache{1, 32 << 10}, Cache{2, 1 << 20}, Cache{3, 16 << 20}});
    return {problem, {.variable = true, .grid = grid}, volume(grid), target};
  }

  poisson::Problem problem;
  Shape grid{1, 1, 1};
  int threads = 1;
  Values k;
  Values f;
  std::string description;

 private:
  Index below(Index count) { return static_cast<Index>(engine_() % count); }
  double between(double low, double high) { return low + (high - low) * real(below(1 << 20)) / (1 << 20); }

  void choose_problem() {
    const bool is_stretched = below(3) == 0;
    for (poisson::Axis& axis : problem.axes) {
      axis.cells = 1 + below(std::array{3, 24, 24, 24, 24, 120}[below(6)]);
      axis.length = real(axis.cells) * (is_stretched ? std::pow(10, between(-0.75, 0.75)) : 1);
      axis.boundary = static_cast<Boundary>(below(3));
    }
  }

  /// From 0 for the strongest cells to 1: shells, nested shells, layers, blocks, speckles or waves.
  Values weakness_of(Index family) {
    const Shape shape = problem.shape();
    const Shape centre{below(shape[0]), below(shape[1]), below(shape[2])};
    const Index size = 1 + below(5);
    const Index axis = below(3);
    const double share = between(0.1, 0.8);
    const Values noise = plain::random_field(volume(shape), to_int(below(1 << 30)));
    Values weakness;
    for_each_cell({{{0, shape[0]}, {0, shape[1]}, {0, shape[2]}}}, [&](const Shape& cell) {
      Index depth = 0;
      double wave = 0;
      for (int a = 0; a < 3; ++a) {
        depth = std::max(depth, std::abs(cell[a] - centre[a]));
        wave += std::sin(real(cell[a] + centre[a] + cell[(a + 1) % 3] / 2) / real(size)) / 6;
      }
      const auto is_drawn = [&](Index n) { return noise[n] < 2 * share - 1; };
      const Index block = (cell[0] / size * shape[1] + cell[1] / size) * shape[2] + cell[2] / size;
      const std::array is_weak{depth == size, depth % (size + 1) == 1, is_drawn(cell[axis]), is_drawn(block),
                               is_drawn(std::ssize(weakness))};
      weakness.push_back(family == 5 ? 0.5 + wave : real(is_weak[family] ? 1 : 0));
    });
    return weakness;
  }

  /// Sources in weak cells, or cut off by them, make u huge there. It is their absence that hides errors.
  void choose_sources(const Values& weakness) {
    const Index kind = below(3);
    const Index end = kind == 0 ? std::ssize(k) / 8 + 2 : std::ssize(k);
    const Index offset = problem.is_singular() ? 0 : below(2) << 20;
    f.assign(k.size(), 0);
    for (Index n = 0; n < end; ++n) {
      if (kind == 2 || weakness[n] < 0.5) f[n] = real(below(1 << 20) + offset - (1 << 19));
    }
    const auto first = std::ranges::find_if(f.begin(), f.end() - 2, [](double value) { return value != 0; });
    first[1] += 1;
    if (problem.is_singular()) *first -= std::accumulate(f.begin(), f.end(), 0.0);
  }

  std::mt19937 engine_;
};

class MgAggregates : public testing::Test {
 protected:
  struct Result {
    Progress progress;
    double error = 0;
    Values u;
  };

  /// Also holds every region's counted work against its model.
  Result solve(const HardField& field, const cpu::Kernels& kernels, const Goal& goal = {},
               const Values& exact = {}, const Values& guess = {}) const {
    const Shape shape = field.problem.shape();
    Profiler profiler(field.threads);
    Communicator counted(MPI_COMM_WORLD);
    choose_next_exchange(counted);
    counted.count_into(&profiler);
    const Plan plan = field.plan();
    mg::Solver solver(plan, counted, profiler, mg::backend_for(plan.target()), cpu::backend(kernels));
    const auto mine = [&](const Values& whole) { return plain::part_of(whole, shape, solver.box()); };
    Result result{.u = mine(guess.empty() ? field.f : guess)};
    {
      const Region region(profiler, "set_up");
      solver.set_coefficient(mine(field.k));
    }
    {
      const Region region(profiler, models::job_region);
      solver.solve(mine(field.f), result.u,
                   guess.empty() ? std::nullopt : std::optional<mg::Solver::Values>(result.u), goal);
    }
    result.progress = solver.progress();
    expect_modelled_counts(plan, result.progress, summarise(world_, {profiler.take()}));
    EXPECT_TRUE(solver.verdict().passed());
    if (!exact.empty())
      result.error =
          world_.reduced(plain::relative_error(result.u, exact, shape, solver.box()), Reduction::max);
    return result;
  }

  static void expect_modelled_counts(const Plan& plan, const Progress& progress,
                                     const std::vector<RegionSummary>& regions) {
    const auto work_of = [&](const std::string& path) {
      const auto region = std::ranges::find(regions, path, &RegionSummary::path);
      return region == regions.end() ? Work() : region->work;
    };
    Work total;
    for (const models::RegionModel& model :
         aggregates::model_regions(plan, progress.cycles(), progress.effort)) {
      EXPECT_TRUE(is_as_modelled(work_of(model.path), model.total)) << model.path;
      total += model.total;
    }
    EXPECT_TRUE(is_as_modelled(work_of(models::job_region), total));
    for (const models::RegionModel& model :
         model_set_up(progress.effort.census, plan.target().threads, "set_up"))
      EXPECT_TRUE(is_as_modelled(work_of(model.path), model.total)) << model.path;
  }

  Communicator world_{MPI_COMM_WORLD};
  std::vector<std::pair<std::string, cpu::Kernels>> sets_ =
      kernel_sets(cpu::kernels, cpu::emulated512::kernels());
};

// A slow test of test_mg_hidden_errors.py asks for hundreds.
TEST_F(MgAggregates, NoHardFieldFailsOrHidesAnError) {
  const char* const asked = std::getenv("ROOFBEAM_HARD_FIELDS");
  const int fields = asked != nullptr ? std::stoi(asked) : 18;
  for (int trial = 0; trial < fields; ++trial) {
    const HardField field(10'000 * world_.size() + trial, world_.size());
    SCOPED_TRACE(field.description);
    const Values exact = plain::solve_by_elimination(field.problem, field.k, field.f);
    Result result;
    EXPECT_NO_THROW(result = solve(field, sets_[trial / 6 % sets_.size()].second, {}, exact));
    EXPECT_LT(result.error, 1e-7);
    EXPECT_LE(result.error, result.progress.error_bound.value_or(1));
    EXPECT_LE(result.progress.cycles(), 80);
  }
}

TEST_F(MgAggregates, AGuessSavesCyclesAndItsErrorsAreFound) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const HardField field(seed, world_.size(), 2000);
    SCOPED_TRACE(field.description);
    const Values exact = plain::solve_by_elimination(field.problem, field.k, field.f);
    Values guess = exact;
    for (double& value : guess) value *= 1 + 1e-6;
    const Result result = solve(field, sets_.back().second, {}, exact, guess);
    EXPECT_LT(result.error, 1e-7);
    if (result.progress.effort.guessed) {
      EXPECT_LT(result.progress.cycles(), solve(field, sets_.back().second).progress.cycles());
    }
  }
}

/// Large enough for several tiles, blocks and windows, and for fused stages on three threads.
HardField large_field(const Shape& cells, Boundary along_x, Boundary across, const Shape& grid) {
  HardField field(0, 1);
  field.problem = {{{{cells[0], real(cells[0]) / 50, along_x},
                     {cells[1], real(cells[1]) / 45, across},
                     {cells[2], real(cells[2]) / 46, across}}}};
  field.grid = grid;
  field.f = plain::random_field(volume(field.problem.shape()), 1);
  field.k = plain::random_field(volume(field.problem.shape()), 2);
  for (double& k : field.k) k = std::exp(4 * k);
  return field;
}

TEST_F(MgAggregates, ThreadsChangeNoBit) {
  for (const Boundary across : {Boundary::neumann, Boundary::periodic}) {
    HardField field = large_field({151, 45, 46}, Boundary::periodic, across, {world_.size(), 1, 1});
    field.threads = 1;
    const Result alone = solve(field, sets_.back().second, {.tolerance = 1e-4});
    field.threads = across == Boundary::neumann ? 3 : 7;
    const Result shared = solve(field, sets_.back().second, {.tolerance = 1e-4});
    EXPECT_LE(alone.progress.cycles(), 14);
    EXPECT_EQ(shared.progress.residuals, alone.progress.residuals);
    EXPECT_TRUE(shared.u == alone.u);
  }
}

TEST_F(MgAggregates, ThreadsThatShareTheirPlanesChangeNoBit) {
  if (world_.size() > 1) GTEST_SKIP() << "each rank would need a field of this size";
  HardField field = large_field({42, 183, 180}, Boundary::dirichlet, Boundary::neumann, {1, 1, 1});
  field.threads = 1;
  const Result alone = solve(field, sets_.back().second, {.tolerance = 0.1});
  field.threads = 5;
  const CellLayout layout(field.plan(), {});
  EXPECT_EQ(PassSchedule(layout, field.plan().target(), field.threads).groups(), 2);
  EXPECT_TRUE(solve(field, sets_.back().second, {.tolerance = 0.1}).u == alone.u);
}

class GuardedTasks : public Operations {
 public:
  explicit GuardedTasks(const GuardedMemory& memory)
      : memory_(memory), inner_(cpu::backend(cpu::kernels(InstructionSet::baseline), memory)()) {}

  const MemorySpace& memory() const override { return memory_; }
  Yield run(const Region& region, const LevelTask& task) override {
    const GuardedMemory::Access access(memory_);
    return inner_->run(region, task);
  }

 private:
  const GuardedMemory& memory_;
  std::unique_ptr<Operations> inner_;
};

TEST_F(MgAggregates, TheSolverNeverTouchesItsBackEndsMemory) {
  Profiler profiler(1);
  const GuardedMemory memory;
  const poisson::Problem problem{{{{15}, {14, 1, Boundary::neumann}, {12, 0.8}}}};
  const Shape shape = problem.shape();
  Values exact = plain::random_field(volume(shape));
  plain::subtract_mean(exact);
  const Plan plan(problem, {.variable = true}, world_.size());
  mg::Solver solver(plan, world_, profiler, mg::backend_for(plan.target()),
                    [&] { return std::make_unique<GuardedTasks>(memory); });
  const auto guarded = [&](const Values& whole) {
    Array array(volume(solver.box()), memory);
    memory.copy(plain::part_of(whole, shape, solver.box()).data(), array.data(), array.size() * double_bytes);
    return array;
  };
  const Values k(volume(shape), 3);
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(guarded(exact).span()); }, "k must be positive"));
  solver.set_coefficient(guarded(k).span());
  const Array u = guarded(k);
  solver.solve(guarded(plain::apply(problem, k, exact)).span(), u.span(), u.span(), {.tolerance = 1e-4});
  EXPECT_TRUE(solver.verdict().passed());
  Values found(u.size());
  memory.copy(u.data(), found.data(), u.size() * double_bytes);
  EXPECT_LT(plain::relative_error(found, exact, shape, solver.box()), 1e-3);
}

}  // namespace
}  // namespace roofbeam::mg::aggregates
