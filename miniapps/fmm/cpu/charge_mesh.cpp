#include "miniapps/fmm/cpu/charge_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "miniapps/fmm/cpu/teams.hpp"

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

Index values_in(const SplineMesh& mesh, Index planes) {
  return planes * mesh.rows_in_a_plane * mesh.row_stride + spline_stride;
}

double* row_at(const SplineMesh& mesh, Index y, Index z) {
  return mesh.values + ((z - mesh.origin[2]) * mesh.rows_in_a_plane + y - mesh.origin[1]) * mesh.row_stride;
}

}  // namespace

ChargeMesh::ChargeMesh(const Kernels& kernels, const EwaldSplit& split, double period, bool is_shared)
    : kernels_(kernels),
      split_(split),
      period_(period),
      splines_(spline_factors(split.spline_points)),
      mesh_(patch_over(box_of_shape({split.mesh_side(), split.mesh_side(), split.mesh_side()}))),
      values_(values_in(mesh_, split.mesh_side())),
      locks_(is_shared ? split.mesh_side() : 0) {
  mesh_.values = values_.data();
}

SplineMesh ChargeMesh::patch_over(const Box& points) const {
  return {.row_stride = (ceil_div(points[0].size(), cache_line_doubles) | 1) * cache_line_doubles,
          .rows_in_a_plane = points[1].size() | 1,
          .period = period_,
          .points = split_.mesh,
          .splines = splines_.data(),
          .spline_points = split_.spline_points,
          .origin = {points[0].begin, points[1].begin, points[2].begin}};
}

Box ChargeMesh::reach_of(Index cell) const {
  Box points{};
  for (int axis = 0; axis < 3; ++axis, cell /= cells_across) {
    // Rounding may move a source on a cell's face to either side of a point.
    const Index along = cell % cells_across;
    points[axis] = {std::max<Index>(0, ceil_div(along * split_.mesh, cells_across) - 1),
                    (along + 1) * split_.mesh / cells_across + split_.spline_points};
  }
  points[0].begin -= points[0].begin % cache_line_doubles;
  return points;
}

void ChargeMesh::add(const SortedSources& sources, Buffer<double>& room) {
  if (locks_.empty()) {
    kernels_.spread_charges(sources.all(), mesh_);
    return;
  }
  for (Index cell = 0; cell < cells_in_the_cube; ++cell) {
    if (const Points inside = sources.in_cell(cell); inside.count > 0) add_cell(cell, inside, room);
  }
}

void ChargeMesh::add_cell(Index cell, const Points& sources, Buffer<double>& room) {
  const Box points = reach_of(cell);
  SplineMesh patch = patch_over(points);
  const Index size = values_in(patch, points[2].size());
  patch.values = room.hold(size);
  std::fill_n(patch.values, size, 0);
  kernels_.spread_charges(sources, patch);
  for (Index z = points[2].begin; z < points[2].end; ++z) {
    const std::scoped_lock lock(locks_[z]);
    for (Index y = points[1].begin; y < points[1].end; ++y) {
      const double* from = row_at(patch, y, z);
      double* to = row_at(mesh_, y, z) + points[0].begin;
      std::transform(from, from + points[0].size(), to, to, std::plus());
    }
  }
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
  const double cycles_of_a_plane = real(side * side * waves) / 2;
  std::vector<Matrix> planes(side);
  for_each_item(side, cycles_of_a_plane, [&](Index z) {
    const Packed<double> plane(products, side, side,
                               [&](Index y, Index x) { return row_at(mesh_, y, z)[x]; });
    planes[z] = from_points * plane * along_x;
  });
  Matrix factors(waves, waves * waves);
  for_each_item(waves, cycles_of_a_plane / 4, [&](Index y) {
    const Matrix along_z = from_points * Packed<double>(products, side, waves,
                                                        [&](Index z, Index x) { return planes[z][y][x]; });
    for (Index z = 0; z < waves; ++z) std::copy_n(along_z[z], waves, factors[z] + y * waves);
  });
  return factors;
}

}  // namespace roofbeam::fmm::cpu
