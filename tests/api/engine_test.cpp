// What all solvers share, and the Poisson solvers' boxes and axes.

#include <omp.h>

#include <cfenv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>
#include <thread>

#include "common/parallel/communicator.hpp"
#include "roofbeam/roofbeam.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

using Ranges = std::vector<Range>;
using Sides = std::vector<Index>;

int world_rank() { return Communicator(MPI_COMM_WORLD).rank(); }
int world_size() { return Communicator(MPI_COMM_WORLD).size(); }

Ranges all_of_grid(const Sides& shape) {
  Ranges box;
  for (const Index cells : shape) box.push_back({0, cells});
  return box;
}

/// Cuts boxes in two at random until each rank has one. Some come out empty.
Ranges random_tile(const Sides& shape, std::mt19937& random) {
  std::vector<Ranges> tiles{all_of_grid(shape)};
  for (int more = world_size() - 1; more > 0; --more) {
    Ranges& cut = tiles[random() % tiles.size()];
    Ranges rest = cut;
    const std::size_t axis = random() % shape.size();
    cut[axis].end = rest[axis].begin =
        cut[axis].begin + static_cast<Index>(random() % (cut[axis].size() + 1));
    tiles.push_back(rest);
  }
  std::ranges::shuffle(tiles, random);
  return tiles[world_rank()];
}

/// An eigenvector of the 7-point stencil that tells the axes apart, and the u that goes with it. Along axis a
/// the box is a + 1 long, and its walls are Dirichlet, Neumann and periodic in turn.
struct ExactMode {
  std::vector<double> f{1};
  std::vector<double> u;

  ExactMode(const Sides& shape, const Ranges& box, bool is_fortran) {
    double eigenvalue = 0;
    for (std::size_t step = 0; step < shape.size(); ++step) {
      const std::size_t axis = is_fortran ? shape.size() - 1 - step : step;
      const double angle = real(axis + 1 - axis / 2) * std::numbers::pi / real(shape[axis]);
      eigenvalue += std::pow(2 * std::sin(angle / 2) * real(shape[axis]) / real(axis + 1), 2);
      std::vector<double> product;
      for (const double before : f) {
        for (Index i = box[axis].begin; i < box[axis].end; ++i)
          product.push_back(
              before * (axis == 1 ? std::cos(angle * (real(i) + 0.5)) : std::sin(angle * (real(i) + 0.5))));
      }
      f = product;
    }
    for (const double value : f) u.push_back(value / eigenvalue);
  }

  static Options options(std::size_t axes, bool is_fortran) {
    constexpr std::array stated{"bc=dirichlet", "bc=dirichlet,neumann length=1,2",
                                "bc=dirichlet,neumann,periodic length=1,2,3"};
    return Options(stated.at(axes - 1)).set("array_order", is_fortran ? "fortran" : "c");
  }

  double error_of(const std::vector<double>& found) const {
    double worst = 0;
    for (std::size_t i = 0; i < u.size(); ++i) worst += std::abs(found.at(i) - u[i]) / real(std::ssize(u));
    return worst;
  }
};

void expect_exact_mode(PoissonSolver& solver, const Ranges& box, bool is_fortran) {
  const ExactMode mode(solver.shape(), box, is_fortran);
  std::vector<double> f = mode.f;
  std::vector<double> u(f.size(), NAN);
  solver.solve(f, u);
  EXPECT_EQ(f, mode.f);
  EXPECT_LT(mode.error_of(u), 1e-10);
  solver.solve(f, f);
  EXPECT_LT(mode.error_of(f), 1e-10);
}

TEST(CallerBoxes, AnyTilingInEitherOrderGivesTheExactMode) {
  std::mt19937 random(17);
  for (int trial = 0; trial < 18; ++trial) {
    Sides shape(1 + trial % 3);
    for (Index& cells : shape) cells = 3 + static_cast<Index>(random() % (trial < 15 ? 12 : 50));
    const bool is_fortran = trial % 2 == 1;
    const Ranges box = trial % 5 == 4 ? Ranges() : random_tile(shape, random);
    SCOPED_TRACE(trial);
    Options options = ExactMode::options(shape.size(), is_fortran);
    PoissonMultigrid multigrid(MPI_COMM_WORLD, shape, options, box);
    PoissonFft fft(MPI_COMM_WORLD, shape, options.set("operator", "fd2"), box);
    for (PoissonSolver* solver : std::array<PoissonSolver*, 2>{&fft, &multigrid}) {
      EXPECT_TRUE(box.empty() || solver->box() == box);
      expect_exact_mode(*solver, solver->box(), is_fortran);
      expect_exact_mode(*solver, all_of_grid(shape), is_fortran);
    }
  }
}

TEST(CallerBoxes, ACoefficientAndAGuessComeInThemToo) {
  std::mt19937 random(3);
  const Sides shape{14, 9, 12};
  const Ranges box = random_tile(shape, random);
  PoissonMultigrid solver(MPI_COMM_WORLD, shape, ExactMode::options(3, true), box);
  const ExactMode mode(shape, box, true);
  std::vector<double> u(mode.u.size());
  solver.solve(mode.f, u, mode.u);
  EXPECT_EQ(solver.cycles(), 0);
  solver.set_coefficient(std::vector(u.size(), 0.25));
  solver.solve(mode.f, u, u);
  for (double& value : u) value /= 4;
  EXPECT_LT(mode.error_of(u), 1e-10);
}

TEST(CallerBoxes, ThoseThatDoNotTileAreRefusedOnAllRanks) {
  const Index me = world_rank();
  const Index ranks = world_size();
  const auto make = [&](const Ranges& box) {
    return [=] { PoissonFft(MPI_COMM_WORLD, {2 * ranks, 4}, "", box); };
  };
  EXPECT_TRUE(refuses(make({{2 * me, 2 * me + 1}, {0, 4}}), "cover"));
  EXPECT_TRUE(refuses(make({{2 * me, 2 * me + 2}, {0, me == 0 ? 5 : 4}}), "the 4 cells of the second axis"));
  EXPECT_TRUE(refuses(make({{2 * me, 2 * me + 2}}), "has 1 axes"));
  if (ranks == 1) return;
  // The sizes add up, so only the overlap shows it.
  EXPECT_TRUE(refuses(make({{0, 2}, {0, 4}}), "ranks 0 and 1 overlap"));
  EXPECT_TRUE(refuses(make(me == 1 ? Ranges() : Ranges{{2 * me, 2 * me + 2}, {0, 4}}), "rank 1 has 0 axes"));
}

TEST(CallerArrays, OneRanksSlipIsEveryRanksErrorAndLeavesTheSolverUsable) {
  const Sides shape{8, 9, 10};
  const bool is_last = world_rank() == world_size() - 1;
  PoissonMultigrid solver(MPI_COMM_WORLD, shape, ExactMode::options(3, true));
  std::vector<double> f(solver.cells(), 1);
  std::vector<double> u(f.size() + (is_last ? 1 : 0));
  EXPECT_TRUE(refuses([&] { solver.solve(f, u); }, "u has"));
  EXPECT_TRUE(refuses([&] { solver.agree(is_last ? "mine" : ""); }, "mine"));
  if (world_size() > 1) {
    EXPECT_TRUE(refuses([&] { is_last ? solver.solve(f, f, f) : solver.solve(f, f); }, "first guess"));
  }
  std::vector<double> whole(720, 1);
  whole[1 + 8 * (2 + 9 * 3)] = NAN;
  EXPECT_TRUE(refuses([&] { solver.solve(whole, whole); }, "nan at [1, 2, 3]"));
  EXPECT_EQ(whole.back(), 1);
  whole[1 + 8 * (2 + 9 * 3)] = -1;
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(whole); }, "-1 at [1, 2, 3]"));
  expect_exact_mode(solver, solver.box(), true);
}

TEST(CallerArrays, AMeanBetweenNeumannWallsIsRefusedUnlessItMayBeTakenOff) {
  PoissonFft solver(MPI_COMM_WORLD, {6, 7, 8}, "bc=neumann");
  std::vector<double> f(solver.cells(), 2);
  EXPECT_TRUE(refuses([&] { solver.solve(f, f); }, ". subtract_mean takes it off"));
  EXPECT_EQ(f, std::vector<double>(f.size(), 2));
  PoissonMultigrid multigrid(MPI_COMM_WORLD, {6, 7, 8}, "bc=neumann");
  std::vector<double> guess(multigrid.cells(), 3);
  EXPECT_TRUE(refuses([&] { multigrid.solve(std::vector(guess.size(), 2.0), guess, guess); }, "zero mean"));
  EXPECT_EQ(guess, std::vector<double>(guess.size(), 3));
  PoissonFft(MPI_COMM_WORLD, {6, 7, 8}, "bc=neumann subtract_mean").solve(f, f);
  for (const double value : f) EXPECT_NEAR(value, 0, 1e-14);
}

TEST(AnySolver, RefusesOptionsInTheLibrarysSpellingAndRanksThatDiffer) {
  EXPECT_TRUE(refuses([] { PoissonMultigrid(MPI_COMM_WORLD, {8}, "max_cycles=0"); }, "max_cycles: "));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8}, "rhs=f.npy"); }, "'rhs' is not an option"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8, 8, 8, 8}); }, "one to three axes"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8, 0}); }, "cells"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {50'000, 50'000, 50'000}); }, "memory"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_NULL, {8}); }, "MPI_COMM_NULL"));
  if (world_size() == 1) return;
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8 + world_rank()}); }, "the same shape"));
  EXPECT_TRUE(refuses([] { PoissonMultigrid(MPI_COMM_WORLD, Sides(world_rank() == 0 ? 1 : 2, 8), "grid=1"); },
                      "the same shape"));
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8}, Options().set("length", 1 + world_rank())); },
                      "the same options"));
}

TEST(AnySolver, OneThatIsRefusedGivesItsCommunicatorBack) {
  // MPI copies this attribute to each duplicate, and deletes it with that.
  static int duplicates = 0;
  const auto copy = [](MPI_Comm, int, void*, void*, void*, int* is_copied) {
    return *is_copied = 1, ++duplicates, MPI_SUCCESS;
  };
  const auto drop = [](MPI_Comm, int, void*, void*) { return --duplicates, MPI_SUCCESS; };
  int key = 0;
  MPI_Comm_create_keyval(+copy, +drop, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, nullptr);
  {
    const PoissonFft solver(MPI_COMM_WORLD, {8});
    EXPECT_EQ(duplicates > 0, world_size() > 1);
  }
  EXPECT_TRUE(refuses([] { PoissonFft(MPI_COMM_WORLD, {8}, "", {{0, 9}}); }, "does not lie within"));
  EXPECT_EQ(duplicates, 0);
  MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
  MPI_Comm_free_keyval(&key);
}

TEST(AnySolver, RecordsItsLatestSolvesAndLeavesTheCallersThreadsAlone) {
  const int threads = omp_get_max_threads();
  PoissonFft solver(MPI_COMM_WORLD, {8, 8, 8}, "threads=1");
  EXPECT_TRUE(refuses([&] { solver.record(); }, "before the first solve"));
  const std::vector<double> f(solver.cells());
  std::vector<double> u(f.size());
  for (int step = 0; step < 103; ++step) solver.solve(f, u);
  const auto record = nlohmann::json::parse(solver.record());
  EXPECT_EQ(omp_get_max_threads(), threads);
  EXPECT_EQ(record["threads"], 1);
  EXPECT_EQ(record["ranks"], world_size());
  const auto& samples = record["job"]["seconds"]["samples"];
  EXPECT_EQ(samples.size(), 100);
  EXPECT_EQ(samples.back(), Communicator(MPI_COMM_WORLD).reduced(solver.seconds(), Reduction::max));
  EXPECT_EQ(record["job"]["flops"], record["regions"][0]["modelled"]["flops"]);
}

TEST(AnySolver, OneWithThreadsMayBeCalledInsideAParallelSection) {
  PoissonFft solver(MPI_COMM_WORLD, {12, 7, 6},
                    ExactMode::options(3, false).set("operator", "fd2").set("threads", 2));
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    const int levels = omp_get_max_active_levels();
    EXPECT_NO_THROW(expect_exact_mode(solver, solver.box(), false));
    EXPECT_EQ(omp_get_max_active_levels(), levels);
  }
}

TEST(AnySolver, NeitherSpringsNorRemovesTheCallersFloatingPointTraps) {
  const auto set_traps = [](int traps) {
#pragma omp parallel num_threads(2)
    {
      std::feclearexcept(FE_ALL_EXCEPT);
      fedisableexcept(FE_ALL_EXCEPT);
      feenableexcept(traps);
    }
  };
  set_traps(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
  const int traps = fegetexcept();  // None on a CPU that cannot trap.
  PoissonMultigrid solver(MPI_COMM_SELF, {40, 41, 42}, "threads=2 instruction_set=baseline");
  std::vector<double> u(solver.cells(), 2);
  solver.set_coefficient(u);
  solver.solve(u, u);
  solver.record();
  EXPECT_EQ(std::fetestexcept(FE_DIVBYZERO), 0);
#pragma omp parallel num_threads(2)
  EXPECT_EQ(fegetexcept(), traps);
  set_traps(0);
}

TEST(AnySolver, ThoseOfOneRankRunSideBySideOnThreads) {
  const auto solve = [](Index cells) {
    PoissonFft solver(MPI_COMM_SELF, {cells, 7, 6},
                      ExactMode::options(3, false).set("operator", "fd2").set("transforms", "fftw"));
    expect_exact_mode(solver, solver.box(), false);
  };
  const std::array workers{std::jthread(solve, 9), std::jthread(solve, 10), std::jthread(solve, 11)};
}

}  // namespace
}  // namespace roofbeam
