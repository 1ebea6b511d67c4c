#include "miniapps/ci/spectrum/missed_states.hpp"

namespace roofbeam::ci {
namespace {

constexpr double chance_of_overlooking = 1e-4;

/// The Lanczos polynomials at one energy, by the pivots of the tridiagonal matrix less that energy.
class PolynomialsAt {
 public:
  explicit PolynomialsAt(double energy) : energy_(energy) {}

  void follow(const LanczosRecurrence& recurrence) {
    pivot_ = recurrence.diagonal() - energy_ - coupling_ * coupling_ / pivot_;
    coupling_ = recurrence.coupling();
    value_ *= pivot_ / coupling_;
    squares_ += value_ * value_;
  }

  /// It holds for the step in which the first Ritz value falls below the energy.
  bool is_passed() const { return !(pivot_ > 0); }
  double sum_of_squares() const { return squares_; }

 private:
  double energy_;
  double pivot_ = 1;
  double coupling_ = 0;
  double value_ = 1;
  double squares_ = 1;
};

/// Puts the Ritz vectors after the states. Returns the Hamiltonian of the rest of the space, which acts on
/// vector `at`, and holds on to the last two vectors.
Apply without_ritz_vectors(const Suspicion& suspicion, const Apply& hamiltonian, Vectors& vectors, Index at) {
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
  vectors.combine(from, weights, {next - 1, next}, "vectors");
  return [&hamiltonian, &vectors, at, next](const double* x, double* y) {
    hamiltonian(x, y);
    vectors.subtract(next - 1, std::array{vectors.dot(next, at)}, at + 1);
  };
}

}  // namespace

bool misses_a_state(Suspicion suspicion, const Apply& hamiltonian, Vectors& vectors, SearchCourse& course,
                    const std::function<bool()>& after_product) {
  const std::vector<double>& beyond = suspicion.beyond.values;
  if (!beyond.empty() && !(beyond.front() > suspicion.ceiling)) suspicion.beyond = {};
  const Index found = std::ssize(suspicion.energies);
  const Guarded guarded{
      {0, found + std::ssize(beyond)},
      {suspicion.energies.front(), beyond.empty() ? suspicion.energies.back() : beyond.back()},
      suspicion.residual};
  const Index at = guarded.vectors.end + 1;
  const Apply rest = beyond.empty() ? hamiltonian : without_ritz_vectors(suspicion, hamiltonian, vectors, at);
  vectors.set_random(at, suspicion.seed);
  vectors.orthonormalise(guarded.vectors, at);
  LanczosRecurrence recurrence(vectors, rest, Care::three_terms, guarded);
  PolynomialsAt low(suspicion.clear_to);
  PolynomialsAt high(suspicion.ceiling);
  const double enough = real(suspicion.dimension) / (chance_of_overlooking * chance_of_overlooking);
  bool is_missed = false;
  while (!is_missed && !(low.sum_of_squares() > enough)) {
    recurrence.advance(at);
    vectors.move(at - 1, at + 1);
    low.follow(recurrence);
    high.follow(recurrence);
    is_missed = !after_product() || high.is_passed();
  }
  course.cycles.push_back({.found = found,
                           .kept = std::ssize(beyond),
                           .products = recurrence.steps(),
                           .purges = recurrence.purges(),
                           .is_check = true});
  return is_missed;
}

}  // namespace roofbeam::ci
