// The tuned solver against the plain one, with every instruction set, grid and kind of transpose.

#include "miniapps/fft/solver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <numeric>

#include "common/measure/summary.hpp"
#include "common/poisson/built_in.hpp"
#include "miniapps/fft/app/verify.hpp"
#include "miniapps/fft/cpu/operations.hpp"
#include "miniapps/fft/model/regions.hpp"
#include "miniapps/fft/plan/schedule.hpp"
#include "tests/support/guarded_memory.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::fft {
namespace cpu::emulated512 {
Kernels kernels();
}
namespace {

using poisson::Boundary;
using poisson::Operator;
using poisson::Problem;

auto backends() { return kernel_sets(kernels, cpu::backend(cpu::emulated512::kernels())); }

/// The CPU's operations, on memory that nothing else may touch.
class GuardedPasses : public Operations {
 public:
  GuardedPasses(std::unique_ptr<Operations> inner, const GuardedMemory& memory)
      : inner_(std::move(inner)), memory_(memory) {}

  const MemorySpace& memory() const override { return memory_; }
  void z_pass(const Region& region, Direction way, double* field, PencilParts modes, Range planes) override {
    const GuardedMemory::Access access(memory_);
    inner_->z_pass(region, way, field, modes, planes);
  }
  void y_pass(const Region& region, Direction way, PencilParts cells, PencilParts modes,
              Range planes) override {
    const GuardedMemory::Access access(memory_);
    inner_->y_pass(region, way, cells, modes, planes);
  }
  void fused_pass(const Region& region, Direction way, double* field, PencilParts modes,
                  Range planes) override {
    const GuardedMemory::Access access(memory_);
    inner_->fused_pass(region, way, field, modes, planes);
  }
  void x_pass(const Region& region, PencilParts pencil) override {
    const GuardedMemory::Access access(memory_);
    inner_->x_pass(region, pencil);
  }
  double dropped_mean() const override { return inner_->dropped_mean(); }

 private:
  std::unique_ptr<Operations> inner_;
  const GuardedMemory& memory_;
};

/// With these caches, even a small problem is streamed. Only the larger second level holds a plane.
Target tiny_caches(bool holds_planes, int threads) {
  const std::array caches{Cache{1, 1024}, Cache{2, holds_planes ? 1 << 20 : 8}, Cache{3, 8}};
  return {threads, InstructionSet::baseline, caches};
}

/// With so small a first level, even a small problem is worth its threads.
Target eager_threads(int threads) {
  Target target(threads);
  target.first_cache_bytes = 64;
  return target;
}

Target sharing(Target target, Index ranks_per_node) {
  target.exchange = ExchangeKind::shared;
  target.ranks_per_node = ranks_per_node;
  return target;
}

/// As if nothing were shared, but for the number of messages.
Work in_plain_bytes(const Work& work) {
  return {.flops = work.flops, .bytes = work.bytes, .message_bytes = work.message_bytes + work.shared_bytes};
}

class FftSolver : public testing::Test {
 protected:
  std::vector<PencilGrid> grids() const {
    std::vector<PencilGrid> all;
    for (Index rows = 1; rows <= world_.size(); ++rows) {
      if (world_.size() % rows == 0) all.push_back({rows, world_.size() / rows});
    }
    return all;
  }

  /// Solves twice, the second time into a u that starts `shift` values into a cache line. Checks that nothing
  /// around u is written, the mean, and the counted work against the model.
  std::vector<double> solve(const Plan& plan, const Backend& backend, const std::vector<double>& f,
                            Index shift = 0) const {
    Profiler profiler(plan.threads());
    Communicator counted(MPI_COMM_WORLD);
    counted.choose_exchange(plan.target().exchange, to_int(plan.target().ranks_per_node));
    counted.count_into(&profiler);
    Solver solver(plan, counted, profiler, backend);
    const double sum = world_.reduced(std::accumulate(f.begin(), f.end(), 0.0), Reduction::sum);
    const double magnitude =
        world_.reduced(std::sqrt(std::inner_product(f.begin(), f.end(), f.begin(), 0.0)), Reduction::max);
    const Problem& problem = plan.problem();
    // Another f first, so that nothing left over from that solve can pass for the next one's.
    std::vector<double> first_f(f.size());
    std::ranges::transform(f, first_f.begin(), std::negate());
    std::vector<double> first_u(f.size());
    EXPECT_NEAR(solver.solve(first_f, first_u),
                problem.is_singular() ? -sum / real(volume(problem.shape())) : 0, 1e-14 * magnitude);
    constexpr double untouched = 1e100;
    const Array room(std::ssize(f) + 3 * cache_line_doubles);
    std::ranges::fill(room.span(), untouched);
    const std::span<double> u = room.span().subspan(cache_line_doubles + shift, f.size());
    profiler.take();
    {
      const Region job(profiler, models::job_region);
      solver.solve(f, u);
    }
    EXPECT_EQ(std::ranges::count(room.span(), untouched), 3 * cache_line_doubles);
    const auto regions = summarise(world_, {profiler.take()});
    const Index sharers = plan.target().sharing_ranks();
    const auto comparable = [&](const Work& work) { return sharers > 1 ? in_plain_bytes(work) : work; };
    Work total;
    for (const models::RegionModel& model : model_regions(plan)) {
      const auto region = std::ranges::find(regions, model.path, &RegionSummary::path);
      EXPECT_TRUE(region != regions.end() && comparable(region->work) == comparable(model.total) &&
                  region->calls == model.calls)
          << model.path;
      total += model.total;
    }
    EXPECT_EQ(comparable(regions.front().work), comparable(total));
    if (sharers >= world_.size() && plan.transpose() == TransposeKind::pipelined) {
      EXPECT_EQ(regions.front().work.message_bytes, 0);
    }
    return {u.data(), u.data() + f.size()};
  }

  void check(const Problem& problem, const Choices& choices, const Target& target, Index shift = 0) const {
    const Shape shape = problem.shape();
    const std::vector<double> f = plain::random_field(volume(shape));
    const std::vector<double> expected = plain::solve(problem, choices.op, f);
    const Plan plan(problem, choices, world_.size(), target);
    const Box box = plan.z_pencil(world_.rank());
    auto sets = backends();
    if (target.sharing_ranks() > 1) sets.erase(sets.begin(), sets.end() - 1);  // Windows are slow to make.
    for (const auto& [name, set] : sets) {
      SCOPED_TRACE(
          fmt::format("{} cells, grid {},{}, {}", shape, plan.grid().rows, plan.grid().columns, name));
      EXPECT_LT(
          plain::relative_error(solve(plan, set, plain::part_of(f, shape, box), shift), expected, shape, box),
          1e-12);
    }
  }

  /// For problems beyond the plain solver's reach.
  void check_against_exact_solution(const Plan& plan, Index shift = 0) const {
    const Box box = plan.z_pencil(world_.rank());
    const poisson::BuiltInProblem exact(poisson::Example::modes, plan.problem(), plan.op(), box);
    std::vector<double> f(volume(box));
    exact.fill(f);
    for (const auto& [name, set] : backends())
      EXPECT_LT(exact.error(world_, solve(plan, set, f, shift)), 1e-13) << name;
  }

  Communicator world_{MPI_COMM_WORLD};
};

TEST_F(FftSolver, MatchesThePlainSolverOnRandomProblems) {
  std::mt19937 engine(world_.size());
  const auto below = [&](std::size_t count) { return static_cast<int>(engine() % count); };
  for (int trial = 0; trial < 60; ++trial) {
    Problem problem;
    for (auto& axis : problem.axes)
      axis = {1 + below(below(4) == 0 ? 5 : 36), 0.5 + below(4), static_cast<Boundary>(below(3))};
    Choices choices{static_cast<Operator>(below(2)), below(4) == 0 ? Transforms::fftw : Transforms::radix,
                    static_cast<TransposeKind>(below(2)), grids()[below(grids().size())]};
    if (choices.transpose == TransposeKind::pipelined) choices.chunks = 1 + below(5);
    check(problem, choices, eager_threads(1 + below(3)));
  }
}

TEST_F(FftSolver, WorksInThePencilsOfANodeAndSendsToTheOthers) {
  int turn = 0;
  for (const PencilGrid grid : grids()) {
    for (Index on_node = 2; on_node <= world_.size(); on_node += on_node < 4 ? 1 : 2, ++turn) {
      const Shape shape = std::array{Shape{15, 10, 64}, Shape{5, 17, 23}, Shape{13, 4, 5}}[turn % 3];
      const Problem problem{{{{shape[0]}, {shape[1], 1, static_cast<Boundary>(turn % 3)}, {shape[2]}}}};
      check(problem, {.grid = grid}, sharing(tiny_caches(true, 1), on_node), turn % cache_line_doubles);
      check(problem, {.grid = grid, .chunks = 3}, sharing(tiny_caches(false, 2), on_node));
    }
    check({{{{9}, {10}, {11}}}}, {.transpose = TransposeKind::alltoall, .grid = grid},
          sharing(1, world_.size()));
  }
}

TEST_F(FftSolver, LeavesRanksBeyondItsGridIdle) {
  for (const Shape& shape : {Shape{2, 2, 2}, Shape{1, 1, 64}, Shape{1, 5, 3}, Shape{5, 1, 1}}) {
    const Problem problem{{{{shape[0]}, {shape[1]}, {shape[2], 1, Boundary::neumann}}}};
    EXPECT_TRUE(world_.size() < 6 || Plan(problem, {}, world_.size(), 1).grid().size() < world_.size());
    check(problem, {}, sharing(1, 3));
    check(problem, {.transpose = TransposeKind::alltoall}, 1);
  }
}

TEST_F(FftSolver, ThreadsTakeTasksAlongX) {
  const Problem problem{{{{256}, {Index{30} * world_.size()}, {64}}}};
  for (const PencilGrid grid : {grids().front(), grids().back()}) {
    const Plan plan(problem, {.grid = grid}, world_.size(), eager_threads(3));
    EXPECT_GT(tasks_along_x(storage_of(plan, 0).x_lines, 3).size(), 6);
    check_against_exact_solution(plan);
  }
}

TEST_F(FftSolver, TransformsEveryRadixInEveryPositionAlongEveryAxis) {
  int turn = 0;
  for (const Index cells :
       {4, 8, 30, 47, 64, 77, 97, 121, 128, 169, 195, 256, 263, 323, 343, 376, 520, 799, 1024}) {
    for (int axis = 0; axis < 3; ++axis, ++turn) {
      Problem problem{{{{3, 0.01}, {3, 0.01}, {8, 0.02}}}};
      problem.axes[axis] = {cells, 0.02, static_cast<Boundary>((turn + turn / 3) % 3)};
      check(problem, {.grid = grids()[turn % grids().size()]}, 1);
    }
  }
}

TEST_F(FftSolver, StreamsRowsOfAnyLengthIntoArraysOfAnyAlignment) {
  Index turn = 0;
  for (const Index cells : {5, 8, 15, 128, 136, 261, 264, 520}) {
    for (const bool holds_planes : {false, true}) {
      const Problem problem{{{{7, 0.1}, {5, 0.1}, {cells, 0.1, static_cast<Boundary>(turn % 3)}}}};
      const Choices choices{.transpose = static_cast<TransposeKind>(turn / 2 % 2),
                            .grid = grids()[turn / 3 % grids().size()]};
      check(problem, choices, tiny_caches(holds_planes, holds_planes ? 1 : 2), 3 * turn % cache_line_doubles);
      ++turn;
    }
  }
}

TEST_F(FftSolver, TransformsLengthwiseWithEveryBoundaryAndFirstRadix) {
  // Along z: whole and overlapping vectors of butterflies, and a convolution. Along x and y: each last radix.
  constexpr std::array along_z{64, 80, 96, 112, 144, 272, 128};
  constexpr std::array along_y{10, 16, 48, 64, 34, 12, 28, 36, 22, 26, 18};
  constexpr std::array along_x{1, 2, 8, 15, 6, 17, 12, 14, 32, 3, 22, 13, 16};
  const Index stride = world_.size() == 1 ? 1 : 5;  // Each rank repeats the plain solve.
  for (Index turn = world_.size() % stride; turn < 54; turn += stride) {
    const auto boundary = [&](Index every) {
      return static_cast<Boundary>(turn < 27 ? turn / every % 3 : 0);
    };
    const Problem problem{{{{along_x[turn % along_x.size()], 1, boundary(9)},
                            {along_y[turn % along_y.size()], 0.7, boundary(3)},
                            {along_z[turn % along_z.size()], 2, boundary(1)}}}};
    const Choices choices{.op = static_cast<Operator>(turn / 2 % 2), .grid = grids().back()};
    const Target target = turn % 2 == 0 ? tiny_caches(true, 1) : Target(1);
    ASSERT_TRUE(Plan(problem, choices, world_.size(), target).lengthwise());
    check(problem, choices, target, 3 * turn % cache_line_doubles);
  }
}

TEST_F(FftSolver, TransformsASingleLineLengthwise) {
  Index turn = 0;
  for (const Index cells : {64, 80, 112, 272, 752, 1024}) {
    for (int along = 0; along < 3; ++along, ++turn) {
      const Problem problem{{{{1, 3, static_cast<Boundary>(turn / 3 % 3)},
                              {1, 2, static_cast<Boundary>(turn / 2 % 3)},
                              {cells, 1, static_cast<Boundary>(along)}}}};
      const Choices choices{.op = static_cast<Operator>(turn % 2), .grid = grids().back()};
      const Target target = tiny_caches(false, turn % 2 == 0 ? 3 : 1);
      ASSERT_TRUE(Plan(problem, choices, world_.size(), target).single_line());
      check(problem, choices, target, turn % cache_line_doubles);
    }
  }
}

TEST_F(FftSolver, ThreadsKeepTheirPlanesInTheSolution) {
  for (const Shape& shape : {Shape{25, 64, 64}, Shape{38, 66, 67}, Shape{6, 64, 80}}) {
    const Problem problem{{{{shape[0] * world_.size()}, {shape[1]}, {shape[2]}}}};
    for (const int threads : {2, 3}) {
      const Plan plan(problem, {.grid = grids().back()}, world_.size(), tiny_caches(true, threads));
      ASSERT_EQ(plan.works_in_solution(), world_.size() == 1);
      check_against_exact_solution(plan, threads);
    }
  }
}

TEST_F(FftSolver, FusesWithAPlaneOrNoneForEachThread) {
  const Problem problem{{{{Index{4} * world_.size()}, {64}, {64}}}};
  for (const int threads : {3, 4, 6}) {
    const Plan plan(problem, {.grid = grids().back()}, world_.size(), tiny_caches(true, threads));
    ASSERT_TRUE(plan.lengthwise());
    check_against_exact_solution(plan, threads);
  }
}

TEST_F(FftSolver, ASmallProblemTakesSomeOfTheThreads) {
  const Problem problem{{{{Index{6} * world_.size()}, {32}, {64}}}};
  Target target = sharing(5, 2);
  target.first_cache_bytes = 32 << 10;
  const Plan plan(problem, {.grid = grids().back()}, world_.size(), target);
  ASSERT_EQ(plan.team(), 3);
  check_against_exact_solution(plan);
}

TEST_F(FftSolver, ThreadsMayOutnumberTheLinesOfALongAxis) {
  for (const Shape& shape : {Shape{1, 1, 300}, Shape{3, 300, 6}, Shape{700, 3, 11}}) {
    const Problem problem{
        {{{shape[0], 1, Boundary::dirichlet}, {shape[1]}, {shape[2], 1, Boundary::neumann}}}};
    check(problem, {}, eager_threads(5));
  }
}

TEST_F(FftSolver, StreamsATileThatEndsWithinItsFirstCacheLine) {
  const Problem problem{{{{world_.size()}, {17}, {3}}}};
  for (Index shift = 0; shift < cache_line_doubles; ++shift)
    check(problem, {.grid = grids().back()}, tiny_caches(true, 1), shift);
}

TEST_F(FftSolver, TouchesFieldsOnlyThroughItsOperations) {
  const Problem problem{{{{14}, {9, 2, Boundary::neumann}, {11}}}};
  const Shape shape = problem.shape();
  const std::vector<double> whole_f = plain::random_field(volume(shape));
  const std::vector<double> expected = plain::solve(problem, Operator::spectral, whole_f);
  const GuardedMemory memory;
  const Backend guarded = [&](const Plan& plan, Index rank, int threads) {
    return std::make_unique<GuardedPasses>(backend_for(plan.target())(plan, rank, threads), memory);
  };
  Profiler profiler(1);
  for (const PencilGrid grid : grids()) {
    for (const bool holds_planes : {false, true}) {
      const Plan plan(problem, {.grid = grid, .chunks = 2}, world_.size(), tiny_caches(holds_planes, 1));
      Solver solver(plan, world_, profiler, guarded);
      std::vector<double> values = plain::part_of(whole_f, shape, solver.box());
      const Array f(std::ssize(values), memory);
      const Array u(std::ssize(values), memory);
      memory.copy(values.data(), f.data(), f.size() * double_bytes);
      solver.solve(f.span(), u.span());
      memory.copy(u.data(), values.data(), u.size() * double_bytes);
      EXPECT_LT(plain::relative_error(values, expected, shape, solver.box()), 1e-12);
    }
  }
}

TEST_F(FftSolver, StreamsLargeFieldsCorrectly) {
  // Only the first has aligned lines.
  for (const Problem& problem :
       {Problem{{{{Index{72} * world_.size()}, {40}, {264, 1, Boundary::dirichlet}}}},
        Problem{{{{Index{75} * world_.size(), 1, Boundary::neumann}, {99}, {105}}}}}) {
    const Plan plan(problem, {.grid = grids()[problem.axes[2].cells % 2 == 0 ? grids().size() - 1 : 0]},
                    world_.size(), 1);
    check_against_exact_solution(plan);
  }
}

TEST_F(FftSolver, VerificationCatchesOneWrongCell) {
  const Problem problem{{{{14}, {9, 2, Boundary::dirichlet}, {11, 1, Boundary::neumann}}}};
  const Box box = Plan(problem, {}, world_.size(), 1).z_pencil(world_.rank());
  const std::vector<double> whole_f = plain::random_field(volume(problem.shape()));
  Profiler profiler(3);  // Their shares end within lines.
  const auto error_of = [&](const std::vector<double>& u) {
    return sampled_mode_error(world_, profiler, problem, Operator::spectral, box,
                              plain::part_of(whole_f, problem.shape(), box),
                              plain::part_of(u, problem.shape(), box));
  };
  std::vector<double> u = plain::solve(problem, Operator::spectral, whole_f);
  EXPECT_LT(error_of(u), 1e-14);
  EXPECT_GT(error_of(plain::solve(problem, Operator::fd2, whole_f)), 1e-4);
  u[700] += 1e-8;
  EXPECT_GT(error_of(u), 1e-10);
  u[700] = std::nan("");
  EXPECT_TRUE(std::isinf(error_of(u)));
}

}  // namespace
}  // namespace roofbeam::fft
