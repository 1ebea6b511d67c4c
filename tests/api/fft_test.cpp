// PoissonFft through the shared library, against the plain solver.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <thread>

#include "common/parallel/communicator.hpp"
#include "roofbeam/poisson.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam {
namespace {

using enum poisson::Boundary;
using poisson::Operator;
using poisson::Problem;

/// Missing axes come first.
Box in_three_axes(const std::vector<Range>& box) {
  Box all{Range{0, 1}, Range{0, 1}, Range{0, 1}};
  std::ranges::copy_backward(box, all.end());
  return all;
}

std::vector<double> own_part(const PoissonFft& solver, const std::vector<double>& whole,
                             const Problem& problem) {
  return plain::part_of(whole, problem.shape(), in_three_axes(solver.box()));
}

/// f and u start `shift` values into their vectors.
double error_of(PoissonFft& solver, const Problem& problem, Operator op = Operator::spectral,
                Index shift = 0) {
  const std::vector<double> whole = plain::random_field(volume(problem.shape()));
  std::vector<double> f = own_part(solver, whole, problem);
  f.insert(f.begin(), shift, 0.0);
  const std::vector<double> original = f;
  std::vector<double> u(f.size());
  solver.solve(std::span(f).subspan(shift), std::span(u).subspan(shift));
  EXPECT_EQ(f, original);
  return plain::relative_error(std::span(u).subspan(shift), plain::solve(problem, op, whole), problem.shape(),
                               in_three_axes(solver.box()));
}

class FftApi : public testing::Test {
 protected:
  Communicator world_{MPI_COMM_WORLD};
};

TEST_F(FftApi, SolvesWithEveryBoundaryOnItsOwnBoxesAndTheCallers) {
  const Problem mixed{{{{13, 2, dirichlet}, {10, 1, neumann}, {9, 3, periodic}}}};
  const std::vector<Range> slab{{0, 13}, {0, 10}, share(9, world_.size(), world_.rank())};
  for (const std::vector<Range>& box : {std::vector<Range>(), slab}) {
    PoissonFft solver(MPI_COMM_WORLD, {13, 10, 9}, "bc=dirichlet,neumann,periodic length=2,1,3 operator=fd2",
                      box);
    EXPECT_TRUE(box.empty() || solver.box() == box);
    EXPECT_LT(error_of(solver, mixed, Operator::fd2), 1e-12);
    for (const auto walls : {periodic, dirichlet, neumann}) {
      const Options options =
          Options("subtract_mean").set("bc", poisson::boundary_names[static_cast<int>(walls)]);
      PoissonFft alike(MPI_COMM_WORLD, {13, 10, 9}, options, box);
      EXPECT_LT(error_of(alike, {{{{13, 1, walls}, {10, 1, walls}, {9, 1, walls}}}}), 1e-12);
    }
  }
}

TEST_F(FftApi, SolvesLinesAndPlanes) {
  PoissonFft line(MPI_COMM_WORLD, {101}, "bc=dirichlet");
  EXPECT_LT(error_of(line, {{{{1}, {1}, {101, 1, dirichlet}}}}), 1e-12);
  PoissonFft plane(MPI_COMM_WORLD, {37, 64}, "bc=periodic,dirichlet transforms=fftw");
  EXPECT_LT(error_of(plane, {{{{1}, {37}, {64, 1, dirichlet}}}}), 1e-12);
}

TEST_F(FftApi, TakesArraysOfAnyAlignment) {
  for (const Index cells : {24, 27}) {
    PoissonFft solver(MPI_COMM_WORLD, {12, 11, cells}, world_.size() == 4 ? "grid=2,2" : "");
    for (Index shift = 0; shift < 8; ++shift)
      EXPECT_LT(error_of(solver, {{{{12}, {11}, {cells}}}}, Operator::spectral, shift), 1e-12) << shift;
  }
}

TEST_F(FftApi, WritesNothingButUWhereverItLiesBesideF) {
  const Problem problem{{{{16}, {12}, {64}}}};
  PoissonFft solver(MPI_COMM_SELF, {16, 12, 64});
  const std::vector<double> f = plain::random_field(solver.cells());
  const std::vector<double> expected = plain::solve(problem, Operator::spectral, f);
  const Index cells = solver.cells();
  const Index margin = cells + 9;
  for (const Index u_from_f : {-cells - 1, -cells, Index{-3}, Index{0}, Index{5}, cells, cells + 1}) {
    std::vector<double> room(2 * margin + cells, 7.0);
    std::ranges::copy(f, room.begin() + margin);
    std::vector<double> before = room;
    const std::span u = std::span(room).subspan(margin + u_from_f, cells);
    solver.solve(std::span(room).subspan(margin, cells), u);
    EXPECT_LT(plain::relative_error(u, expected, problem.shape(), in_three_axes(solver.box())), 1e-12)
        << u_from_f;
    std::ranges::copy(u, before.begin() + margin + u_from_f);
    EXPECT_TRUE(room == before) << u_from_f;
  }
}

TEST_F(FftApi, RecordsTheMeanAndCountsWhatItsModelSays) {
  const Problem problem{{{{16}, {21}, {10}}}};
  PoissonFft solver(MPI_COMM_WORLD, {16, 21, 10});
  EXPECT_LT(error_of(solver, problem), 1e-12);
  EXPECT_LT(error_of(solver, problem), 1e-12);
  const auto record = nlohmann::json::parse(solver.record());
  const std::vector<double> f = plain::random_field(volume(problem.shape()));
  EXPECT_NEAR(record["result"]["rhs_mean"], std::accumulate(f.begin(), f.end(), 0.0) / real(f.size()), 1e-15);
  int modelled = 0;
  for (const auto& region : record["regions"]) {
    if (region["path"] == "job" || region.value("modelled", nlohmann::json()).is_null()) continue;
    ++modelled;
    for (const char* count : {"flops", "bytes", "messages", "message_bytes"})
      EXPECT_EQ(region["counted"][count], region["modelled"][count]) << region["path"] << count;
  }
  EXPECT_GE(modelled, world_.size() == 1 ? 3 : 5);
}

TEST_F(FftApi, RefusesBadArgumentsOnAllRanksAndCarriesOn) {
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8, 0}); }, "cells"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8}, "operator=fd4"); }, "fd4"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8}, "grid=5,5"); }, "25 ranks"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {65536, 65536, 4096}); }, "memory"));

  PoissonFft solver(MPI_COMM_WORLD, {12, 9, 8}, "bc=neumann");
  std::vector<double> f(solver.cells(), 1.0);
  std::vector<double> u(solver.cells());
  EXPECT_TRUE(refuses([&] { solver.solve(f, std::span(u).subspan(world_.is_root() ? 1 : 0)); }, "u has"));
  EXPECT_TRUE(refuses([&] { solver.solve(f, u); }, "subtract_mean"));
  if (world_.is_root()) f[3] = std::nan("");
  EXPECT_TRUE(refuses([&] { solver.solve(f, u); }, "at [0, 0, 3]"));
  std::ranges::fill(f, 1.7e308);
  EXPECT_TRUE(refuses<RunError>([&] { solver.solve(f, u); }, "overflows"));

  for (std::size_t i = 0; i < f.size(); ++i) f[i] = std::cos(std::numbers::pi * (real(i % 8) + 0.5) / 8);
  solver.solve(f, u);
  EXPECT_NEAR(u.back() * std::numbers::pi * std::numbers::pi, f.back(), 1e-14);
}

TEST_F(FftApi, KeepsWisdomOnlyInAFileThatIsNamed) {
  const TemporaryFolder folder;
  setenv("XDG_CACHE_HOME", folder.path.c_str(), 1);
  const PoissonFft unnamed(MPI_COMM_SELF, {14}, "transforms=fftw");
  unsetenv("XDG_CACHE_HOME");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
  const std::string file = folder.path / "plans";
  const PoissonFft named(MPI_COMM_SELF, {14}, Options("transforms=fftw").set("wisdom", file));
  EXPECT_GT(std::filesystem::file_size(file), 100);
}

TEST_F(FftApi, SolversOfOneRankRunOnSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads;
  for (const Index cells : {17, 18, 19, 20}) {
    threads.emplace_back([cells] {
      PoissonFft solver(MPI_COMM_SELF, {6, cells},
                        cells % 2 == 0 ? "threads=1 transforms=fftw" : "threads=1");
      EXPECT_LT(error_of(solver, {{{{1}, {6}, {cells}}}}), 1e-12);
    });
  }
}

}  // namespace
}  // namespace roofbeam
