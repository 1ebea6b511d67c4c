// The public classes, with arrays of the GPU and of the host.

#include <roofbeam/roofbeam.hpp>

#include "tests/gpu/on_gpu.hpp"
#include "tests/support/plain_poisson.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam {
namespace {

class LibraryOnGpu : public OnGpu {
 protected:
  std::vector<double> own_part(const PoissonSolver& solver, const std::vector<double>& field) const {
    return plain::part_of(field, shape, box_of(solver));
  }
  static Box box_of(const PoissonSolver& solver) {
    return {solver.box()[0], solver.box()[1], solver.box()[2]};
  }

  void expect_solutions_for_arrays_anywhere(PoissonSolver& solver, double most_error) const {
    const std::vector<double> mine = own_part(solver, f);
    const auto error_of = [&](const std::vector<double>& u) {
      return plain::relative_error(u, expected, shape, box_of(solver));
    };
    const GpuValues rhs(mine, 1);
    const GpuValues u(mine);
    solver.solve(rhs.span(), u.span());
    EXPECT_LT(error_of(u.fetch()), most_error);
    EXPECT_EQ(solver.record().find("\"job/to_gpu\""), std::string::npos);

    std::vector<double> on_host(mine.size());
    solver.solve(rhs.span(), on_host);
    EXPECT_EQ(on_host, u.fetch());
    on_host = mine;
    solver.solve(on_host, on_host);
    EXPECT_EQ(on_host, u.fetch());
    EXPECT_NE(solver.record().find("\"job/to_gpu\""), std::string::npos);
    solver.solve(rhs.span(), rhs.span());
    EXPECT_LT(error_of(rhs.fetch()), most_error);

    std::vector<double> whole(f.size());
    solver.solve(f, whole);
    EXPECT_LT(error_of(own_part(solver, whole)), most_error);

    std::vector<double> spoilt = mine;
    if (world.is_root()) spoilt[1] = HUGE_VAL;
    const GpuValues bad(spoilt);
    EXPECT_TRUE(refuses([&] { solver.solve(bad.span(), bad.span()); },
                        "f must be finite, and holds inf at [0, 0, 1]"));
    EXPECT_EQ(bad.fetch(), spoilt);
  }

  Shape shape{12, 9, 10};
  std::vector<Index> sides{shape.begin(), shape.end()};
  std::vector<double> f = plain::random_field(volume(shape));
  std::vector<double> expected = plain::solve({{poisson::Axis{12, 1, poisson::Boundary::dirichlet},
                                                {9, 1, poisson::Boundary::dirichlet},
                                                {10, 1, poisson::Boundary::dirichlet}}},
                                              poisson::Operator::fd2, f);
};

TEST_F(LibraryOnGpu, TheFftTakesArraysOfEitherMemory) {
  PoissonFft solver(MPI_COMM_WORLD, sides, "device=cuda bc=dirichlet operator=fd2");
  expect_solutions_for_arrays_anywhere(solver, 1e-12);
}

TEST_F(LibraryOnGpu, MultigridTakesArraysOfEitherMemory) {
  PoissonMultigrid solver(MPI_COMM_WORLD, sides, "device=cuda");
  expect_solutions_for_arrays_anywhere(solver, 1e-8);
  EXPECT_TRUE(refuses([&] { solver.set_coefficient(std::vector<double>(solver.cells(), 1)); },
                      "a coefficient needs"));
}

TEST_F(LibraryOnGpu, TheFmmTakesArraysOfEitherMemory) {
  const std::vector<double> rows = plain::random_field(Index{4} * 300);
  const Range mine = share(300, world.size(), world.rank());
  const std::vector<double> exact = plain_sum(rows, std::span(rows).subspan(4 * mine.begin, 4 * mine.size()));
  std::vector<double> points;
  std::vector<double> charges;
  for (Index i = mine.begin; i < mine.end; ++i) {
    points.insert(points.end(), &rows[4 * i], &rows[4 * i + 3]);
    charges.push_back(rows[4 * i + 3]);
  }
  Fmm solver(MPI_COMM_WORLD, "device=cuda");
  const GpuValues on_gpu(points);
  const GpuValues gradient(points);
  std::vector<double> potential(charges.size());
  solver.set_points(on_gpu.span());
  solver.solve(charges, potential, gradient.span());
  const std::vector<double> fetched = gradient.fetch();
  for (Index i = 0; i < mine.size(); ++i) {
    EXPECT_NEAR(potential[i], exact[4 * i], 1e-10);
    EXPECT_NEAR(fetched[3 * i + 2], exact[4 * i + 3], 1e-9);
  }
}

TEST_F(LibraryOnGpu, RefusesALargeMeanBetweenNeumannWalls) {
  PoissonFft solver(MPI_COMM_WORLD, sides, "device=cuda bc=neumann");
  const GpuValues ones(std::vector<double>(solver.cells(), 1));
  const GpuValues u(std::vector<double>(solver.cells(), 0));
  EXPECT_TRUE(refuses([&] { solver.solve(ones.span(), u.span()); }, "f needs zero mean"));
}

TEST_F(LibraryOnGpu, RefusesOtherBoxesThanTheSolversOnTheGpu) {
  if (world.size() == 1) GTEST_SKIP() << "one rank's box is the whole";
  PoissonFft solver(MPI_COMM_WORLD, sides, "device=cuda");
  const GpuValues whole(f);
  EXPECT_TRUE(refuses([&] { solver.solve(whole.span(), whole.span()); }, "the solver's own box"));
}

TEST_F(LibraryOnGpu, TheShellModelMultipliesItsOwnVectorsInEitherMemory) {
  ShellModel model(MPI_COMM_WORLD, "device=cuda space=sd protons=1 neutrons=2 states=1 tolerance=1e-8");
  const double energy = model.solve().at(0).energy;
  const std::vector<double> x(model.vector(0).begin(), model.vector(0).end());
  std::vector<double> y(x.size());
  model.apply(x, y);
  for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(y[i], energy * x[i], 1e-7);
  const GpuValues on_gpu(x);
  model.apply(on_gpu.span(), on_gpu.span());
  EXPECT_EQ(on_gpu.fetch(), y);
}

}  // namespace
}  // namespace roofbeam
