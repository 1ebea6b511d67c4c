#include "miniapps/ci/spectrum/spectrum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/base/errors.hpp"
#include "common/system/gpu_placement.hpp"
#include "miniapps/ci/problem/observables.hpp"
#include "miniapps/ci/spectrum/checkpoint.hpp"

namespace roofbeam::ci {
namespace {

/// Where the space is not complete in oscillator quanta, a state may have any part of one.
constexpr double least_spurious_quanta = 0.5;
constexpr Index most_spurious_states = 2000;

/// The s of s (s + 1). Within the error of a sharp value, it is that value.
double spin_of(double square) {
  const double spin = std::sqrt(0.25 + std::max(0.0, square)) - 0.5;
  const double sharp = std::round(2 * spin) / 2;
  return std::abs(spin - sharp) < 1e-5 ? sharp : spin;
}

bool is_square_of_spin(double square) {
  const double twice = 2 * spin_of(square);
  return twice == std::round(twice);
}

/// An idle rank does not know what the others can afford.
VectorBudget agreed_budget(const Product& product) {
  VectorBudget budget = product.plan().budget;
  if (product.plan().ranks.idle > 0)
    budget.affordable = product.world().reduced(budget.affordable, Reduction::min);
  return budget;
}

class SpectrumFinder {
 public:
  explicit SpectrumFinder(Product& product)
      : problem_(product.plan().problem),
        choices_(product.plan().choices),
        budget_(agreed_budget(product)),
        product_(product),
        world_(product.world()),
        profiler_(product.profiler()),
        asked_(std::min(choices_.states, product.plan().dimension())),
        mass_(moving_mass_number(problem_.space, problem_.nucleus)),
        vectors_(budget_.vectors_for(asked_), product),
        search_{.dimension = product.plan().dimension(),
                .states = asked_,
                .tolerance = choices_.tolerance,
                .is_saved = !choices_.checkpoint.empty()} {
    search_.hamiltonian = [this](const double* x, double* y) {
      const Region region(profiler_, "product");
      ++course_.products;
      product_.apply(x, y);
    };
    load_symmetries();
    search_.on_step = [this](const SearchState& now, double energy, std::optional<double> residual) {
      profiler_.report_progress([&] {
        return fmt::format("Lanczos: {} products, {} states found, lowest {:.6f}, {}, parity {}",
                           now.products, now.energies.size(), energy,
                           residual ? fmt::format("residual {:.1e}", *residual) : "looking for missed ones",
                           parity_sign(product_.plan().parity()));
      });
    };
    search_.on_restart = [this](const SearchState& now) { save_if_due(now); };
  }

  Spectrum find() {
    SearchState progress;
    if (!choices_.checkpoint.empty()) {
      const Region region(profiler_, "read");
      progress = checkpoint().load(world_, vectors_, [this](Index spurious) { return make_room(spurious); });
    }
    Spectrum spectrum{.resumed_after = progress.products};
    std::vector<VerifiedState> states = search_and_verify(progress);
    const auto is_converged = [&](const VerifiedState& state) {
      return state.residual <= choices_.tolerance;
    };
    if (!std::ranges::all_of(states, is_converged)) {
      std::vector<double> residuals(search_.states);
      for (const VerifiedState& state : states) residuals[state.place] = state.residual;
      refine_states(search_, residuals, vectors_, course_);
      states = search_and_verify(progress);
    }
    if (!std::ranges::all_of(states, is_converged) && !progress.needs_full_care &&
        care_for(search_.dimension, asked_) == Care::three_terms) {
      progress.start_again();
      states = search_and_verify(progress);
    }
    spectrum.products = progress.products;
    spectrum.rounds = progress.rounds;
    for (const VerifiedState& state : states) spectrum.levels.push_back(describe(state));
    for (const VerifiedState& state : states)
      spectrum.vectors.push_back(choices_.keeps_vectors ? vectors_.take(state.place) : Array());
    course_.levels = std::ssize(spectrum.levels);
    spectrum.courses = {course_};
    return spectrum;
  }

 private:
  struct VerifiedState {
    Index place;
    double penalty;
    double energy;  ///< With the Lawson term.
    double residual;
  };

  void load_symmetries() {
    const Space& space = problem_.space;
    if (has_quanta(space)) {
      load(quanta_, centre_of_mass_quanta(space),
           [this](double penalty) { return std::abs(std::remainder(penalty, mass_)) < 1e-6; });
    }
    load(spin_, spin_squared(space), is_square_of_spin);
    if (space.has_holes()) return;
    load(isospin_, isospin_squared(space),
         [this](double square) { return is_square_of_spin(square + isospin_offset()); });
  }

  void load(Symmetry& symmetry, const Interaction& interaction, std::function<bool(double)> is_eigenvalue) {
    symmetry.apply = [this, apply = product_.product_with(interaction)](const double* x, double* y) {
      const Region region(profiler_, "observables");
      ++course_.observables;
      apply(x, y);
    };
    symmetry.is_eigenvalue = std::move(is_eigenvalue);
    search_.symmetries.push_back(&symmetry);
  }

  double isospin_offset() const { return isospin_squared_offset(problem_.space, problem_.nucleus); }

  Checkpoint checkpoint() const {
    return {choices_.checkpoint, problem_, search_.dimension, choices_.states, choices_.tolerance};
  }

  void save_if_due(const SearchState& now) {
    if (choices_.checkpoint.empty() || now.vectors() == 0) return;
    if (!now.is_done &&
        world_.reduced(wall_seconds() - saved_at_, Reduction::max) < choices_.checkpoint_seconds)
      return;
    const Region region(profiler_, "checkpoint");
    checkpoint().save(world_, now, vectors_);
    profiler_.count({.bytes = now.vectors() * vectors_.slice().size() * double_bytes});
    ++course_.checkpoints;
    course_.saved_vectors += now.vectors();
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
      require_memory(world_, (count - vectors_.size()) * vectors_.slice().size() * double_bytes,
                     product_.plan().target.device);
      vectors_.grow_to(count);
    }
    return search_.states;
  }

  /// Goes on until enough of the states are true ones. Returns the mass times the quanta of each. Raising the
  /// Lawson term instead would move the true levels, wherever the force mixes them with spurious ones.
  std::vector<double> search_past_spurious(SearchState& progress) {
    while (true) {
      progress.spurious = search_.states - asked_;
      find_lowest(search_, vectors_, progress, course_);
      const Index found = search_.states;
      std::vector<double> penalties(found);
      if (quanta_.apply) penalties = expectations(quanta_, vectors_, found, course_);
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

  /// The states to list, each with its energy and residual from a product of its own.
  std::vector<VerifiedState> search_and_verify(SearchState& progress) {
    const std::vector<double> penalties = search_past_spurious(progress);
    std::vector<VerifiedState> states;
    for (Index i = 0; i < std::ssize(penalties) && std::ssize(states) < asked_; ++i) {
      if (is_spurious(penalties[i])) continue;
      const auto [energy, residual] = measure(search_.hamiltonian, vectors_, i, search_.states, course_);
      states.push_back({i, penalties[i], energy, residual});
    }
    std::ranges::stable_sort(states, {}, &VerifiedState::energy);
    return states;
  }

  NuclearLevel describe(const VerifiedState& state) {
    const auto value_of = [&](Symmetry& symmetry) {
      return expectations(symmetry, vectors_, search_.states, course_)[state.place];
    };
    NuclearLevel level{.energy = state.energy - problem_.lawson * state.penalty,
                       .j = spin_of(value_of(spin_)),
                       .parity = product_.plan().parity(),
                       .residual = state.residual,
                       .occupations = vectors_.occupations(state.place),
                       .lawson_energy = problem_.lawson * state.penalty};
    if (isospin_.apply) level.t = spin_of(value_of(isospin_) + isospin_offset());
    // A file that lists its orbits alone does not say exactly what the mass is.
    if (quanta_.apply && problem_.space.knows_shells) level.centre_of_mass_quanta = state.penalty / mass_;
    return level;
  }

  const Problem& problem_;
  const Choices& choices_;
  VectorBudget budget_;
  Product& product_;
  const Communicator& world_;
  Profiler& profiler_;
  Index asked_;
  int mass_;
  Vectors vectors_;
  Symmetry quanta_;  ///< Empty where the space has none, as is the isospin.
  Symmetry spin_;
  Symmetry isospin_;
  Search search_;
  SearchCourse course_;
  double saved_at_ = wall_seconds();
};

}  // namespace

void Spectrum::merge(Spectrum other) {
  std::multimap<double, std::pair<NuclearLevel, Array>> by_energy;
  for (Spectrum* each : {this, &other}) {
    for (std::size_t i = 0; i < each->levels.size(); ++i)
      by_energy.emplace(each->levels[i].energy, std::pair(each->levels[i], std::move(each->vectors[i])));
  }
  keep_first(0);
  for (auto& [energy, state] : by_energy) {
    levels.push_back(std::move(state.first));
    vectors.push_back(std::move(state.second));
  }
  products += other.products;
  resumed_after += other.resumed_after;
  rounds += other.rounds;
  courses.insert(courses.end(), other.courses.begin(), other.courses.end());
}

void Spectrum::keep_first(Index count) {
  levels.resize(std::min(count, std::ssize(levels)));
  vectors.resize(levels.size());
}

Spectrum find_spectrum(Product& product) {
  const Region region(product.profiler(), "lanczos");
  return SpectrumFinder(product).find();
}

}  // namespace roofbeam::ci
