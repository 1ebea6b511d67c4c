// Racah's sums. Their terms alternate, so they are taken in extended precision.

#include "miniapps/ci/problem/angular.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace roofbeam::ci {
namespace {

constexpr auto factorials = [] {
  std::array<long double, 4 * highest_twice_j + 2> values{1};
  for (std::size_t n = 1; n < values.size(); ++n) values[n] = values[n - 1] * n;
  return values;
}();

long double factorial_of_half(int twice) { return factorials.at(twice / 2); }

long double triangle(int a, int b, int c) {
  return factorial_of_half(a + b - c) * factorial_of_half(a - b + c) * factorial_of_half(b + c - a) /
         factorial_of_half(a + b + c + 2);
}

}  // namespace

bool can_couple(int a, int b, int c) { return c >= std::abs(a - b) && c <= a + b && (a + b + c) % 2 == 0; }

double clebsch_gordan(int ja, int ma, int jb, int mb, int j) {
  const int m = ma + mb;
  if (!can_couple(ja, jb, j) || std::abs(ma) > ja || std::abs(mb) > jb || std::abs(m) > j) return 0;
  long double sum = 0;
  for (int k = std::max({0, jb - j - ma, ja - j + mb}); k <= std::min({ja + jb - j, ja - ma, jb + mb});
       k += 2) {
    long double divisor = 1;
    for (const int twice : {k, ja + jb - j - k, ja - ma - k, jb + mb - k, j - jb + ma + k, j - ja - mb + k})
      divisor *= factorial_of_half(twice);
    sum += minus_one_to(k / 2) / divisor;
  }
  long double square = (j + 1) * triangle(ja, jb, j);
  for (const int twice : {ja + ma, ja - ma, jb + mb, jb - mb, j + m, j - m})
    square *= factorial_of_half(twice);
  return static_cast<double>(sum * std::sqrt(square));
}

double six_j(int a, int b, int c, int d, int e, int f) {
  if (!can_couple(a, b, c) || !can_couple(a, e, f) || !can_couple(d, b, f) || !can_couple(d, e, c)) return 0;
  const std::array triads{a + b + c, a + e + f, d + b + f, d + e + c};
  const std::array tetrads{a + b + d + e, b + c + e + f, a + c + d + f};
  long double sum = 0;
  for (int k = std::ranges::max(triads); k <= std::ranges::min(tetrads); k += 2) {
    long double divisor = 1;
    for (const int triad : triads) divisor *= factorial_of_half(k - triad);
    for (const int tetrad : tetrads) divisor *= factorial_of_half(tetrad - k);
    sum += minus_one_to(k / 2) * factorial_of_half(k + 2) / divisor;
  }
  return static_cast<double>(
      sum * std::sqrt(triangle(a, b, c) * triangle(a, e, f) * triangle(d, b, f) * triangle(d, e, c)));
}

}  // namespace roofbeam::ci
