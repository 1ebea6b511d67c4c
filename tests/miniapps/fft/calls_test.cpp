// The solver's calls with bad arguments.

#include <gtest/gtest.h>

#include <cmath>

#include "miniapps/fft/solver.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam::fft {
namespace {

constexpr poisson::Problem small_box{{{{14}, {9}, {8}}}};

TEST(FftCalls, BadPlansThrow) {
  EXPECT_TRUE(refuses([] { Plan({{{{8}, {0}, {8}}}}, {}, 1, 1); }, "cells"));
  EXPECT_TRUE(refuses([] { Plan({{{{8, -1}, {8}, {8}}}}, {}, 1, 1); }, "length"));
  EXPECT_TRUE(refuses([] { Plan(small_box, {}, 0, 1); }, "one rank"));
  EXPECT_TRUE(refuses([] { Plan(small_box, {}, 1, 0); }, "one thread"));
  EXPECT_TRUE(refuses([] { Plan(small_box, {.chunks = 0}, 2, 1); }, "one chunk"));
  const Communicator world(MPI_COMM_WORLD);
  Profiler profiler(1);
  EXPECT_TRUE(refuses([&] { Solver(Plan(small_box, {}, world.size() + 1, 1), world, profiler, {}); },
                      "the plan is for"));
}

TEST(FftCalls, BadFieldsOnOneRankThrowOnAll) {
  const Communicator world(MPI_COMM_WORLD);
  Profiler profiler(1);
  Solver solver(Plan(small_box, {}, world.size(), 1), world, profiler,
                kernels(supported_instruction_sets().back()));
  std::vector<double> f(volume(solver.box()));
  std::vector<double> u(solver.solution_size());
  const std::size_t slip = world.is_root() ? 1 : 0;
  EXPECT_TRUE(refuses([&] { solver.solve(std::span(f).subspan(slip), u); }, "f has"));
  EXPECT_TRUE(refuses([&] { solver.solve(std::vector<double>(u.size() + slip), u); }, "f has"));
  EXPECT_TRUE(refuses([&] { solver.solve(f, std::span(u).subspan(slip)); }, "u has"));
  EXPECT_TRUE(refuses([&] { solver.solve(u, u); }, "overlap"));
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    if (world.is_root()) f[3] = bad;
    EXPECT_TRUE(refuses([&] { solver.solve(f, u); }, "at [0, 0, 3]"));
  }
  if (world.is_root()) f[3] = f[4] = 1.7e308;
  EXPECT_TRUE(refuses<RunError>([&] { solver.solve(f, u); }, "overflows"));
}

}  // namespace
}  // namespace roofbeam::fft
