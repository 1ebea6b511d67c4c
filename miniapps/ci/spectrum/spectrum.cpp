#include "miniapps/ci/spectrum/spectrum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "common/base/errors.hpp"
#include "common/system/memory.hpp"
#include "miniapps/ci/physics/observables.hpp"
#include "miniapps/ci/spectrum/checkpoint.hpp"

namespace roofbeam::ci {
namespace {

constexpr double seconds_between_reports = 5;
/// Where the space is not complete in oscillator quanta, a state may have any part of one.
constexpr double least_spurious_quanta = 0.5;
constexpr Index most_spurious_states = 2000;

bool has_quanta(const Space& space) { return holds_centre_of_mass_motion(space) && !space.has_holes(); }

/// The s of s (s + 1). Within the error of a sharp value, it is that value.
double spin_of(double square) {
  const double spin = std::sqrt(0.25 + std::max(0.0, square)) - 0.5;
  const double sharp = std::round(2 * spin) / 2;
  return std::abs(spin - sharp) < 1e-5 ? sharp : spin;
}

std::vector<double> occupations_of(const Basis& basis, int orbits, Range slice, const double* vector,
                                   const Communicator& world) {
  std::array<std::vector<double>, 2> weights{std::vector<double>(basis.side(rows).size()),
                                             std::vector<double>(basis.side(columns).size())};
  for (Index at = slice.begin, row = basis.row_of(at); at < slice.end; ++row) {
    const Index shift = basis.side(rows).sector(row).partners.begin - basis.row_starts()[row];
    for (const Index end = std::min(slice.end, basis.row_starts()[row + 1]); at < end; ++at) {
      const double weight = vector[at - slice.begin] * vector[at - slice.begin];
      weights[rows][row] += weight;
      weights[columns][at + shift] += weight;
    }
  }
  std::vector<double> occupations(orbits);
  for (const int which : {rows, columns}) {
    const Side& side = basis.side(which);
    for (Index determinant = 0; determinant < side.size(); ++determinant) {
      for (const StateNumber state : side.occupied(determinant))
        occupations[side.states[state].orbit] += weights[which][determinant];
    }
  }
  world.all_reduce(occupations, Reduction::sum);
  return occupations;
}

class SpectrumFinder {
 public:
  SpectrumFinder(const Problem& problem, const SpectrumChoices& choices, const VectorBudget& budget,
                 Product& product, const Communicator& world, Profiler& profiler)
      : problem_(problem),
        choices_(choices),
        budget_(budget),
        structure_(product.structure()),
        product_(product),
        world_(world),
        profiler_(profiler),
        asked_(std::min(choices.states, structure_.basis.dimension())),
        mass_(moving_mass_number(problem.space, problem.nucleus)),
        vectors_(budget.vectors_for(asked_), product.slice(), world, profiler),
        quanta_(has_quanta(problem.space) ? observable(centre_of_mass_quanta(problem.space)) : Apply()),
        spin_(observable(spin_squared(problem.space))),
        isospin_(problem.space.has_holes() ? Apply() : observable(isospin_squared(problem.space))),
        search_{.dimension = structure_.basis.dimension(), .states = asked_, .tolerance = choices.tolerance} {
    search_.hamiltonian = [this](const double* x, double* y) {
      const Region region(profiler_, "product");
      product_.apply(x, y);
    };
    for (const Apply& symmetry : {quanta_, spin_, isospin_}) {
      if (symmetry) search_.symmetries.push_back(symmetry);
    }
    search_.on_step = [this](const Progress& now, double energy, double residual) {
      report(now, energy, residual);
    };
    search_.on_restart = [this](const Progress& now) { save_if_due(now); };
  }

  Spectrum find() {
    Progress progress;
    if (!choices_.checkpoint.empty())
      progress = checkpoint().load(world_, vectors_, [this](Index spurious) { return make_room(spurious); });
    Spectrum spectrum{.resumed_after = progress.products};
    const std::vector<double> penalties = search_past_spurious(progress);
    spectrum.products = progress.products;
    spectrum.rounds = progress.rounds;
    for (Index i = 0; i < std::ssize(penalties) && std::ssize(spectrum.levels) < asked_; ++i) {
      if (!is_spurious(penalties[i]))
        spectrum.levels.push_back(describe(i, progress.energies[i], penalties[i]));
    }
    return spectrum;
  }

 private:
  Checkpoint checkpoint() const {
    return {choices_.checkpoint, problem_, search_.dimension, choices_.states, choices_.tolerance};
  }

  void save_if_due(const Progress& now) {
    if (choices_.checkpoint.empty()) return;
    if (!now.is_done &&
        world_.reduced(wall_seconds() - saved_at_, Reduction::max) < choices_.checkpoint_seconds)
      return;
    const Region region(profiler_, "checkpoint");
    checkpoint().save(world_, now, vectors_);
    saved_at_ = wall_seconds();
  }

  bool is_spurious(double penalty) const {
    return problem_.lawson > 0 && penalty >= least_spurious_quanta * mass_;
  }

  /// Widens the search by this many states, as far as it may go. Returns the states that it then looks for.
  Index make_room(Index spurious) {
    search_.states = std::min(asked_ + std::min(spurious, most_spurious_states), search_.dimension);
    if (budget_.is_limit) search_.states = std::min(search_.states, budget_.affordable - least_spare_vectors);
    if (const Index count = budget_.vectors_for(search_.states); count > vectors_.size()) {
      require_memory(world_, (count - vectors_.size()) * vectors_.slice().size() * double_bytes);
      vectors_.grow_to(count);
    }
    return search_.states;
  }

  /// Goes on until enough of the states are true ones. Returns the mass times the quanta of each. Raising the
  /// Lawson term instead would move the true levels, wherever the force mixes them with spurious ones.
  std::vector<double> search_past_spurious(Progress& progress) {
    while (true) {
      progress.spurious = search_.states - asked_;
      find_lowest(search_, vectors_, progress);
      const Index found = search_.states;
      std::vector<double> penalties(found);
      for (Index i = 0; quanta_ && i < found; ++i) penalties[i] = expectation(quanta_, i);
      const Index spurious =
          std::ranges::count_if(penalties, [this](double each) { return is_spurious(each); });
      if (found - spurious >= asked_ || found == search_.dimension) return penalties;
      if (make_room(spurious + spurious / 2) > found) continue;
      throw RunError(
          fmt::format("{} of the lowest {} states are motions of the centre of mass, and there is no room "
                      "for more: {}strengthen the Lawson term or ask for fewer states",
                      spurious, found, budget_.is_limit ? "allow more memory, " : ""));
    }
  }

  Apply observable(const Interaction& interaction) {
    return [this, op = agreed_operator(structure_, problem_.space, interaction, world_)](const double* x,
                                                                                         double* y) {
      const Region region(profiler_, "observables");
      product_.apply(*op, x, y);
    };
  }

  Index spare() const { return vectors_.size() - 1; }

  double expectation(const Apply& op, Index i) {
    op(vectors_[i], vectors_[spare()]);
    return vectors_.dot(i, spare());
  }

  void report(const Progress& progress, double energy, double residual) {
    if (!world_.is_root() || wall_seconds() < reported_at_ + seconds_between_reports) return;
    reported_at_ = wall_seconds();
    fmt::print("Lanczos: {} products, {} states found, lowest {:.6f}, residual {:.1e}, parity {}\n",
               progress.products, progress.energies.size(), energy, residual,
               parity_signs[problem_.nucleus.parity]);
    std::fflush(stdout);
  }

  Level describe(Index i, double energy, double penalty) {
    Level level{.energy = energy - problem_.lawson * penalty,
                .residual = residual_norm(search_.hamiltonian, vectors_, i, spare(), energy),
                .j = spin_of(expectation(spin_, i)),
                .parity = problem_.nucleus.parity,
                .occupations = occupations_of(structure_.basis, problem_.space.size(), vectors_.slice(),
                                              vectors_[i], world_)};
    if (isospin_)
      level.t = spin_of(expectation(isospin_, i) + isospin_squared_offset(problem_.space, problem_.nucleus));
    // A file that lists its orbits alone does not say exactly what the mass is.
    if (quanta_ && problem_.space.knows_shells) level.centre_of_mass_quanta = penalty / mass_;
    return level;
  }

  const Problem& problem_;
  const SpectrumChoices& choices_;
  const VectorBudget& budget_;
  const Structure& structure_;
  Product& product_;
  const Communicator& world_;
  Profiler& profiler_;
  Index asked_;
  int mass_;
  Vectors vectors_;
  Apply quanta_;  ///< Empty where the space has none, as is the isospin.
  Apply spin_;
  Apply isospin_;
  Search search_;
  double reported_at_ = wall_seconds();
  double saved_at_ = wall_seconds();
};

void require_searchable(const Problem& problem, const SpectrumChoices& choices, const VectorBudget& budget,
                        const Basis& basis) {
  if (choices.states < 1 || choices.states > most_levels)
    throw InputError(fmt::format("a search finds from 1 to {} states, not {}", most_levels, choices.states));
  if (!std::isfinite(choices.tolerance) || choices.tolerance <= 0)
    throw InputError("the tolerance must be positive and finite");
  if (!std::isfinite(problem.lawson) || problem.lawson < 0 ||
      (problem.lawson > 0 && !has_quanta(problem.space)))
    throw InputError(
        "the Lawson term must be zero, or positive in a space where the centre of mass can move");
  if (!basis.is_of(problem.space, problem.nucleus))
    throw InputError("the product was made for another nucleus");
  if (budget.is_limit && budget.affordable < budget.vectors_for(std::min(choices.states, basis.dimension())))
    throw InputError(fmt::format("a budget of {} vectors is too little", budget.affordable));
}

}  // namespace

Index VectorBudget::vectors_for(Index states) const {
  // More than this would cost more in orthogonalisation than it saves in products.
  return std::clamp(affordable, states + least_spare_vectors, 2 * states + 30);
}

void Spectrum::merge(const Spectrum& other) {
  levels.insert(levels.end(), other.levels.begin(), other.levels.end());
  std::ranges::stable_sort(levels, {}, &Level::energy);
  products += other.products;
  resumed_after += other.resumed_after;
  rounds += other.rounds;
}

Index observables_held(const Problem& problem) { return has_quanta(problem.space) ? 3 : 2; }

Spectrum find_spectrum(const Problem& problem, const SpectrumChoices& choices, const VectorBudget& budget,
                       Product& product, const Communicator& world, Profiler& profiler) {
  const Region region(profiler, "lanczos");
  world.agree([&] { require_searchable(problem, choices, budget, product.structure().basis); });
  return SpectrumFinder(problem, choices, budget, product, world, profiler).find();
}

}  // namespace roofbeam::ci
