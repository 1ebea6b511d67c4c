#include "miniapps/ci/spectrum/tridiagonal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace roofbeam::ci {
namespace {

/// Turns the first two of some rows so that (x, z) becomes (r, 0), and chases the element that this makes
/// outside the band down to the last. Returns r.
double chase(Tridiagonal& matrix, Range some, double x, double z) {
  std::vector<double>& diagonal = matrix.diagonal;
  std::vector<double>& couplings = matrix.couplings;
  const Index height = matrix.height();
  double first = x;
  for (Index i = some.begin; i + 1 < some.end; ++i) {
    const double r = std::sqrt(x * x + z * z);
    // Below this, the squares have lost digits.
    const bool turns = r > 1e-150;
    const double c = turns ? x / r : 1;
    const double s = turns ? z / r : 0;
    (i == some.begin ? first : couplings[i - 1]) = r;
    const double t = (diagonal[i + 1] - diagonal[i]) * s + 2 * c * couplings[i];
    diagonal[i] += s * t;
    diagonal[i + 1] -= s * t;
    x = couplings[i] = c * t - couplings[i];
    if (i + 2 < some.end) {
      z = s * couplings[i + 1];
      couplings[i + 1] *= c;
    }
    double* const column = matrix.columns.data() + i * height;
    for (Index k = 0; k < height; ++k) {
      const double left = column[k];
      column[k] = c * left + s * column[height + k];
      column[height + k] = c * column[height + k] - s * left;
    }
  }
  return first;
}

/// Wilkinson's: the eigenvalue of this row and the one before that is nearer to this one's diagonal.
double shift_for(const Tridiagonal& matrix, Index last) {
  const double half = (matrix.diagonal[last - 1] - matrix.diagonal[last]) / 2;
  const double square = matrix.couplings[last - 1] * matrix.couplings[last - 1];
  return matrix.diagonal[last] - square / (half + std::copysign(std::sqrt(half * half + square), half));
}

Tridiagonal reordered(const Tridiagonal& matrix, const std::vector<Index>& order) {
  Tridiagonal result{.couplings = std::vector<double>(order.size())};
  result.columns.reserve(matrix.columns.size());
  for (const Index i : order) {
    result.diagonal.push_back(matrix.diagonal[i]);
    result.columns.insert(result.columns.end(), matrix.column(i).begin(), matrix.column(i).end());
  }
  return result;
}

}  // namespace

Index Tridiagonal::greatest_first_component() const {
  Index greatest = 0;
  for (Index i = 1; i < size(); ++i) {
    if (std::abs(column(i).front()) > std::abs(column(greatest).front())) greatest = i;
  }
  return greatest;
}

Tridiagonal tridiagonalised(std::span<const double> values, std::span<const double> couplings) {
  const Index size = std::ssize(values);
  if (size == 0) return {};
  Tridiagonal matrix{
      {values.begin(), values.end()}, std::vector<double>(size), std::vector<double>(size * size)};
  for (Index i = 0; i < size; ++i) matrix.columns[i * size + i] = 1;
  // Each row takes over the coupling of those after it, which leaves it on the first.
  double outward = 0;
  for (Index i = size - 1; i >= 0; --i) outward = chase(matrix, {i, size}, couplings[i], outward);
  std::vector<Index> order(size);
  std::iota(order.rbegin(), order.rend(), 0);
  Tridiagonal reversed = reordered(matrix, order);
  std::reverse_copy(matrix.couplings.begin(), matrix.couplings.end() - 1, reversed.couplings.begin());
  reversed.couplings.back() = outward;
  return reversed;
}

Tridiagonal diagonalised(Tridiagonal matrix) {
  double largest = 0;
  for (Index i = 0; i < matrix.size(); ++i)
    largest = std::max({largest, std::abs(matrix.diagonal[i]), std::abs(matrix.couplings[i])});
  const double negligible = largest * std::numeric_limits<double>::epsilon() / 4;
  // Two or three sweeps find a value, unless one is not finite.
  Index sweeps_left = 30 * matrix.size();
  for (Index last = matrix.size() - 1; last > 0 && sweeps_left > 0;) {
    Index first = last;
    while (first > 0 && std::abs(matrix.couplings[first - 1]) > negligible) --first;
    if (first == last) {
      --last;
      continue;
    }
    chase(matrix, {first, last + 1}, matrix.diagonal[first] - shift_for(matrix, last),
          matrix.couplings[first]);
    --sweeps_left;
  }
  std::vector<Index> order(matrix.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return matrix.diagonal[i]; });
  return reordered(matrix, order);
}

}  // namespace roofbeam::ci
