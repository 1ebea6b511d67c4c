#pragma once

// The waves of many charges in the periodic cube around the origin, by way of a mesh.

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"
#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cpu {

/// Of wave 0, which is 1, and of the cosines and sines that follow it in turns.
constexpr Index wave_number(Index wave) { return (wave + 1) / 2; }

class ChargeMesh {
 public:
  ChargeMesh(const Kernels& kernels, const EwaldSplit& split, double period);

  // NOLINTNEXTLINE(readability-make-member-function-const): the kernel writes the mesh
  void add(const Points& sources) { kernels_.spread_charges(sources, mesh_); }
  /// The sum of charge times a wave along each axis. There is a row for each along z, in which those along x
  /// run fastest.
  Matrix structure_factors() const;

 private:
  /// A column for each wave, at the mesh's points, over what the splines leave of that wave.
  Matrix waves_at_points() const;

  const Kernels& kernels_;
  const EwaldSplit& split_;
  std::vector<double> splines_;
  Buffer<double> values_;
  SplineMesh mesh_;
};

}  // namespace roofbeam::fmm::cpu
