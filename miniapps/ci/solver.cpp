#include "miniapps/ci/solver.hpp"

#include <fmt/format.h>

#include "common/base/errors.hpp"
#include "common/system/gpu_placement.hpp"
#include "miniapps/ci/spectrum/checkpoint.hpp"

namespace roofbeam::ci {
namespace {

Convergence convergence_of(std::span<const NuclearLevel> levels, double tolerance) {
  double greatest = 0;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const double residual = levels[i].residual;
    if (!(residual <= tolerance))
      return {residual,
              fmt::format("state {} did not converge: its residual is {:.3g}, and --tolerance is {:.3g}",
                          i + 1, residual, tolerance)};
    greatest = std::max(greatest, residual);
  }
  return {greatest, {}};
}

}  // namespace

Solver::Solver(const Plan& plan, const Communicator& world, Profiler& profiler, Backend backend)
    : plan_(plan), backend_(std::move(backend)), world_(world), profiler_(profiler) {
  product();
}

const Spectrum& Solver::solve() {
  search();
  if (convergence_.failure.empty()) return spectrum_;
  spectrum_ = {};
  throw RunError(convergence_.failure);
}

const Spectrum& Solver::search(const OnOtherParity& on_other_parity) {
  spectrum_ = {};
  convergence_ = {};
  other_.reset();
  require_memory(world_, plan_.peak_bytes() - plan_.table_bytes - (first_ ? plan_.product_bytes : 0),
                 plan_.target.device);
  if (plan_.choices.states == 0) return spectrum_;

  Spectrum found;
  with_standing_team(profiler_.threads(), [&] { found = search_each_parity(on_other_parity); });
  if (found.levels.empty())
    throw InputError(
        "every state of this basis is a motion of the centre of mass, so it has no levels. "
        "The option --lawson 0 lists those states");
  // Those beyond the last that is listed count too: one that has not converged may yet fall below it.
  convergence_ = convergence_of(found.levels, plan_.choices.tolerance);
  found.keep_first(plan_.choices.states);
  spectrum_ = std::move(found);
  return spectrum_;
}

Spectrum Solver::search_each_parity(const OnOtherParity& on_other_parity) {
  if (!plan_.other_parity) return find_spectrum(product());
  drop_orphan_of(world_, plan_.choices.checkpoint, plan_.other_parity->choices.checkpoint);
  Spectrum found = find_spectrum(product());
  first_.reset();  // The plan has memory for one at a time.
  Product& other = product(-plan_.parity());
  found.merge(find_spectrum(other));
  if (on_other_parity) on_other_parity(other);
  other_.reset();
  return found;
}

const Plan& Solver::plan_with_states(int parity) const {
  const Plan* const its = plan_.of_parity(parity);
  if (its == nullptr) throw InputError(fmt::format("the nucleus has no states of the parity {:+}", parity));
  return *its;
}

Product& Solver::product(int parity) {
  const Plan& its = plan_with_states(parity);
  std::optional<Product>& held = &its == &plan_ ? first_ : other_;
  if (held) return *held;
  require_memory(world_, its.product_bytes, its.target.device);
  return held.emplace(its, world_, profiler_, backend_);
}

Product& Solver::product_for(std::span<const double> x, std::span<const double> y, int parity) {
  world_.agree([&] {
    const Index own = plan_with_states(parity).teams.slice(world_.rank()).size();
    if (std::ssize(x) != own || std::ssize(y) != own)
      throw InputError(fmt::format("x has {} values and y has {}, but rank {} holds {} states", x.size(),
                                   y.size(), world_.rank(), own));
  });
  if (plan_.other_parity &&
      world_.reduced<Index>(parity == -plan_.parity() ? 1 : 0, Reduction::sum) % world_.size() != 0)
    throw InputError("all ranks must give the same parity");
  return product(parity);
}

}  // namespace roofbeam::ci
