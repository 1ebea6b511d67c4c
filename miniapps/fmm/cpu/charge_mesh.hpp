#pragma once

// The waves of many charges in the periodic cube around the origin, by way of a mesh.

#include "common/parallel/signal.hpp"
#include "miniapps/fmm/cpu/source_block.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"
#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cpu {

/// Of wave 0, which is 1, and of the cosines and sines that follow it in turns.
constexpr Index wave_number(Index wave) { return (wave + 1) / 2; }

class ChargeMesh {
 public:
  /// `is_shared` if several threads are to add to it at once.
  ChargeMesh(const Kernels& kernels, const EwaldSplit& split, double period, bool is_shared);

  /// `room` is the calling thread's own.
  void add(const SortedSources& sources, Buffer<double>& room);
  /// The sum of charge times a wave along each axis. There is a row for each along z, in which those along x
  /// run fastest.
  Matrix structure_factors() const;

 private:
  /// Without its values. Odd numbers of lines and of rows spread a source's values over the sets of the
  /// caches.
  SplineMesh patch_over(const Box& points) const;
  /// The points that the splines of a cell's sources can reach.
  Box reach_of(Index cell) const;
  /// By way of a patch of the mesh, which stays in the thread's cache.
  void add_cell(Index cell, const Points& sources, Buffer<double>& room);
  /// A column for each wave, at the mesh's points, over what the splines leave of that wave.
  Matrix waves_at_points() const;

  const Kernels& kernels_;
  const EwaldSplit& split_;
  double period_;
  std::vector<double> splines_;
  SplineMesh mesh_;
  Array values_;
  std::vector<SpinLock> locks_;  ///< For each plane, if it is shared.
};

}  // namespace roofbeam::fmm::cpu
