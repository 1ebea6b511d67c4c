#pragma once

// In a cluster nearly all pairs lie within Ewald's cutoff, and each costs three pairs in free space. So a
// crowded cell is summed as in free space. What its other images add is smooth within the cell, so that
// Ewald's sum needs just a few proxies there, at Chebyshev's points.

#include <span>
#include <vector>

#include "miniapps/fmm/cpu/source_block.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"

namespace roofbeam::fmm::cpu {

/// The crowded cells of one task's sources. The targets lie in the cube around the origin.
class Crowds {
 public:
  /// Takes the cells that hold many of this part of the sources, and are near many of the targets.
  Crowds(const Kernels& kernels, const EwaldSplit& split, double period, std::span<const Position> targets,
         const CellOrder& sources, Range part);

  bool empty() const { return crowds_.empty(); }
  /// Of rows of four, adds the field of those in crowds, now or in `finish`. Returns the others.
  std::vector<double> take(std::span<const double> rows, std::span<ReferenceSum> sums);
  /// Returns the proxies as rows of four, and takes their field in free space off `of_proxies`.
  std::vector<double> finish(std::span<ReferenceSum> sums, std::span<ReferenceSum> of_proxies);

 private:
  static constexpr Index at_once = 512;

  struct Crowd {
    Position centre{};
    /// At a face of the cube, points are measured from it, so that a close pair across it keeps its digits.
    Position origin{};
    std::vector<Position> targets;  ///< The nearest image of each.
    Matrix proxies;                 ///< Their charges, with a row for each line along x.
    SourceBlock waiting{at_once};
    Index count = 0;
  };

  Crowd crowd_in(Index cell, std::span<const Position> targets) const;
  /// Says whether no more can wait.
  static bool add(Crowd& crowd, const Position& at, double charge);
  /// Lagrange's polynomials along one axis, with a column for each waiting source.
  Matrix weights_of(const Crowd& crowd, int axis) const;
  void add_to_proxies(Crowd& crowd) const;
  void sum_waiting(Crowd& crowd, std::span<ReferenceSum> sums) const;

  const Kernels& kernels_;
  double period_;
  std::vector<double> nodes_;  ///< Of the proxies along an axis, from a cell's centre and in periods.
  std::vector<Crowd> crowds_;
  std::vector<int> crowd_of_;  ///< For each cell, or -1.
};

}  // namespace roofbeam::fmm::cpu
