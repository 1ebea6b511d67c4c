#include <cmath>
#include <map>

#include "miniapps/ci/options.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/damage.hpp"

namespace roofbeam::ci {
namespace {

struct SampleFiles {
  std::string interaction;
  std::string orbits;  ///< Empty beside a `.snt`.
};

std::vector<SampleFiles> sample_files() {
  const std::string orbits = "2 2 2 2\n1 0 1 3 -1\n2 0 1 1 -1\n3 0 1 3 1\n4 0 1 1 1\n";
  const std::string by_isospin = "3 1.5 2 4 6 0.3\n1 1 1 1 0 1 -2\n1 2 1 2 1 0 -1.5\n1 1 2 2 0 1 0.5\n";
  const std::string by_species = "1 1 1 1 0 1 -2\n1 3 1 3 1 0 -1\n1 4 1 4 2 1 0.5\n";
  return {
      {orbits + "2 0\n1 1 1.5\n4 4 2\n3 1 6 -0.3\n1 1 2 2 0 -2\n1 3 1 4 1 0.5\n3 4 3 4 2 1\n", ""},
      {"1 1 0 0\n1 0 0 1 -1\n2 0 0 1 1\n1 10 20\n1 1 0.75\n1 10 20\n1 2 1 2 1 -3 0.5\n", ""},
      {by_isospin + "1\n1 1 0.25\n", "iso\n2\n0 1 1.5 1\n0 1 0.5 1\n"},
      {by_isospin, "t\n4 2\n2\n1 2\n1 1 1 3\n2 1 1 1\n"},
      {"!xpn\n3 1 2 1 2\n" + by_species, "wpn\n2\n0 1 1.5 1\n0 1 0.5 1\n0 1 1.5 1\n0 1 0.5 1\n"},
      {"! imsrg\n-999 1 2 1 2 4 6 0\n" + by_species,
       "pn\n4 2\n4\n2 2 2\n1 1 1 3\n2 1 1 1\n1 1 1 3\n2 1 1 1\n"},
      {"!upn\n-3 1 2 1 2 4 6 0.3\n" + by_species, "pn\n4 2\n4\n2 2 2\n1 1 1 3\n2 1 1 1\n3 1 1 3\n4 1 1 1\n"},
  };
}

bool gives_finite_elements(const SampleFiles& files) {
  const TemporaryFolder folder;
  std::map<std::string, std::string> given{{"protons", "2"}, {"neutrons", "1"}};
  given["interaction"] = folder.write("interaction", files.interaction);
  if (!files.orbits.empty()) given["orbits"] = folder.write("orbits", files.orbits);
  SolverOptions options;
  for (const Option& option : options.options()) {
    if (given.contains(option.name)) option.assign(given[option.name]);
  }
  const Plan plan(options.problem(), {}, 1, 1);
  const OperatorTables hamiltonian(plan.structure, plan.problem.space, plan.problem.interaction);
  return std::ranges::all_of(hamiltonian.elements, [](std::span<const double> elements) {
    return std::ranges::all_of(elements, [](double value) { return std::isfinite(value); });
  });
}

TEST(InteractionFiles, DamagedOnesAreRefusedOrGiveAFiniteHamiltonian) {
  for (const SampleFiles& files : sample_files()) {
    ASSERT_TRUE(gives_finite_elements(files)) << files.interaction;
    EXPECT_TRUE(rc::check([&] {
      const bool in_orbits = !files.orbits.empty() && *rc::gen::arbitrary<bool>();
      const SampleFiles changed{in_orbits ? files.interaction : damaged(files.interaction),
                                in_orbits ? damaged(files.orbits) : files.orbits};
      RC_LOG() << changed.interaction << "\n" << changed.orbits;
      try {
        RC_ASSERT(gives_finite_elements(changed));
      } catch (const InputError& error) {
        RC_ASSERT(!std::string_view(error.what()).empty());
      }
    }));
  }
}

TEST(InteractionFiles, ALineBeyondTheLimitIsRefused) {
  EXPECT_TRUE(refuses([] { gives_finite_elements({"\n" + std::string(1'000'001, '1'), ""}); },
                      "line 2: it is longer"));
}

}  // namespace
}  // namespace roofbeam::ci
