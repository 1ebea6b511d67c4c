#include "miniapps/ci/outcome.hpp"

#include <numeric>

#include "common/base/or_null.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam::ci {
namespace {

Json describe_level(const Space& space, const NuclearLevel& level) {
  const auto first_neutron = level.occupations.begin() + space.count(proton);
  Json described{{"energy", level.energy},
                 {"j", level.j},
                 {"parity", parity_sign(level.parity)},
                 {"t", or_null(level.t)},
                 {"residual", level.residual}};
  if (level.centre_of_mass_quanta) described["centre_of_mass_quanta"] = *level.centre_of_mass_quanta;
  described["occupations"] = {{"protons", std::vector(level.occupations.begin(), first_neutron)},
                              {"neutrons", std::vector(first_neutron, level.occupations.end())}};
  return described;
}

Json times_of_slowest_rank(const Product& product) {
  const Structure& structure = product.plan().structure;
  Json times = Json::object();
  double busiest = 0;
  for (const ByTerm<double>& thread : product.times().thread_seconds) {
    times["thread_seconds"].push_back(by_term_name(structure, thread));
    busiest = std::max(busiest, std::accumulate(thread.begin(), thread.end(), 0.0));
  }
  if (const auto& weights = product.times().seconds_per_operation)
    times["seconds_per_operation"] = by_term_name(structure, *weights);
  const Communicator& world = product.world();
  const int slowest = world.first_rank_where(busiest == world.reduced(busiest, Reduction::max));
  return Json::parse(world.broadcast(times.dump(), slowest));
}

}  // namespace

Json describe_result(const Solver& solver, const Product& product) {
  const Plan& plan = solver.plan();
  const Spectrum& spectrum = solver.spectrum();
  Json result{{"nucleus", or_null(plan.problem.nuclide)},
              {"dimension", product.plan().dimension()},
              {"states", Json::array()}};
  for (const NuclearLevel& level : spectrum.levels)
    result["states"].push_back(describe_level(plan.problem.space, level));
  if (!spectrum.levels.empty()) {
    if (plan.other_parity)
      result["other_parity_dimension"] = plan.of_parity(-product.plan().parity())->dimension();
    for (const Orbit& orbit : plan.problem.space.orbits)
      result["orbits"][nucleon_names[orbit.species] + std::string("s")].push_back(orbit.name());
    result["lanczos"] = {{"products", spectrum.products},
                         {"rounds", spectrum.rounds},
                         {"resumed_after", spectrum.resumed_after}};
  }
  // Threads are timed by the real clock.
  if (!is_simulated()) result.update(times_of_slowest_rank(product));
  return result;
}

}  // namespace roofbeam::ci
