#pragma once

// Spreads charges over a mesh. Along x a spline is moved within its vectors, so that all stores are aligned.

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/cpu/kernels/lanes.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

template <Index Width>
struct Spreader {
  using Row = std::array<Doubles, Width>;

  /// Where a source's splines begin on the mesh, and their values from there on.
  struct Stamp {
    double* corner;
    std::array<Row, 3> weights;
  };

  ROOFBEAM_INLINE static Stamp stamp_of(const Points& sources, Index source, const SplineMesh& mesh) {
    Stamp stamp{mesh.values, {}};
    const std::array strides{Index{1}, mesh.row_stride, mesh.row_stride * mesh.rows_in_a_plane};
    std::array<const double*, 3> factors{};
    Position variable{};
    ROOFBEAM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double place = sources.at[axis][source] / mesh.period * static_cast<double>(mesh.points);
      const double below = std::floor(place);
      const Index first = static_cast<Index>(below) + mesh.points / 2 - mesh.origin[axis];
      const Index moved = axis == 0 ? first & (double_lanes - 1) : 0;
      variable[axis] = (place - below) - 0.5;
      factors[axis] = mesh.splines + spline_margin - moved;
      stamp.corner += (first - moved) * strides[axis];
    }
    for (Index power = mesh.spline_points - 1; power >= 0; --power) {
      ROOFBEAM_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        ROOFBEAM_UNROLL
        for (Index v = 0; v < Width; ++v) {
          Doubles& weight = stamp.weights[axis][v];
          weight = weight * variable[axis] + load(factors[axis] + power * spline_stride + v * double_lanes);
        }
      }
    }
    return stamp;
  }

  static void spread(const Points sources, const SplineMesh mesh) {
    if constexpr (Width * double_lanes < most_spline_points + double_lanes - 1) {
      if (mesh.spline_points + double_lanes - 1 > Width * double_lanes) {
        Spreader<Width + 1>::spread(sources, mesh);
        return;
      }
    }
    for (Index source = 0; source < sources.count; ++source) {
      const Stamp stamp = stamp_of(sources, source, mesh);
      std::array<std::array<double, Width * double_lanes>, 2> across;
      Row along_x;
      ROOFBEAM_UNROLL
      for (Index v = 0; v < Width; ++v) {
        along_x[v] = stamp.weights[0][v] * sources.charge[source];
        store(&across[0][v * double_lanes], stamp.weights[1][v]);
        store(&across[1][v * double_lanes], stamp.weights[2][v]);
      }
      for (Index z = 0; z < mesh.spline_points; ++z)
        add_plane(along_x, across[0].data(), across[1][z], mesh,
                  stamp.corner + z * mesh.rows_in_a_plane * mesh.row_stride);
    }
  }

  ROOFBEAM_INLINE static void add_plane(Row along_x, const double* along_y, double weight,
                                        const SplineMesh& mesh, double* row) {
    ROOFBEAM_UNROLL
    for (Index v = 0; v < Width; ++v) along_x[v] *= weight;
    for (Index y = 0; y < mesh.spline_points; ++y, row += mesh.row_stride) {
      const Doubles factor = splat(along_y[y]);
      ROOFBEAM_UNROLL
      for (Index v = 0; v < Width; ++v)
        store(row + v * double_lanes, load(row + v * double_lanes) + along_x[v] * factor);
    }
  }
};

inline void spread_charges(const Points& sources, const SplineMesh& mesh) {
  Spreader<1 + 8 / double_lanes>::spread(sources, mesh);
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
