// PoissonMultigrid, through the shared library. Each f is made from a known u by the plain stencil.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "roofbeam/poisson.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_multigrid.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam {
namespace {

using poisson::Boundary;
using Values = std::vector<double>;

/// Also holds the counts of every modelled region against the model.
nlohmann::json checked_record(PoissonMultigrid& solver) {
  auto record = nlohmann::json::parse(solver.record());
  for (const auto& region : record["regions"]) {
    if (!region.contains("modelled") || region["path"] == "job") continue;
    for (const auto& [name, count] : region["counted"].items())
      EXPECT_EQ(count, region["modelled"][name]) << region["path"] << name;
  }
  return record;
}

/// A solver on all ranks, with its own boxes, and a u for it to find.
struct KnownField {
  KnownField(const Shape& sides, Boundary walls, const std::string& options = "")
      : shape(sides),
        problem{{{{sides[0], 1, walls}, {sides[1], 1, walls}, {sides[2], 1, walls}}}},
        solver(MPI_COMM_WORLD, {sides.begin(), sides.end()},
               Options(options).set("bc", poisson::boundary_names.at(static_cast<int>(walls)))),
        box{solver.box()[0], solver.box()[1], solver.box()[2]},
        exact(plain::random_field(volume(sides), 3)),
        k(volume(sides), 1),
        u(solver.cells()) {
    if (problem.is_singular()) plain::subtract_mean(exact);
  }

  Values mine(const Values& whole) const { return plain::part_of(whole, shape, box); }
  Values f() const { return mine(plain::apply(problem, k, exact)); }
  double error() const { return plain::relative_error(u, exact, shape, box); }

  void set_random_coefficient(unsigned seed) {
    k = plain::random_field(volume(shape), seed);
    for (double& each : k) each = 5 * std::exp(each / 2);
    solver.set_coefficient(mine(k));
  }

  nlohmann::json record() { return checked_record(solver); }

  Shape shape;
  poisson::Problem problem;
  PoissonMultigrid solver;
  Box box;
  Values exact;
  Values k;
  Values u;
};

Values affine(Values values, double factor, double offset = 0) {
  for (double& value : values) value = factor * value + offset;
  return values;
}

TEST(PoissonMultigrid, SolvesWhateverThePlanMakesOfTheAxes) {
  for (const Shape& shape :
       {Shape{17, 20, 35}, {150, 5, 3}, {40, 33, 6}, {2, 70, 9}, {3, 20, 41}, {1, 1, 2}}) {
    for (const Boundary walls : {Boundary::periodic, Boundary::neumann}) {
      KnownField known(shape, walls, "threads=2 subtract_mean");
      known.solver.solve(affine(known.f(), 1, 7), known.u);
      EXPECT_LT(known.error(), 1e-6) << shape[0];
      EXPECT_NEAR(known.record()["result"]["rhs_mean"], 7, 1e-9);
    }
  }
}

void try_guesses(KnownField& known) {
  const Values f = known.f();
  PoissonMultigrid& solver = known.solver;
  solver.solve(f, known.u);
  const Index from_zero = solver.cycles();
  solver.solve(f, known.u, known.mine(affine(known.exact, 1, known.problem.is_singular() ? 100 : 0)));
  EXPECT_EQ(solver.cycles(), 0);
  EXPECT_LT(known.error(), 1e-12);
  EXPECT_EQ(known.record()["result"]["cycles"], 0);

  known.u = known.mine(affine(known.exact, 1 + 1e-6));
  solver.solve(f, known.u, known.u);
  EXPECT_GT(solver.cycles(), 0);
  EXPECT_LT(solver.cycles(), from_zero - 1);
  EXPECT_LE(solver.residual(), 1e-10);
  EXPECT_LT(known.error(), 1e-8);
  known.record();

  for (const double wild : {-3.0, 1e15, 1e300}) {
    solver.solve(f, known.u, known.mine(affine(known.exact, wild, wild)));
    EXPECT_EQ(solver.cycles(), from_zero);
    EXPECT_LT(known.error(), 1e-7);
  }
  solver.solve(affine(f, 0), known.u, known.u);
  EXPECT_EQ(known.u, affine(f, 0));
}

TEST(PoissonMultigrid, AGuessSavesCyclesAndNeverSpoilsTheAnswer) {
  for (const std::string method : {"v", "fmg", "cg"}) {
    for (const Boundary walls : {Boundary::dirichlet, Boundary::periodic}) {
      SCOPED_TRACE(method);
      KnownField known({18, 21, 16}, walls, "tolerance=1e-10 method=" + method);
      try_guesses(known);
      known.set_random_coefficient(1);
      try_guesses(known);
    }
  }
}

TEST(PoissonMultigrid, OnePassKeepsItsAccuracyWhileFDrifts) {
  PoissonMultigrid solver(MPI_COMM_SELF, {128, 128}, "method=fmg");
  Values f(solver.cells(), 1);
  Values exact(f.size());
  PoissonMultigrid(MPI_COMM_SELF, {128, 128}).solve(f, exact);
  const Index middle = 64 * 128 + 64;
  Values u = exact;
  solver.solve(f, u, u);
  EXPECT_EQ(solver.cycles(), 0);
  solver.solve(affine(f, 1.005), u, u);
  EXPECT_NEAR(u[middle] / exact[middle], 1.005, 5e-4);
}

TEST(PoissonMultigrid, TheBoundOnTheErrorFindsWhatAGuessHides) {
  for (const char* options : {"tolerance=1e-7", ""}) {
    for (const double offset : {10.0, 1e5, 1e9}) {
      KnownField known({12, 12, 12}, Boundary::dirichlet, options);
      Values guess = known.exact;
      for (Index n = 0; n < volume(known.shape); ++n) {
        const Shape cell = cell_at({{{0, 12}, {0, 12}, {0, 12}}}, n);
        const Index depth = std::max({std::abs(cell[0] - 6), std::abs(cell[1] - 6), std::abs(cell[2] - 6)});
        if (depth == 2) known.k[n] = 1e-9;
        if (depth < 2)
          guess[n] += offset;  // Within the insulating shell, so it hardly shows in the residual.
      }
      known.solver.set_coefficient(known.mine(known.k));
      known.solver.solve(known.f(), known.u, known.mine(guess));
      EXPECT_LT(known.error(), 1e-5) << offset;
      EXPECT_LT(known.record()["result"]["error_bound"], 1e-5);
    }
  }
}

TEST(PoissonMultigrid, ACoefficientMayComeLateAndChangeEachStep) {
  KnownField known({20, 19, 24}, Boundary::dirichlet);
  known.solver.solve(known.f(), known.u);
  for (unsigned step = 1; step <= 3; ++step) {
    EXPECT_TRUE(refuses([&] { known.solver.set_coefficient(affine(known.u, 0, -1)); }, "k must be positive"));
    known.solver.solve(known.f(), known.u);
    EXPECT_LT(known.error(), 1e-7);
    known.set_random_coefficient(step);
    EXPECT_EQ(known.record()["parameters"]["method"], step == 1 ? "v" : "cg");
    known.solver.solve(known.f(), known.u, known.u);
    EXPECT_LT(known.error(), 1e-7);
  }
}

TEST(PoissonMultigrid, AnIdleRankMakesEveryCallWithAnEmptyBox) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 5) GTEST_SKIP() << "only five ranks leave one idle at this size";
  KnownField known({32, 32, 32}, Boundary::periodic);
  try_guesses(known);
  EXPECT_EQ(known.record()["layout"]["idle_ranks"], 1);
  EXPECT_TRUE(refuses([&] { known.solver.set_coefficient(affine(known.u, 0, -1)); }, "k must be positive"));
  known.set_random_coefficient(1);
  try_guesses(known);
  Values whole(known.exact.size());
  known.solver.solve(plain::apply(known.problem, known.k, known.exact), whole);
  for (std::size_t i = 0; i < whole.size(); ++i) ASSERT_NEAR(whole[i], known.exact[i], 1e-6);
}

TEST(PoissonMultigrid, AnyScaleOfFServesAndBadValuesLeaveNoTrace) {
  for (const std::string options : {"method=fmg threads=2", "method=v", "method=cg"}) {
    KnownField known({36, 24, 35}, Boundary::dirichlet, options);
    const Values f = known.f();
    known.solver.solve(f, known.u);
    const Values first = known.u;
    EXPECT_LT(known.error(), 0.5);
    known.record();
    EXPECT_TRUE(refuses([&] { known.solver.solve(affine(f, NAN), known.u); }, "f must be finite"));
    EXPECT_TRUE(
        refuses([&] { known.solver.solve(f, known.u, affine(f, HUGE_VAL)); }, "guess must be finite"));
    for (const double scale : {0x1p900, 0x1p-900, 1.0}) {
      known.solver.solve(affine(f, scale), known.u);
      EXPECT_EQ(known.u, affine(first, scale)) << options << scale;
      known.record();
    }
  }
}

TEST(PoissonMultigrid, FailsInTheWordsOfTheProgram) {
  KnownField hurried({16, 16, 16}, Boundary::dirichlet, "max_cycles=2");
  EXPECT_TRUE(
      refuses<RunError>([&] { hurried.solver.solve(hurried.f(), hurried.u); }, "limit of max_cycles"));
  EXPECT_EQ(hurried.solver.cycles(), 2);
  EXPECT_EQ(hurried.u, Values(hurried.u.size()));

  const Values f(20'000, 1);
  Values u(f.size());
  PoissonMultigrid line(MPI_COMM_SELF, {20'000});
  line.solve(f, u);
  EXPECT_GT(line.residual(), 1e-10);
  EXPECT_NEAR(u[10'000], 0.125, 1e-7);
  const std::string method = checked_record(line)["verification"]["method"];
  EXPECT_TRUE(method.ends_with("as small as rounding allows"));
  EXPECT_TRUE(refuses<RunError>(
      [&] { PoissonMultigrid(MPI_COMM_SELF, {20'000}, "tolerance=1e-10").solve(f, u); }, "below round-off"));
  EXPECT_TRUE(refuses<RunError>(
      [&] { PoissonMultigrid(MPI_COMM_SELF, {20'000}, "length=1e9").solve(affine(f, 1e300), u); },
      "overflows"));
  EXPECT_TRUE(refuses([] { PoissonMultigrid(MPI_COMM_WORLD, {100'000, 100'000, 100'000}); },
                      "does not fit in memory"));
}

TEST(PoissonMultigrid, TheGridCountsAlongTheCallersAxes) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (const char* order : {"c", "fortran"}) {
    const PoissonMultigrid solver(
        MPI_COMM_WORLD, {Index{8} * ranks, 90},
        Options().set("grid", std::to_string(ranks) + ",1").set("array_order", order));
    EXPECT_EQ(solver.box()[0].size(), 8);
    EXPECT_EQ(solver.box()[1].size(), 90);
  }
  EXPECT_TRUE(refuses([] { PoissonMultigrid(MPI_COMM_SELF, {8, 8}, "grid=1,1,1"); }, "needs 2 numbers"));
}

}  // namespace
}  // namespace roofbeam
