#include "miniapps/ci/spectrum/symmetry.hpp"

#include "miniapps/ci/spectrum/krylov.hpp"

namespace roofbeam::ci {
namespace {

constexpr int most_sharpening_restarts = 30;
/// With fewer vectors, restarts would amplify a state's errors faster than they remove its other parts.
constexpr Index least_room_to_store = 16;
constexpr Index most_unstored_steps = 64;

bool converge_greatest_part(const Apply& apply, Vectors& vectors, Index trial, double residual) {
  Krylov krylov(vectors, apply, {.first = trial});
  Index greatest = 0;
  bool is_sharp = false;
  while (!is_sharp && !krylov.is_full()) {
    krylov.extend();
    krylov.solve();
    greatest = krylov.greatest_part_of_start();
    is_sharp = krylov.residual(greatest) < std::max(residual, 1e-15 * krylov.scale());
  }
  krylov.keep({greatest, greatest + 1});
  return is_sharp;
}

/// The same in four vectors. A first recurrence finds the weights, and a second makes its vectors again.
bool converge_greatest_part_unstored(const Apply& apply, Vectors& vectors, Index trial, double residual) {
  const Index at = trial + 2;
  vectors.copy(trial, at);
  LanczosRecurrence first(vectors, apply, Care::three_terms, {});
  Tridiagonal matrix;
  std::vector<double> weights;
  double left = HUGE_VAL;
  // Any further, and the recurrence would make copies of the part.
  while (left > std::max(residual, 1e-11 * first.scale()) && first.steps() < most_unstored_steps) {
    first.advance(at);
    vectors.move(at - 1, at + 1);
    matrix.diagonal.push_back(first.diagonal());
    matrix.couplings.push_back(first.coupling());
    matrix.columns.assign(matrix.size() * matrix.size(), 0);
    for (Index i = 0; i < matrix.size(); ++i) matrix.columns[i * matrix.size() + i] = 1;
    const Tridiagonal solved = diagonalised(matrix);
    const std::span<const double> greatest = solved.column(solved.greatest_first_component());
    weights.assign(greatest.begin(), greatest.end());
    left = std::abs(first.coupling() * weights.back());
  }
  vectors.copy(trial, at);
  vectors.scale(trial, weights.front());
  LanczosRecurrence second(vectors, apply, Care::three_terms, {});
  for (const double weight : std::span(weights).subspan(1)) {
    second.advance(at);
    vectors.move(at - 1, at + 1);
    vectors.subtract(at, std::array{-weight / second.norm()}, trial);
  }
  vectors.orthonormalise({trial, trial}, trial);
  return left <= std::max(residual, 1e-11 * first.scale());
}

}  // namespace

Moments measure(const Apply& apply, Vectors& vectors, Index i, Index spare, SearchCourse& course) {
  course.measured.push_back(1);
  apply(vectors[i], vectors[spare]);
  const double expectation = vectors.dot(i, spare);
  return {expectation, vectors.subtract(i, std::array{expectation}, spare)};
}

// If each state is an eigenvector, the product of a sum of them lies in their span, and its parts give the
// eigenvalues. States that are mixtures of each other also keep it in their span. But with weights that stand
// in no simple ratio, their parts then give values that the operator does not have.
std::optional<std::vector<double>> measure_together(const Symmetry& symmetry, Vectors& vectors, Range some,
                                                    SearchCourse& course) {
  if (some.size() < 2) return std::nullopt;
  course.measured.push_back(some.size());
  std::vector<StoredVector> states;
  std::vector<double> weights;
  for (Index i = some.begin; i < some.end; ++i) {
    states.push_back({vectors[i]});
    weights.push_back(1 + uniform_at(i));
  }
  const Index sum = some.end;
  vectors.combine(states, weights, {sum, sum + 1}, "vectors");
  symmetry.apply(vectors[sum], vectors[sum + 1]);
  std::vector<double> values = vectors.overlaps(some, sum + 1);
  const double spread = vectors.subtract(some.begin, values, sum + 1);
  std::ranges::transform(values, weights, values.begin(), std::divides());
  if (spread < sharp_spread && std::ranges::all_of(values, symmetry.is_eigenvalue)) return values;
  return std::nullopt;
}

const std::vector<double>& expectations(Symmetry& symmetry, Vectors& vectors, Index count,
                                        SearchCourse& course) {
  std::vector<double>& known = symmetry.known;
  if (std::ssize(known) == count) return known;
  known = measure_together(symmetry, vectors, {0, count}, course).value_or(std::vector<double>());
  for (Index i = std::ssize(known); i < count; ++i)
    known.push_back(measure(symmetry.apply, vectors, i, count, course).expectation);
  return known;
}

bool approach_greatest_part(const Apply& apply, Vectors& vectors, Index i, double residual) {
  return vectors.size() - i < least_room_to_store
             ? converge_greatest_part_unstored(apply, vectors, i, residual)
             : converge_greatest_part(apply, vectors, i, residual);
}

void project_on_greatest_part(const Symmetry& symmetry, Vectors& vectors, Index i, double tolerance) {
  const double residual = std::min(1e-5 * sharp_spread, 0.01 * tolerance);
  for (int restart = 0; restart < most_sharpening_restarts; ++restart) {
    if (approach_greatest_part(symmetry.apply, vectors, i, residual)) return;
  }
}

}  // namespace roofbeam::ci
