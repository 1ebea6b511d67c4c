#include "roofbeam/fmm.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "common/base/random.hpp"
#include "common/parallel/box.hpp"
#include "common/parallel/communicator.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_ewald.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam {
namespace {

/// Of x, y, z and q, or of the potential and its gradient.
using ParticleRows = std::vector<double>;

ParticleRows random_particles(Index count, std::uint64_t seed) {
  ParticleRows rows(4 * count);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = uniform_at(seed << 32 | i) - 0.5;
  return rows;
}

/// Its field cancels, so that it needs a higher order than random charges do.
ParticleRows shaken_salt(Index cells, std::uint64_t seed) {
  ParticleRows rows = random_particles(cells * cells * cells, seed);
  for (Index i = 0; i < cells * cells * cells; ++i) {
    const std::array site{i / cells / cells, i / cells % cells, i % cells};
    for (int axis = 0; axis < 3; ++axis) rows[4 * i + axis] = real(site[axis]) + 0.02 * rows[4 * i + axis];
    rows[4 * i + 3] = (site[0] + site[1] + site[2]) % 2 == 0 ? 1 : -1;
  }
  return rows;
}

std::vector<double> columns_of(const ParticleRows& rows, Range columns) {
  std::vector<double> values;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (columns.contains(i % 4)) values.push_back(rows[i]);
  }
  return values;
}

std::vector<double> positions_of(const ParticleRows& rows) { return columns_of(rows, {0, 3}); }
std::vector<double> charges_of(const ParticleRows& rows) { return columns_of(rows, {3, 4}); }

double error_over(const Communicator& ranks, const std::vector<double>& found,
                  const std::vector<double>& exact) {
  std::array<double, 2> squares{};
  for (std::size_t i = 0; i < exact.size(); ++i) {
    squares[0] += (found[i] - exact[i]) * (found[i] - exact[i]);
    squares[1] += exact[i] * exact[i];
  }
  ranks.all_reduce(squares, Reduction::sum);
  return squares[0] == 0 ? 0 : std::sqrt(squares[0] / squares[1]);
}

class FmmApi : public testing::Test {
 protected:
  /// Of several ranks, the first gets nothing.
  ParticleRows my_part(const ParticleRows& rows) const {
    const int idle = world.size() > 1 ? 1 : 0;
    if (world.rank() < idle) return {};
    const Range mine = share(std::ssize(rows) / 4, world.size() - idle, world.rank() - idle);
    return {rows.begin() + 4 * mine.begin, rows.begin() + 4 * mine.end};
  }

  double error_of_solve(Fmm& fmm, const ParticleRows& sources, const ParticleRows& exact) const {
    std::vector<double> potential(fmm.targets(), NAN);
    std::vector<double> gradient(3 * fmm.targets(), NAN);
    fmm.solve(charges_of(my_part(sources)), potential, gradient);
    const double of_potential = error_over(world, potential, columns_of(exact, {0, 1}));
    const double of_gradient = error_over(world, gradient, columns_of(exact, {1, 4}));
    return std::isnan(of_gradient) ? NAN : std::max(of_potential, of_gradient);
  }

  double error_of_step(Fmm& fmm, const ParticleRows& rows) const {
    fmm.set_points(positions_of(my_part(rows)));
    return error_of_solve(fmm, rows, plain_sum(rows, my_part(rows)));
  }

  static nlohmann::json record_of(Fmm& fmm) { return nlohmann::json::parse(fmm.record()); }
  static int order_of(Fmm& fmm) { return record_of(fmm)["parameters"]["order"]; }

  static Index operators_computed(Fmm& fmm) {
    Index calls = 0;
    const nlohmann::json record = record_of(fmm);
    for (const auto& region : record["outside_job"]) {
      if (region["path"].get<std::string>().ends_with("/operators")) calls += region["calls"].get<Index>();
    }
    return calls;
  }

  Communicator world{MPI_COMM_WORLD};
};

TEST_F(FmmApi, KeepsTheToleranceAsPointsTargetsAndChargesChange) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-4 leaf_size=40");
  std::uint64_t seed = 0;
  for (const auto& [count, apart] :
       {std::pair{700, -1}, {2500, 311}, {0, -1}, {1, -1}, {0, 9}, {9, 0}, {2300, -1}}) {
    ParticleRows sources = random_particles(count, ++seed);
    const ParticleRows targets = my_part(apart < 0 ? sources : random_particles(apart, ++seed));
    if (apart < 0) {
      fmm.set_points(positions_of(targets));
    } else {
      fmm.set_points(positions_of(my_part(sources)), positions_of(targets));
    }
    EXPECT_EQ(4 * fmm.sources(), std::ssize(my_part(sources)));
    EXPECT_EQ(4 * fmm.targets(), std::ssize(targets));
    for (int step = 0; step < 2; ++step) {
      EXPECT_LT(error_of_solve(fmm, sources, plain_sum(sources, targets)), 1e-4) << count;
      for (std::size_t i = 3; i < sources.size(); i += 4) sources[i] += sources[i - 1];
    }
    EXPECT_EQ(record_of(fmm)["parameters"]["particles"], count);
  }
}

TEST_F(FmmApi, SumsAPeriodicCubeWhereverThePointsLie) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-3 periodic=0.4");
  const ParticleRows rows = random_particles(23, 1);
  fmm.set_points(positions_of(my_part(rows)));
  EXPECT_LT(error_of_solve(fmm, rows, plain_ewald(rows, my_part(rows), 0.4)), 1e-3);
}

TEST_F(FmmApi, HoldsWhicheverResultIsWantedToTheTolerance) {
  const ParticleRows rows = shaken_salt(12, 1);
  const ParticleRows exact = plain_sum(rows, my_part(rows));
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-3 leaf_size=30");
  fmm.set_points(positions_of(my_part(rows)));
  // The potential takes the charges' place.
  std::vector<double> values = charges_of(my_part(rows));
  fmm.solve(values, values);
  EXPECT_LT(error_over(world, values, columns_of(exact, {0, 1})), 1e-3);
  EXPECT_FALSE(record_of(fmm)["result"].contains("gradient_error"));
  const int for_potential = order_of(fmm);

  std::vector<double> gradient(3 * fmm.targets());
  fmm.solve(charges_of(my_part(rows)), {}, gradient);
  EXPECT_LT(error_over(world, gradient, columns_of(exact, {1, 4})), 1e-3);
  EXPECT_GT(order_of(fmm), for_potential);
}

TEST_F(FmmApi, ComputesOperatorsOnlyForANewOrderOrPrecision) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-2");
  for (const Index count : {2100, 2500}) EXPECT_LT(error_of_step(fmm, random_particles(count, 1)), 1e-2);
  const ParticleRows rows = my_part(random_particles(2200, 2));
  fmm.set_points(positions_of(rows), positions_of(rows));
  EXPECT_EQ(operators_computed(fmm), 1);
  EXPECT_EQ(record_of(fmm)["parameters"]["particles"], 2500);
  EXPECT_LT(error_of_step(fmm, random_particles(100, 1)), 1e-2);
  EXPECT_EQ(record_of(fmm)["parameters"]["precision"], "double");
  EXPECT_EQ(operators_computed(fmm), 1);
  for (const Index count : {1990, 2010, 30, 1990})
    EXPECT_LT(error_of_step(fmm, random_particles(count, 1)), 1e-2);
  EXPECT_EQ(operators_computed(fmm), 2);
}

TEST_F(FmmApi, SumsFewPointsWithoutOperatorsHoweverTheyCluster) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-9");
  for (const Index count : {0, 1, 2, 10, 1000}) {
    ParticleRows rows = random_particles(count, 3);
    EXPECT_LT(error_of_step(fmm, rows), 1e-9) << count;
    // Every other point falls towards the origin, and the last ones onto it.
    for (Index i = 0; i < 4 * count; ++i) {
      if (i % 8 < 3) rows[i] *= i < 3 * count ? std::pow(0.97, i / 8) : 0;
    }
    EXPECT_LT(error_of_step(fmm, rows), 1e-9) << count;
  }
  EXPECT_EQ(operators_computed(fmm), 0);
  EXPECT_EQ(record_of(fmm)["result"]["pairs"], 1000 * 1000);
  EXPECT_EQ(fmm.record().find("evaluate/m2l"), std::string::npos);
}

TEST_F(FmmApi, UsesExpansionsForFewSourcesWithManyTargets) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-2");
  const ParticleRows sources = random_particles(100, 1);
  for (const Index count : {50, 3000}) {
    const ParticleRows targets = my_part(random_particles(count, 2));
    fmm.set_points(positions_of(my_part(sources)), positions_of(targets));
    EXPECT_LT(error_of_solve(fmm, sources, plain_sum(sources, targets)), 1e-2);
    EXPECT_EQ(record_of(fmm)["result"]["m2l_pairs"] > 0, count == 3000);
  }
}

TEST_F(FmmApi, LowersARaisedOrderOnceThePointsAreEasyAgain) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-3 leaf_size=30");
  EXPECT_LT(error_of_step(fmm, random_particles(1000, 0)), 1e-3);
  const int first = order_of(fmm);
  EXPECT_LT(error_of_step(fmm, shaken_salt(10, 1)), 1e-3);
  const Index operators = operators_computed(fmm);
  for (const std::uint64_t seed : {2, 3}) EXPECT_LT(error_of_step(fmm, shaken_salt(10, seed)), 1e-3);
  EXPECT_GT(order_of(fmm), first);
  EXPECT_EQ(operators_computed(fmm), operators);
  for (const std::uint64_t seed : {4, 5}) EXPECT_LT(error_of_step(fmm, random_particles(1000, seed)), 1e-3);
  EXPECT_EQ(order_of(fmm), first);
}

TEST_F(FmmApi, RecordsTheTreeInTheJobAndTheCheckApart) {
  Fmm fmm(MPI_COMM_WORLD, "tolerance=1e-2 leaf_size=20");
  const ParticleRows rows = random_particles(600, 1);
  const auto paths_in = [&](const char* part) {
    std::string paths;
    const nlohmann::json record = record_of(fmm);
    for (const auto& region : record[part]) paths += region["path"].get<std::string>() + ' ';
    return paths;
  };
  EXPECT_LT(error_of_step(fmm, rows), 1e-2);
  EXPECT_GT(fmm.seconds(), 0);
  EXPECT_GT(fmm.check_seconds(), 0);
  EXPECT_TRUE(record_of(fmm)["verification"]["passed"]);
  EXPECT_EQ(record_of(fmm)["result"]["pairs"], record_of(fmm)["layout"]["pairs"]);
  EXPECT_NE(paths_in("regions").find("job/tree/sort "), std::string::npos);
  EXPECT_EQ(paths_in("regions").find("check"), std::string::npos);
  EXPECT_NE(paths_in("outside_job").find("accuracy/check "), std::string::npos);
}

TEST_F(FmmApi, NamesTheRemedyWhereItMayNotRaiseTheOrder) {
  Fmm fmm(MPI_COMM_WORLD, "order=4 leaf_size=30");
  EXPECT_TRUE(refuses<RunError>([&] { error_of_step(fmm, random_particles(1000, 1)); },
                                "Raise order, or leave it out"));
  EXPECT_FALSE(record_of(fmm)["verification"]["passed"]);
  EXPECT_LT(error_of_step(fmm, random_particles(20, 1)), 1e-6);
}

TEST_F(FmmApi, RefusesOneRanksSlipOnAllAndCarriesOn) {
  EXPECT_TRUE(refuses([] { return Fmm(MPI_COMM_WORLD, "order=39"); }, "the limit for compressed M2L is 38"));
  Fmm fmm(MPI_COMM_WORLD, "tolerance=0.1");
  const std::size_t slip = world.rank() == world.size() - 1 ? 1 : 0;
  std::vector<double> points = positions_of(random_particles(5, world.rank()));
  std::vector<double> charges(5, 1.0);
  std::vector<double> room(20);
  const std::span potential = std::span(room).first(5);
  const std::span gradient = std::span(room).last(15);
  EXPECT_TRUE(refuses([&] { fmm.solve(charges, potential); }, "set_points first"));
  EXPECT_TRUE(refuses([&] { fmm.set_points(std::span(points).subspan(slip)); }, "each needs three"));
  fmm.set_points(points);
  EXPECT_TRUE(refuses([&] { fmm.solve(std::span(charges).subspan(slip), potential); }, "4 charges for 5"));
  EXPECT_TRUE(refuses([&] { fmm.solve(charges, potential, gradient.subspan(slip)); }, "5 targets need 15"));
  EXPECT_TRUE(refuses([&] { fmm.solve(charges, potential.subspan(5 * slip)); }, "neither"));
  EXPECT_TRUE(refuses([&] { fmm.solve(charges, std::span(room).subspan(slip, 5), gradient); }, "overlap"));
  if (world.size() > 1) {
    EXPECT_TRUE(
        refuses([&] { fmm.solve(charges, potential, gradient.first(15 * slip)); }, "ask for the gradient"));
    EXPECT_TRUE(refuses([&] { slip == 1 ? fmm.set_points(points) : fmm.set_points(points, points); },
                        "separate targets"));
  }
  charges[0] = slip == 1 ? NAN : 1;
  EXPECT_TRUE(refuses([&] { fmm.solve(charges, potential); }, "a charge is not a number"));
  points[0] = slip == 1 ? HUGE_VAL : 1;
  EXPECT_TRUE(refuses([&] { fmm.set_points(points); }, "a coordinate"));
  EXPECT_TRUE(refuses([&] { fmm.solve(charges, potential); }, "set_points first"));
  EXPECT_LT(error_of_step(fmm, random_particles(50, 1)), 0.1);
}

TEST_F(FmmApi, RunsOnSeveralThreadsAtOnce) {
  const ParticleRows rows = random_particles(500, 1);
  std::vector potentials(3, std::vector<double>(500));
  {
    std::vector<std::jthread> threads;
    threads.reserve(potentials.size());
    for (std::vector<double>& potential : potentials) {
      threads.emplace_back([&] {
        Fmm fmm(MPI_COMM_SELF, "tolerance=1e-2 leaf_size=20 m2l=fft threads=1");
        fmm.set_points(positions_of(rows));
        fmm.solve(charges_of(rows), potential);
      });
    }
  }
  for (const std::vector<double>& potential : potentials)
    EXPECT_LT(error_over(world, potential, columns_of(plain_sum(rows, rows), {0, 1})), 1e-2);
}

}  // namespace
}  // namespace roofbeam
