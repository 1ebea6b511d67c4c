#include "miniapps/ci/job.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/base/random.hpp"
#include "common/system/simulation.hpp"
#include "miniapps/ci/direct_row.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"

namespace roofbeam::ci {
namespace {

constexpr double row_tolerance = 1e-11;
constexpr Index checked_rows = 32;
constexpr Index input_seed = -1;

Json describe_level(const Space& space, const Level& level) {
  const auto first_neutron = level.occupations.begin() + space.count(proton);
  Json described{
      {"energy", level.energy}, {"j", level.j}, {"t", or_null(level.t)}, {"residual", level.residual}};
  if (level.centre_of_mass_quanta) described["centre_of_mass_quanta"] = *level.centre_of_mass_quanta;
  described["occupations"] = {{"protons", std::vector(level.occupations.begin(), first_neutron)},
                              {"neutrons", std::vector(first_neutron, level.occupations.end())}};
  return described;
}

class ProductJob : public Job {
 public:
  ProductJob(const Plan& plan, const Context& context)
      : plan_(plan),
        problem_(plan.request.problem),
        world_(context.world),
        hamiltonian_(agreed_operator(plan.structure, problem_.space, problem_.interaction, world_)),
        product_(plan.structure, plan.teams, *hamiltonian_, plan.request.algorithm,
                 kernels(context.instruction_set), world_, context.profiler),
        spectrum_(plan.request.spectrum.states == 0
                      ? Spectrum()
                      : find_spectrum(problem_, plan.structure, plan.request.spectrum, plan.vectors, product_,
                                      world_, context.profiler)),
        vectors_(2, product_.slice(), world_, context.profiler) {
    vectors_.set_random(0, input_seed);
  }

  void run() override { product_.apply(vectors_[0], vectors_[1]); }

  Verification verify() override {
    const std::string method = fmt::format("sampled rows of the product, against direct sums{}",
                                           spectrum_.levels.empty() ? "" : "; and the states' residuals");
    const double tolerance = plan_.request.spectrum.tolerance;
    for (std::size_t i = 0; i < spectrum_.levels.size(); ++i) {
      if (const double residual = spectrum_.levels[i].residual; !(residual <= tolerance))
        return {method, residual, tolerance,
                fmt::format("state {} did not converge: its residual is {:.3g}, and --tolerance is {:.3g}",
                            i + 1, residual, tolerance)};
    }
    return {method, world_.reduced(worst_row_error(), Reduction::max), row_tolerance};
  }

  Json result() override {
    Json result{{"dimension", plan_.structure.basis.dimension()}, {"states", Json::array()}};
    for (const Level& level : spectrum_.levels)
      result["states"].push_back(describe_level(problem_.space, level));
    if (!spectrum_.levels.empty()) {
      for (const Orbit& orbit : problem_.space.orbits)
        result["orbits"][nucleon_names[orbit.species] + std::string("s")].push_back(orbit.name());
      result["lanczos"] = {{"products", spectrum_.products},
                           {"rounds", spectrum_.rounds},
                           {"resumed_after", spectrum_.resumed_after}};
    }
    // Threads are timed by the real clock.
    if (!is_simulated()) result.update(times_of_slowest_rank());
    return result;
  }

  void write_outputs() override {}

 private:
  /// Relative to the sum of the sizes of a row's terms.
  double worst_row_error() const {
    const Range slice = product_.slice();
    const Index count = std::min(slice.size(), ceil_div(checked_rows, world_.size()));
    double worst = 0;
#pragma omp parallel for schedule(dynamic) reduction(max : worst)
    for (Index i = 0; i < count; ++i) {
      const Range stretch = share(slice, count, i);
      const Index state = stretch.begin + static_cast<Index>(uniform_at(i) * real(stretch.size()));
      double difference = vectors_[1][state - slice.begin];
      double size = 0;
      for_each_in_row(problem_, plan_.structure.basis, state, [&](Index column, double value) {
        difference -= value * random_entry(input_seed, column);
        size += std::abs(value);
      });
      worst =
          std::max(worst, std::isfinite(difference) ? std::abs(difference) / std::max(size, 1.0) : HUGE_VAL);
    }
    return worst;
  }

  Json by_name(const ByTerm<double>& values) const {
    Json named{{"spe", 0}, {"pp", 0}, {"nn", 0}, {"pn", 0}};
    for (int term = 0; term < terms; ++term) named[std::string(plan_.structure.name(term))] = values[term];
    return named;
  }

  /// In the last product.
  Json times_of_slowest_rank() const {
    Json times;
    double busiest = 0;
    for (const ByTerm<double>& thread : product_.own_part().seconds()) {
      times["thread_seconds"].push_back(by_name(thread));
      busiest = std::max(busiest, std::accumulate(thread.begin(), thread.end(), 0.0));
    }
    if (const auto weights = product_.own_part().seconds_per_operation())
      times["seconds_per_operation"] = by_name(*weights);
    return Json::parse(world_.broadcast(
        times.dump(), world_.first_rank_where(busiest == world_.reduced(busiest, Reduction::max))));
  }

  const Plan& plan_;
  const Problem& problem_;
  const Communicator& world_;
  std::shared_ptr<const Operator> hamiltonian_;
  Product product_;
  Spectrum spectrum_;
  Vectors vectors_;
};

}  // namespace

std::unique_ptr<Job> make_job(const Plan& plan, const Context& context) {
  return std::make_unique<ProductJob>(plan, context);
}

}  // namespace roofbeam::ci
