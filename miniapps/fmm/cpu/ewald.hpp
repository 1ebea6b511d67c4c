#pragma once

// Ewald's sum for a few targets, to check periodic results by. It shares no formula with the solver.

#include <span>

#include "miniapps/fmm/cpu/charge_mesh.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"
#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cpu {

/// The targets lie in the cube around the origin.
class EwaldSum {
 public:
  EwaldSum(const Kernels& kernels, const EwaldSplit& split, double period);

  /// On as many threads as pay.
  std::vector<ReferenceSum> at(std::span<const Position> targets, const Strided& sources,
                               const Strided& charges) const;

 private:
  /// Adds the field of some sources within the cutoff, and of their background, and spreads them over the
  /// mesh.
  void add_near(std::span<const Position> targets, const CellOrder& sources, Range part, ChargeMesh& mesh,
                std::span<ReferenceSum> sums) const;
  /// Adds the rest, from the structure factors of all sources.
  void add_waves(std::span<const Position> targets, const Matrix& structure,
                 std::span<ReferenceSum> sums) const;
  void add_pairs(std::span<const Position> targets, const SortedSources& sorted,
                 std::span<ReferenceSum> sums) const;
  void add_totals(std::span<const double> rows, std::span<ReferenceSum> sums) const;
  /// A row for each wave, and a column for each target.
  Matrix waves_at(std::span<const Position> targets, int axis) const;
  Matrix slopes_of(const Matrix& waves) const;
  /// Of the potential's waves along y and x, with one along z.
  Matrix amplitudes(const Matrix& structure, Index along_z) const;

  const Kernels& kernels_;
  EwaldSplit split_;
  double period_;
  std::vector<std::array<double, 2>> series_;
  std::vector<double> green_;  ///< By the square of the wave number.
};

}  // namespace roofbeam::fmm::cpu
