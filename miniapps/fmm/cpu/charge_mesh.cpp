#include "miniapps/fmm/cpu/charge_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace roofbeam::fmm::cpu {
namespace {

/// As `SplineMesh` holds them, from B(n, x) = (x B(n - 1, x) + (n - x) B(n - 1, x - 1)) / (n - 1).
std::vector<double> spline_factors(Index points) {
  // Piece m is in powers of x - m - 1/2.
  std::vector pieces(points, std::vector<long double>(points));
  pieces[0][0] = 1;
  const auto factor = [&](Index m, Index power) { return m < 0 || power < 0 ? 0 : pieces[m][power]; };
  for (Index n = 2; n <= points; ++n) {
    for (Index m = n - 1; m >= 0; --m) {
      for (Index power = n - 1; power >= 0; --power) {
        pieces[m][power] = ((m + 0.5L) * factor(m, power) + (n - m - 0.5L) * factor(m - 1, power) +
                            factor(m, power - 1) - factor(m - 1, power - 1)) /
                           (n - 1);
      }
    }
  }
  std::vector<double> factors(points * spline_stride);
  for (Index power = 0; power < points; ++power) {
    for (Index point = 0; point < points; ++point)
      factors[power * spline_stride + spline_margin + point] =
          static_cast<double>(pieces[points - 1 - point][power]);
  }
  return factors;
}

}  // namespace

ChargeMesh::ChargeMesh(const Kernels& kernels, const EwaldSplit& split, double period)
    : kernels_(kernels), split_(split), splines_(spline_factors(split.spline_points)) {
  // Odd numbers of lines and of rows spread a source's values over the sets of the caches.
  const Index stride = (ceil_div(split.mesh_side(), cache_line_doubles) | 1) * cache_line_doubles;
  const Index rows = split.mesh_side() | 1;
  const Index size = split.mesh_side() * rows * stride + spline_stride;
  std::fill_n(values_.hold(size), size, 0);
  mesh_ = {values_.data(), stride, rows, period, split.mesh, splines_.data(), split.spline_points};
}

Matrix ChargeMesh::waves_at_points() const {
  // Points lie at whole or at half steps.
  const Index halves = 2 * split_.mesh;
  const long double half_step = std::numbers::pi_v<long double> / split_.mesh;
  std::vector<std::array<long double, 2>> circle(halves);
  for (Index i = 0; i < halves; ++i) circle[i] = {std::sin(i * half_step), std::cos(i * half_step)};
  std::vector<long double> left(split_.highest_wave + 1, 1);
  for (Index number = 1; number <= split_.highest_wave; ++number)
    left[number] = std::pow(circle[number][0] / (number * half_step), split_.spline_points);
  return {split_.mesh_side(), split_.waves(), [&](Index point, Index wave) {
            const Index place = 2 * point + 2 - split_.mesh_side() + 2 * halves;
            const Index number = wave_number(wave);
            return wave == 0 ? 1
                             : static_cast<double>(circle[place * number % halves][wave % 2] / left[number]);
          }};
}

Matrix ChargeMesh::structure_factors() const {
  const Products& products = kernels_.double_products;
  const Index side = split_.mesh_side();
  const Index waves = split_.waves();
  const Matrix at_points = waves_at_points();
  const Matrix from_points = at_points.transposed();
  const Packed<double> along_x(products, at_points);
  Packed<double> plane;
  Matrix planes(side, waves * waves);
  for (Index z = 0; z < side; ++z) {
    const double* values = mesh_.values + z * mesh_.rows_in_a_plane * mesh_.row_stride;
    plane.assign(products, side, side, [&](Index y, Index x) { return values[y * mesh_.row_stride + x]; });
    const Matrix of_plane = from_points * plane * along_x;
    for (Index y = 0; y < waves; ++y) std::copy_n(of_plane[y], waves, planes[z] + y * waves);
  }
  return product(products, from_points, planes);
}

}  // namespace roofbeam::fmm::cpu
