#include "miniapps/ci/spectrum/lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/base/errors.hpp"

namespace roofbeam::ci {
namespace {

/// Of the tolerance. The rest is for rounding, for the errors of the vectors found before, and for
/// sharpening. Most searches have only one round, and nothing to sharpen.
constexpr double first_share = 0.6;
constexpr double later_share = 0.1;
constexpr Index most_products_for_a_state = 5000;

void forget_measurements(const Search& search) {
  for (Symmetry* const symmetry : search.symmetries) symmetry->known.clear();
}

class Finder {
 public:
  Finder(const Search& search, Vectors& vectors, SearchState& progress, SearchCourse& course)
      : search_(search),
        vectors_(vectors),
        progress_(progress),
        course_(course),
        energies_(progress.energies) {}

  void run() {
    if (!has_all()) progress_.is_done = false;
    while (!progress_.is_done) {
      const bool is_between_rounds = progress_.kept.values.empty();
      progress_.is_done = (has_all() && is_between_rounds && !may_have_missed()) || !take_round();
      ++progress_.rounds;
      progress_.kept = {};
      progress_.check.reset();
      progress_.is_done |= found() == search_.dimension || (has_all() && !level_below_last());
      search_.on_restart(progress_);
    }
  }

 private:
  Index found() const { return std::ssize(energies_); }
  Index room() const { return vectors_.size() - found() - 1; }
  bool has_all() const { return found() == search_.states; }
  bool is_out_of_products() const {
    return progress_.products > most_products_for_a_state * (search_.states + 10);
  }
  Care care() const {
    return progress_.needs_full_care ? Care::full : care_for(search_.dimension, search_.states);
  }
  double share() const { return found() == 0 && care() == Care::three_terms ? first_share : later_share; }

  /// A missed copy matters only if it lies there, or lower.
  std::optional<double> level_below_last() const {
    const auto last_level = std::ranges::lower_bound(energies_, energies_.back() - search_.tolerance);
    return last_level == energies_.begin() ? std::nullopt : std::optional(last_level[-1]);
  }

  bool may_have_missed() {
    const std::optional<double> level = level_below_last();
    if (!level) return false;
    const double ceiling = energies_.back() - search_.tolerance;
    // The next round has the same start, and so finds what the check has seen.
    const Suspicion suspicion{.energies = energies_,
                              .residual = search_.tolerance,
                              .beyond = std::exchange(beyond_, {}),
                              .seed = progress_.rounds,
                              .dimension = search_.dimension,
                              .clear_to = std::min(*level + search_.tolerance, ceiling),
                              .ceiling = ceiling};
    return misses_a_state(suspicion, progress_.check, search_.hamiltonian, vectors_, course_, [&] {
      ++progress_.products;
      search_.on_step(progress_, energies_.front(), std::nullopt);
      if (progress_.check) search_.on_restart(progress_);
      return !is_out_of_products();
    });
  }

  /// Returns whether it has changed the states.
  bool take_round() {
    const std::optional<std::vector<double>> values = converge_round();
    if (values && values->empty()) return false;
    if (!(values && accept(*values)) && care() == Care::three_terms) {
      progress_.start_again();
      forget_measurements(search_);
    }
    return true;
  }

  /// Returns the energies of the new states, which follow the found ones, unless three terms have failed.
  std::optional<std::vector<double>> converge_round() {
    beyond_ = {};
    if (progress_.kept.values.empty()) {
      vectors_.set_random(found(), progress_.rounds);
      vectors_.orthonormalise({0, found()}, found());
    }
    while (true) {
      Krylov krylov(vectors_, search_.hamiltonian,
                    {.first = found(),
                     .fixed_energies = energies_,
                     .fixed_residual = found() == 0 ? 0 : search_.tolerance,
                     .kept = progress_.kept,
                     .care = care(),
                     .allowed_error = share() * search_.tolerance,
                     .packs_vectors = packs_vectors(search_.states - found(), room(), search_.is_saved)});
      const std::optional<Index> count = fill(krylov);
      SearchCycle& cycle = course_.cycles.emplace_back(krylov.cycle());
      if (krylov.is_spoilt()) return std::nullopt;
      if (count == 0) return std::vector<double>();
      cycle.new_states = count.value_or(0);
      cycle.leaves = count ? *count + to_leave_for_check(krylov, *count) : to_keep(krylov);
      progress_.kept = krylov.keep({0, cycle.leaves});
      if (count) return set_aside_beyond(*count);
      search_.on_restart(progress_);
    }
  }

  /// Those that it lacks, or else the Ritz values that would displace a state, as far as there is room.
  Index wanted(const Krylov& krylov) const {
    if (!has_all()) return search_.states - found();
    const Index most = std::min({krylov.size(), found(), (room() + 1) / 3});
    Index count = 1;
    while (count < most && krylov.value(count) < energies_[found() - 1 - count] - search_.tolerance) ++count;
    return count;
  }

  Index to_keep(const Krylov& krylov) const {
    return std::min(krylov.size(), kept_at_restart(wanted(krylov), room()));
  }

  Index to_leave_for_check(const Krylov& krylov, Index count) const {
    if (care() == Care::full || search_.states == 1 || krylov.is_exhausted()) return 0;
    return std::min(krylov.size() - count, left_for_check(count, room()));
  }

  /// Moves the kept vectors that are no new states to the end. Returns the energies of those that are.
  std::vector<double> set_aside_beyond(Index count) {
    const auto& [values, couplings] = progress_.kept;
    beyond_ = {{values.begin() + count, values.end()}, {couplings.begin() + count, couplings.end()}};
    for (Index i = count; i <= std::ssize(values); ++i) vectors_.move(found() + count, vectors_.size() - 1);
    return {values.begin(), values.begin() + count};
  }

  /// Returns the number of new states if the round ends before the space must restart.
  std::optional<Index> fill(Krylov& krylov) {
    while (!krylov.is_full() && !krylov.is_spoilt()) {
      krylov.extend();
      ++progress_.products;
      const bool must_end =
          krylov.is_exhausted() || found() + krylov.size() == search_.dimension || is_out_of_products();
      if (!must_end && !krylov.is_full() && !is_worth_solving(krylov.size(), search_.dimension)) continue;
      krylov.solve();
      const Index count = std::min(wanted(krylov), krylov.size());
      // All point the same way, so this bounds the residual of any mixture of the states.
      double residual = 0;
      for (Index i = 0; i < count; ++i) residual = std::hypot(residual, krylov.residual(i));
      search_.on_step(progress_, found() == 0 ? krylov.value(0) : energies_.front(), residual);
      if (must_end || (count == wanted(krylov) &&
                       residual <= std::max(share() * search_.tolerance, 1e-14 * krylov.scale())))
        return has_all() && !(krylov.value(0) <= energies_.back() - search_.tolerance) ? 0 : count;
      if (krylov.must_restart(to_keep(krylov))) break;
    }
    return std::nullopt;
  }

  /// Takes in the new states. Returns false if more care might have made better ones.
  bool accept(const std::vector<double>& values) {
    const Range fresh{found(), found() + std::ssize(values)};
    energies_.insert(energies_.end(), values.begin(), values.end());
    is_spoilt_ = false;
    has_turned_ = false;
    // Lost orthogonality makes copies of a state, of which little is left here.
    for (Index i = fresh.begin; i < fresh.end; ++i) is_spoilt_ |= !(vectors_.orthonormalise({0, i}, i) > 0.9);
    if (is_spoilt_ && care() == Care::three_terms) return false;
    for (Symmetry* const symmetry : search_.symmetries) symmetry->known = sharpen_all(*symmetry, fresh);
    if (has_turned_ || fresh.begin > 0) forget_measurements(search_);
    for (Index i = fresh.begin; i < fresh.end; ++i) {
      for (Index at = i; at > 0 && energies_[at] < energies_[at - 1]; --at) {
        std::swap(energies_[at], energies_[at - 1]);
        vectors_.swap(at, at - 1);
      }
    }
    energies_.resize(std::min(found(), search_.states));
    return !is_spoilt_;
  }

  /// Returns their expectations before it.
  std::vector<double> sharpen_all(const Symmetry& symmetry, Range fresh) {
    if (auto values = measure_together(symmetry, vectors_, fresh, course_)) return *std::move(values);
    std::vector<double> values;
    for (Index i = fresh.begin; i < fresh.end; ++i) {
      if (has_turned_) vectors_.orthonormalise({0, i}, i);
      const auto [expectation, spread] = measure(symmetry.apply, vectors_, i, fresh.end, course_);
      values.push_back(expectation);
      if (spread >= sharp_spread) sharpen(symmetry, i, fresh.end);
    }
    return values;
  }

  /// Replaces a state by its greatest part that has a sharp value, if that has the same energy. `trial` holds
  /// what `measure` has left.
  void sharpen(const Symmetry& symmetry, Index i, Index trial) {
    const auto residual_of_trial = [&] {
      ++course_.residuals;
      search_.hamiltonian(vectors_[trial], vectors_[trial + 1]);
      return vectors_.subtract(trial, std::array{energies_[i]}, trial + 1);
    };
    // A symmetry that the Hamiltonian breaks leads out of the level.
    if (residual_of_trial() > 1e3 * search_.tolerance) return;
    beyond_ = {};  // Their room is needed.
    vectors_.copy(i, trial);
    project_on_greatest_part(symmetry, vectors_, trial, search_.tolerance);
    vectors_.orthonormalise({0, i}, trial);
    const double residual = residual_of_trial();
    if (residual > search_.tolerance) {
      is_spoilt_ |= residual * later_share <= search_.tolerance * first_share;
      return;
    }
    vectors_.swap(trial, i);
    has_turned_ = true;
  }

  const Search& search_;
  Vectors& vectors_;
  SearchState& progress_;
  SearchCourse& course_;
  std::vector<double>& energies_;
  KeptVectors beyond_;  ///< What the last round has left for the check.
  // Of the states that are being accepted.
  bool is_spoilt_ = false;
  bool has_turned_ = false;
};

}  // namespace

void find_lowest(const Search& search, Vectors& vectors, SearchState& progress, SearchCourse& course) {
  if (!search.hamiltonian || !search.on_restart || !search.on_step)
    throw InputError("a search needs its Hamiltonian and both of its callbacks");
  if (search.states < std::max<Index>(1, std::ssize(progress.energies)) || search.states > search.dimension)
    throw InputError("a search needs a number of states from those that it has found up to the dimension");
  if (vectors.size() < std::max(search.states + least_spare_vectors, progress.vectors() + 1))
    throw InputError("the search has too few vectors");
  Finder(search, vectors, progress, course).run();
}

void refine_states(const Search& search, std::span<const double> residuals, Vectors& vectors,
                   SearchCourse& course) {
  const Index trial = search.states;
  const Apply hamiltonian = [&](const double* x, double* y) {
    ++course.residuals;
    search.hamiltonian(x, y);
  };
  for (Index i = 0; i < search.states; ++i) {
    // A state that is orthogonal to an inexact one shares its error, so some that pass must improve too.
    if (residuals[i] > first_share / 2 * search.tolerance) {
      vectors.swap(i, trial);
      approach_greatest_part(hamiltonian, vectors, trial, later_share * search.tolerance);
      vectors.swap(i, trial);
    }
    vectors.orthonormalise({0, i}, i);
  }
  forget_measurements(search);
}

}  // namespace roofbeam::ci
