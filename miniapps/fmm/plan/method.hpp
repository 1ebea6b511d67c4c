#pragma once

// The sizes and the accuracy of the FMM's expansions, by formula, so that a run can be planned without its
// operators. The constants are fitted to singular values and to measured errors.

#include <array>
#include <cstdint>
#include <string_view>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

enum class M2l : std::uint8_t { compressed, fft, taylor };
inline constexpr std::array<std::string_view, 3> m2l_names{"compressed", "fft", "taylor"};

/// From a target box to a source box of its level, in boxes.
using BoxOffset = std::array<int, 3>;

/// Offsets run from -3 to 3 on each axis. Those of boxes that do not touch are the 316 of M2L.
inline constexpr int offset_count = 343;
constexpr BoxOffset offset_at(int index) { return {index % 7 - 3, index / 7 % 7 - 3, index / 49 - 3}; }
constexpr int offset_index(const BoxOffset& offset) {
  return (offset[0] + 3) + 7 * (offset[1] + 3) + 49 * (offset[2] + 3);
}
constexpr bool is_well_separated(const BoxOffset& offset) {
  return offset[0] * offset[0] > 1 || offset[1] * offset[1] > 1 || offset[2] * offset[2] > 1;
}

/// A compressed M2L matrix is the product of two of `terms` by `rank`.
struct Compression {
  Index terms = 0;
  Index rank = 0;
};

struct ExpansionMethod {
  M2l m2l = M2l::compressed;
  /// The paper's k: terms have degrees below it, or with FFT it is the points on a box's edge.
  int order = 1;

  /// The lowest order that should meet the tolerance, or the highest that there is.
  static ExpansionMethod for_tolerance(M2l m2l, double tolerance);
  int highest_order() const;
  /// The relative error that usual sets of particles stay well within.
  double tolerance_met() const;
  /// With the order that should lower the error by this factor.
  ExpansionMethod raised(double gain) const { return for_tolerance(m2l, tolerance_met() / gain); }
  bool operator==(const ExpansionMethod&) const = default;

  /// Of the solid harmonics that every method keeps its expansions in.
  int degree() const;
  Index terms() const { return Index{degree() + 1} * (degree() + 1); }
  /// Along the edge of the grid of equivalent charges on each of a box's faces. It is even.
  Index face_points() const;
  Index equivalent_charges() const { return 6 * face_points() * face_points(); }

  Compression compression(const BoxOffset& offset) const;
  /// The paper's C, M and G, and the points on the surface of a grid of k³.
  Index taylor_terms() const { return Index{order} * (order + 1) * (order + 2) / 6; }
  Index padded_grid() const { return Index{8} * order * order * order; }
  Index half_spectrum() const { return Index{4} * order * order * (order + 1); }
  Index surface_points() const { return Index{6} * (order - 1) * (order - 1) + 2; }

  /// For each point, in P2M and L2P.
  double recurrence_steps() const;
  Index m2l_flops(const BoxOffset& offset) const;
  /// For each box and each way, between harmonics and what M2L works on.
  double conversion_flops() const;
};

inline constexpr int lowest_order = 3;

}  // namespace roofbeam::fmm
