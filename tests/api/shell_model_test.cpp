#include "roofbeam/shell_model.hpp"

#include <nlohmann/json.hpp>
#include <numeric>
#include <set>
#include <thread>

#include "tests/support/checks.hpp"
#include "tests/support/plain_shell_model.hpp"

namespace roofbeam {
namespace {

using Values = std::vector<double>;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The norm of a - factor b.
double distance(const Values& a, double factor, const Values& b) {
  double square = 0;
  for (std::size_t i = 0; i < a.size(); ++i) square += std::pow(a[i] - factor * b[i], 2);
  return std::sqrt(square);
}

Values times(const PlainShellModel::Matrix& matrix, const Values& x) {
  Values y;
  for (const Values& row : matrix) y.push_back(dot(row, x));
  return y;
}

Values whole(const ShellModel& model, int parity, std::span<const double> part) {
  Values all(model.dimension(parity));
  EXPECT_EQ(std::ssize(part), model.own_states(parity).size());
  std::ranges::copy(part, all.begin() + model.own_states(parity).begin);
  MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(all.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return all;
}

Values some_input(const ShellModel& model, int parity = 0) {
  Values x;
  for (Index i = model.own_states(parity).begin; i < model.own_states(parity).end; ++i)
    x.push_back(std::sin(static_cast<double>(i * i + 1)));
  return x;
}

int rank_in_world() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

struct ShellModelTest : testing::Test {
  ShellModelTest() {
    if (rank_in_world() == 0) folder.write("force.snt", plain.snt());
    shared = folder.path;
    shared.resize(4096);
    MPI_Bcast(shared.data(), static_cast<int>(shared.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    shared.resize(shared.find('\0'));
  }

  Options with_file(const std::string& options) const {
    return Options(options).set("interaction", shared + "/force.snt");
  }

  /// Returns the energies.
  Values expect_eigenvectors(ShellModel& model) const {
    const std::vector<NuclearLevel>& levels = model.solve();
    std::map<int, PlainShellModel::Matrix> matrices;
    std::map<int, std::vector<Values>> earlier;
    Values energies;
    for (Index i = 0; i < std::ssize(levels); ++i) {
      const NuclearLevel& level = levels[i];
      if (!matrices.contains(level.parity)) matrices[level.parity] = plain.matrix(model, level.parity);
      const Values vector = whole(model, level.parity, model.vector(i));
      EXPECT_NEAR(distance(times(matrices[level.parity], vector), level.energy, vector), level.residual,
                  1e-11);
      EXPECT_LE(level.residual, 1e-5);
      EXPECT_NEAR(dot(vector, vector), 1, 1e-12);
      for (const Values& other : earlier[level.parity]) EXPECT_NEAR(dot(vector, other), 0, 1e-12);
      Values occupations(model.orbits().size());
      for (Index state = 0; state < std::ssize(vector); ++state) {
        for (const NucleonState& each : model.occupied(state, level.parity))
          occupations[each.orbit] += vector[state] * vector[state];
      }
      EXPECT_LT(distance(occupations, 1, level.occupations), 1e-12);
      earlier[level.parity].push_back(vector);
      energies.push_back(level.energy);
    }
    EXPECT_TRUE(std::ranges::is_sorted(energies));
    return energies;
  }

  PlainShellModel plain{1};
  TemporaryFolder folder;
  std::string shared;  ///< The first rank's folder.
};

TEST_F(ShellModelTest, TheVectorsOfBothParitiesAreEigenvectorsOfThePlainMatrix) {
  ShellModel model(MPI_COMM_WORLD, with_file("protons=1 neutrons=2 states=6 lawson=0"));
  const Values energies = expect_eigenvectors(model);
  EXPECT_EQ(energies.size(), 6);
  std::set<int> parities;
  for (const NuclearLevel& level : model.solve()) parities.insert(level.parity);
  EXPECT_EQ(parities, (std::set{-1, 1}));
  EXPECT_EQ(model.orbits(), (std::vector<std::string>{"proton 0p1/2", "proton 0d5/2", "proton 1s1/2",
                                                      "neutron 0p1/2", "neutron 0d5/2", "neutron 1s1/2"}));
}

TEST_F(ShellModelTest, ABasisWithFewerStatesThanRanksGivesAllItsLevels) {
  ShellModel model(MPI_COMM_WORLD, with_file("protons=0 neutrons=2 twice_m=6 states=5 lawson=0"));
  // 5/2 and 1/2, with the second in each of the three orbits.
  EXPECT_EQ(model.dimension(1), 2);
  EXPECT_EQ(model.dimension(-1), 1);
  EXPECT_EQ(expect_eigenvectors(model).size(), 3);
}

TEST_F(ShellModelTest, AFinishedCheckpointGivesTheVectorsAndLeadsOnToMore) {
  std::vector<Values> energies;
  for (const int states : {3, 3, 5, 2}) {
    ShellModel model(MPI_COMM_WORLD, with_file("protons=1 neutrons=1 lawson=0")
                                         .set("states", states)
                                         .set("checkpoint", shared + "/search"));
    energies.push_back(expect_eigenvectors(model));
    EXPECT_EQ(energies.back().size(), states);
    EXPECT_NEAR(energies.back()[1], energies.front()[1], 1e-9);
    const auto lanczos = nlohmann::json::parse(model.record())["result"]["lanczos"];
    EXPECT_EQ(lanczos["resumed_after"] > 0, energies.size() > 1);
  }
}

TEST_F(ShellModelTest, TheProductIsThePlainMatrixsAtAnyAlignmentAndOverlap) {
  for (const char* options : {"protons=2 neutrons=1", "protons=1 neutrons=2 algorithm=balanced threads=3",
                              "protons=2 neutrons=2 twice_m=8"}) {
    ShellModel model(MPI_COMM_WORLD, with_file(options).set("states", 0).set("lawson", 0));
    for (const int parity : {-1, 1}) {
      const Values x = some_input(model, parity);
      const Values expected = times(plain.matrix(model, parity), whole(model, parity, x));
      for (const std::size_t y_start : {x.size() + 4, std::size_t{0}, std::size_t{1}, std::size_t{2}}) {
        Values room(2 * x.size() + 4, std::nan(""));
        std::ranges::copy(x, room.begin() + 1);
        const std::span y = std::span(room).subspan(y_start, x.size());
        model.apply(std::span(room).subspan(1, x.size()), y, parity);
        EXPECT_LT(distance(whole(model, parity, y), 1, expected), 1e-11) << options;
      }
    }
  }
}

TEST_F(ShellModelTest, TheProductIncludesTheLawsonTerm) {
  ShellModel model(MPI_COMM_WORLD, with_file("protons=1 neutrons=1 states=2 lawson=0.2 parity=-"));
  const NuclearLevel level = model.solve().at(1);
  const Values vector = whole(model, 0, model.vector(1));
  Values y(model.vector(1).size());
  model.apply(model.vector(1), y);
  EXPECT_GT(level.lawson_energy, 1e-3);  // Far more than the residual below.
  EXPECT_LT(distance(whole(model, 0, y), level.energy + level.lawson_energy, vector), 1e-5);
  EXPECT_NEAR(dot(vector, times(plain.matrix(model, 0), vector)), level.energy, 1e-9);
}

void expect_job_as_modelled(const nlohmann::json& record) {
  int regions = 0;
  for (const auto& region : record["regions"]) {
    if (!region.contains("modelled")) continue;
    for (const char* count : {"flops", "bytes", "messages"})
      EXPECT_EQ(region["counted"][count], region["modelled"][count]) << region["path"];
    ++regions;
  }
  EXPECT_GE(regions, 5);
}

TEST_F(ShellModelTest, TheRecordsJobIsOneProductAndTheSearchIsOutsideIt) {
  ShellModel model(MPI_COMM_WORLD, with_file("protons=1 neutrons=1 states=2 lawson=0"));
  for (const int parity : {1, -1}) {
    Values x = some_input(model, parity);
    Values y = x;
    model.apply(x, y, parity);
    const std::string text = model.record();
    EXPECT_EQ(text.find("lanczos"), std::string::npos);
    expect_job_as_modelled(nlohmann::json::parse(text));
    EXPECT_EQ(nlohmann::json::parse(text)["result"]["dimension"], model.dimension(parity));
  }
  ShellModel solved(MPI_COMM_WORLD, "protons=0 neutrons=2 force=pairing states=1");
  testing::internal::CaptureStdout();
  solved.solve();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  const auto record = nlohmann::json::parse(solved.record());
  EXPECT_NE(solved.record().find("set_up/lanczos"), std::string::npos);
  EXPECT_NEAR(record["result"]["states"][0]["energy"], -6, 1e-9);  // One pair in six pairs of states.
  expect_job_as_modelled(record);
}

TEST_F(ShellModelTest, BadOptionsAndFilesAreRefusedInTheLibrarysWords) {
  const auto refused = [](const Options& options, std::string_view words) {
    return refuses([&] { ShellModel(MPI_COMM_WORLD, options); }, words);
  };
  if (rank_in_world() == 0) folder.write("short.snt", plain.snt().substr(0, 300));
  EXPECT_TRUE(
      refused(Options("protons=1 neutrons=1").set("interaction", shared + "/short.snt"), "short.snt"));
  EXPECT_TRUE(refused(Options("protons=1 neutrons=1").set("interaction", shared + "/none.snt"), "none.snt"));
  EXPECT_TRUE(refused(Options("protons=1 neutrons=1").set("checkpoint", shared + "/none/search"), "none"));
  EXPECT_TRUE(refused("protons=1", "give both protons and neutrons"));
  EXPECT_TRUE(refused("protons=1 neutrons=1 twice_m=1", "twice_m must be even"));
  EXPECT_TRUE(refused("seed=2", "needs force=random"));
}

TEST_F(ShellModelTest, ASlipOnOneRankIsRefusedOnAllAndLeavesItUsable) {
  ShellModel model(MPI_COMM_WORLD, "protons=0 neutrons=2 force=pairing states=1");
  Values x = some_input(model);
  Values longer(x.size() + (rank_in_world() == 0 ? 1 : 0));
  EXPECT_TRUE(refuses([&] { model.apply(x, longer); }, "rank 0 holds"));
  EXPECT_TRUE(refuses([&] { model.apply(x, x, rank_in_world() == 0 ? 2 : 0); }, "not 2"));
  EXPECT_TRUE(refuses([&] { model.apply({}, {}, -1); }, "no states of the parity -1"));
  EXPECT_EQ(model.dimension(-1), 0);
  EXPECT_TRUE(refuses([&] { model.vector(0); }, "until a solve"));
  EXPECT_TRUE(refuses([&] { model.occupied(model.dimension()); }, "no state 14"));
  EXPECT_NEAR(model.solve().at(0).energy, -6, 1e-9);
  EXPECT_TRUE(refuses([&] { model.vector(1); }, "no level 1"));

  const ShellModel even(MPI_COMM_WORLD, with_file("protons=1 neutrons=1 parity=+"));
  EXPECT_TRUE(refuses([&] { even.dimension(-1); }, "parity +1 alone"));
  ShellModel both(MPI_COMM_WORLD, with_file("protons=1 neutrons=1"));
  const int parity = rank_in_world() == 0 ? 1 : -1;
  x = some_input(both, parity);
  if (both.own_states().size() < both.dimension()) {
    EXPECT_TRUE(refuses([&] { both.apply(x, x, parity); }, "same parity"));
  }
}

TEST_F(ShellModelTest, AStateThatDoesNotConvergeIsARunError) {
  // Rounding errors in energies of this size exceed the tolerance.
  ShellModel model(MPI_COMM_WORLD,
                   "space=0-1 protons=2 neutrons=2 parity=+ lawson=1e6 tolerance=1e-11 states=3");
  EXPECT_TRUE(refuses<RunError>([&] { model.solve(); }, "did not converge"));
  EXPECT_TRUE(refuses([&] { model.vector(0); }, "until a solve"));
}

TEST_F(ShellModelTest, SolversOfOneRankMayRunSideBySide) {
  std::array<double, 2> energies{};
  const auto solve = [&](int pairs) {
    ShellModel model(MPI_COMM_SELF,
                     Options("protons=0 force=pairing states=1 threads=1").set("neutrons", 2 * pairs));
    energies[pairs - 1] = model.solve().at(0).energy;
  };
  std::thread beside(solve, 1);
  solve(2);
  beside.join();
  EXPECT_NEAR(energies[0], -6, 1e-9);
  EXPECT_NEAR(energies[1], -10, 1e-9);
}

}  // namespace
}  // namespace roofbeam
