#include "miniapps/ci/spectrum/missed_states.hpp"

namespace roofbeam::ci {
namespace {

constexpr double chance_of_overlooking = 1e-4;

void follow(const LanczosRecurrence& recurrence, double coupling_before, PolynomialsAt& at) {
  at.pivot = recurrence.diagonal() - at.energy - coupling_before * coupling_before / at.pivot;
  at.value *= at.pivot / recurrence.coupling();
  at.sum_of_squares += at.value * at.value;
}

/// Puts the Ritz vectors after the states. Then come what a product has of them and of their next vector q,
/// for each part of q in its input, and q itself.
void take_out_ritz_vectors(const Suspicion& suspicion, Vectors& vectors) {
  const KeptVectors& beyond = suspicion.beyond;
  const Index found = std::ssize(suspicion.energies);
  const Index count = std::ssize(beyond.values);
  const Index next = vectors.size() - 1;
  std::vector<StoredVector> from;
  std::vector<double> weights = beyond.couplings;
  double lowering = 0;
  for (Index i = 0; i < count; ++i) {
    vectors.swap(found + i, next - count + i);
    from.push_back({vectors[found + i]});
    lowering += beyond.couplings[i] * beyond.couplings[i] / (beyond.values[i] - suspicion.clear_to);
  }
  from.push_back({vectors[next]});
  weights.push_back(lowering);
  vectors.swap(next, found + count + 1);
  vectors.combine(from, weights, {found + count, found + count + 1}, "vectors");
}

CheckState start_check(const Suspicion& suspicion, Vectors& vectors) {
  CheckState check{
      .highest_guarded = suspicion.energies.back(), .low = {suspicion.clear_to}, .high = {suspicion.ceiling}};
  const std::vector<double>& beyond = suspicion.beyond.values;
  if (!beyond.empty() && beyond.front() > suspicion.ceiling) {
    check.ritz_vectors = std::ssize(beyond);
    check.highest_guarded = beyond.back();
    take_out_ritz_vectors(suspicion, vectors);
  }
  const Index found = std::ssize(suspicion.energies);
  const Index newest = found + check.vectors() - 1;
  vectors.set_random(newest, suspicion.seed);
  vectors.orthonormalise({0, found + check.ritz_vectors}, newest);
  return check;
}

}  // namespace

bool misses_a_state(const Suspicion& suspicion, std::optional<CheckState>& state, const Apply& hamiltonian,
                    Vectors& vectors, SearchCourse& course, const std::function<bool()>& goes_on) {
  const bool resumes =
      state && state->low.energy == suspicion.clear_to && state->high.energy == suspicion.ceiling;
  CheckState check = resumes ? *state : start_check(suspicion, vectors);
  const Index found = std::ssize(suspicion.energies);
  const Index guarded = found + check.ritz_vectors;
  const Index at = found + check.vectors() - 1;
  const Apply rest = [&](const double* x, double* y) {
    hamiltonian(x, y);
    if (check.ritz_vectors > 0) vectors.subtract(guarded, std::array{vectors.dot(guarded + 1, at)}, at + 1);
  };
  LanczosRecurrence recurrence(
      vectors, rest, Care::three_terms,
      {{0, guarded}, {suspicion.energies.front(), check.highest_guarded}, suspicion.residual});
  if (resumes) recurrence.resume(check.recurrence);
  const double enough = real(suspicion.dimension) / (chance_of_overlooking * chance_of_overlooking);
  bool is_missed = false;
  bool is_over = false;
  while (!is_missed && !is_over) {
    const double coupling_before = recurrence.coupling();
    recurrence.advance(at);
    vectors.move(at - 1, at + 1);
    follow(recurrence, coupling_before, check.low);
    follow(recurrence, coupling_before, check.high);
    check.recurrence = recurrence.scalars();
    // The pivot changes its sign in the step in which the first Ritz value falls below the energy.
    const bool is_passed = !(check.high.pivot > 0);
    is_over = is_passed || check.low.sum_of_squares > enough;
    state = is_over ? std::nullopt : std::optional(check);
    is_missed = !goes_on() || is_passed;
  }
  state.reset();
  course.cycles.push_back({.found = found,
                           .kept = check.ritz_vectors,
                           .products = recurrence.steps(),
                           .purges = recurrence.purges(),
                           .is_check = true});
  return is_missed;
}

}  // namespace roofbeam::ci
