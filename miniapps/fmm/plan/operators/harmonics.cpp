#include "miniapps/fmm/plan/operators/harmonics.hpp"

#include <bit>
#include <cmath>
#include <complex>
#include <utility>

namespace roofbeam::fmm {
namespace {

double previous(int n, int m) { return static_cast<double>(n * n - m * m) / (4 * n * n - 1); }

/// Q(n, m) at z = r = 1, where the recurrence would cancel.
double on_axis(int n, int m) {
  double value = 1;
  for (int k = m; k < n; ++k) value *= static_cast<double>(k + m + 1) / (2 * k + 1);
  return value;
}

}  // namespace

Harmonics::Harmonics(int degree) : degree_(degree), odd_axes_(cosine_index(degree + 1, 0)) {
  for (int m = 0; m <= degree; ++m) {
    for (int n = m; n <= degree; ++n) {
      // Q(n, m) times these is the derivative of Q(n + 1, m) along z, and of Q(n + 1, m - 1) by x² + y².
      const double along = (n + 1 - m) * on_axis(n + 1, m);
      const double across = m == 0 ? 0 : -(n - m + 2) * (n - m + 1) * on_axis(n + 1, m - 1) / (4 * m);
      steps_.push_back({previous(n, m), along / on_axis(n, m), across / on_axis(n, m)});
      odd_axes_[cosine_index(n, m)] = m % 2 + (n - m) % 2 * 4;
      if (m > 0) odd_axes_[cosine_index(n, m) + 1] = odd_axes_[cosine_index(n, m)] ^ 3;
    }
  }
  signs_ = Matrix(8, terms(), [&](Index reflection, Index term) {
    return std::popcount(static_cast<unsigned>(reflection & odd_axes_[term])) % 2 == 0 ? 1 : -1;
  });
}

Index Harmonics::degree_of(Index term) { return static_cast<Index>(std::sqrt(term)); }

Matrix Harmonics::at(std::span<const Position> points) const {
  Matrix values(terms(), std::ssize(points));
  for (Index point = 0; point < std::ssize(points); ++point) {
    const auto [x, y, z] = points[point];
    std::complex<double> around = 1;
    for (int m = 0; m <= degree_; ++m, around *= std::complex(x, y)) {
      double before = 0;
      double now = 1;
      for (int n = m; n <= degree_; ++n) {
        values[cosine_index(n, m)][point] = now * around.real();
        if (m > 0) values[cosine_index(n, m) + 1][point] = now * around.imag();
        before = std::exchange(now, z * now - previous(n, m) * (x * x + y * y + z * z) * before);
      }
    }
  }
  return values;
}

}  // namespace roofbeam::fmm
