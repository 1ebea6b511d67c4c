// The emulation notices what a real GPU would get wrong or fault on.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/gpu/emulation/emulation.hpp"
#include "common/gpu/kernel.hpp"
#include "common/gpu/table.hpp"
#include "common/system/placement.hpp"
#include "miniapps/ci/solver.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"
#include "miniapps/fft/solver.hpp"
#include "miniapps/fmm/problem/built_in.hpp"
#include "miniapps/fmm/summation.hpp"
#include "miniapps/mg/solver.hpp"
#include "tests/support/plain_poisson.hpp"
#include "tests/support/random_nuclei.hpp"

namespace roofbeam {
namespace {

using gpu::emulation::settings;
using Answer = std::vector<double>;

struct Emulation : testing::Test {
  /// In a process of its own, since it may go wrong in any way.
  static bool gives_the_same_without(const std::string& barrier, const std::function<Answer()>& compute,
                                     const Answer& right) {
    const pid_t child = fork();
    if (child == 0) {
      close(STDERR_FILENO);
      settings().ignored_barrier = barrier;
      for (const bool is_backward : {false, true}) {
        settings().is_backward = is_backward;
        // Whatever it throws ends this process.
        if ([&]() noexcept { return compute() != right; }()) _exit(1);
      }
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status == 0;
  }

  static void expect_barriers_needed(std::size_t count, const std::function<Answer()>& compute) {
    settings().barriers_met.clear();
    const Answer right = compute();
    EXPECT_EQ(settings().barriers_met.size(), count);
    EXPECT_TRUE(gives_the_same_without("", compute, right)) << "the threads' order changes the bits";
    for (const std::string& barrier : settings().barriers_met)
      EXPECT_FALSE(gives_the_same_without(barrier, compute, right)) << barrier;
  }

  ThreadCount one{1};  // OpenMP's threads would not survive the fork.
  Communicator self{MPI_COMM_SELF};
  Profiler profiler{1};
  Target target = agreed_target(self, 1, InstructionSet::baseline, Device::cuda);
};

TEST_F(Emulation, NeedsEachBarrierOfTheFft) {
  target.gpu.cache_bytes = 128 << 10;
  const poisson::Axis wall{48, 1, poisson::Boundary::dirichlet};
  const fft::Plan plan({{poisson::Axis{8}, wall, wall}}, {}, 1, target);
  expect_barriers_needed(4, [&] {
    fft::Solver solver(plan, self, profiler, fft::backend_for(target));
    const gpu::Table<double> f(plain::random_field(solver.solution_size()));
    const Array u(f.size(), solver.memory());
    solver.solve_unchecked({f.data(), u.span().size()}, u.span());
    return gpu::fetch(u.data(), u.size());
  });
}

TEST_F(Emulation, NeedsEachBarrierOfMultigrid) {
  target.gpu.multiprocessors = 1;
  const poisson::Axis wall{16, 1, poisson::Boundary::dirichlet};
  const mg::Plan plan({{wall, wall, wall}}, {}, 1, target);
  expect_barriers_needed(4, [&] {
    mg::Solver solver(plan, self, profiler, mg::backend_for(target));
    const gpu::Table<double> f(plain::random_field(volume(solver.box())));
    const Array u(f.size(), solver.memory());
    solver.solve({f.data(), u.span().size()}, u.span(), {}, {.tolerance = 0.1});
    Answer answer = gpu::fetch(u.data(), u.size());
    answer.push_back(solver.progress().residual());
    return answer;
  });
}

TEST_F(Emulation, NeedsEachBarrierOfTheFmm) {
  const fmm::Plan plan({.tolerance = 1e-2, .leaf_size = 200, .precision = fmm::Precision::double_precision},
                       1, true, target);
  const gpu::Table<double> rows(fmm::built_in_particles(fmm::Distribution::cube, 1, {0, 3000}));
  const fmm::Strided points{rows.data(), rows.size() / 4, 4};
  expect_barriers_needed(5, [&] {
    const auto operations = fmm::backend_for(target)();
    fmm::Summation summation(plan, self, profiler, *operations);
    const Array results(rows.size(), operations->memory());
    summation.build({&points, 1});
    summation.evaluate({rows.data() + 3, points.count, 4}, fmm::Results::in_rows(results.span()));
    // Its last bits depend on the threads' order.
    Answer answer = gpu::fetch(results.data(), 400);
    for (double& value : answer) value = std::round(1e4 * value);
    return answer;
  });
}

TEST_F(Emulation, NeedsTheBarrierOfTheShellModelsSums) {
  const ci::Plan plan(
      ci::with_random_force({.space = ci::oscillator_shells(2, 2), .nucleus = {.valence = {2, 2}}}, 1),
      {.states = 0}, 1, target);
  expect_barriers_needed(1, [&] {
    ci::Product product(plan, self, profiler, ci::backend_for(target));
    ci::Vectors vectors(2, product);
    vectors.set_random(0, 1);
    product.apply(vectors[0], vectors[1]);
    Answer answer = gpu::fetch(vectors[1], plan.dimension());
    answer.push_back(vectors.dot(0, 1));
    return answer;
  });
}

ROOFBEAM_KERNEL(1, 1) set_to_one(double* value) { *value = 1; }

TEST_F(Emulation, KeepsEachMemoryFromTheOtherSide) {
  const gpu::Room<double> on_gpu(1);
  EXPECT_TRUE(std::isnan(gpu::fetch(on_gpu.data(), 1).front()));
  gpu::launch(set_to_one, {1, 1}, on_gpu.data());
  EXPECT_EQ(gpu::fetch(on_gpu.data(), 1).front(), 1);
  EXPECT_DEATH(*static_cast<volatile double*>(on_gpu.data()) = 2, "");
#if __has_builtin(__builtin_clear_padding)
  double on_host = 0;
  EXPECT_DEATH(gpu::launch(set_to_one, {1, 1}, &on_host), "pointer to the host");
#endif
}

TEST_F(Emulation, ReplaysAGraphInPlaceOfItsWork) {
  const Array values(2, gpu_runtime().memory());
  gpu::LaunchGraph graph;
  for (const Index place : {0, 1}) {
    gpu::clear(values.data(), 2 * double_bytes);
    graph.run([&] { gpu::launch(set_to_one, {1, 1}, values.data() + place); });
    EXPECT_EQ(gpu::fetch(values.data(), 2), (Answer{1, 0}));
  }
}

}  // namespace
}  // namespace roofbeam
