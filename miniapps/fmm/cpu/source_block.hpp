#pragma once

// Some of the caller's sources, copied into columns for the check's kernels.

#include <array>
#include <span>
#include <vector>

#include "miniapps/fmm/cpu/cell_order.hpp"
#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cpu {

/// The image in the periodic cube around the origin, without rounding.
Position around_origin(const double* point, double period);

class SourceBlock {
 public:
  explicit SourceBlock(Index most) : columns_(4, most + reference_spare) {}

  void set(Index i, const Position& at, double charge) {
    for (int axis = 0; axis < 3; ++axis) columns_[axis][i] = at[axis];
    columns_[3][i] = charge;
  }
  Points points(Range part) const {
    return {{columns_[0] + part.begin, columns_[1] + part.begin, columns_[2] + part.begin},
            columns_[3] + part.begin,
            part.size()};
  }

 private:
  Matrix columns_;
};

/// A block in a periodic cube, sorted into rods along x and then along those. A target's neighbours are then
/// a few runs, and sources that follow each other lie close.
class SortedSources {
 public:
  static constexpr Index most = 4096;
  static constexpr Index rods_across = cells_across;
  static constexpr Index rods = rods_across * rods_across;

  explicit SortedSources(double period) : period_(period), block_(most) {}

  /// Rows of x, y, z and q, in the cube around the origin.
  void take(std::span<const double> rows);
  Points all() const { return block_.points({0, std::ssize(keys_)}); }
  Points in_rod(Index rod) const { return run(rod, {0, cells_in_a_rod}); }
  /// As `cell_of` numbers them.
  Points in_cell(Index cell) const {
    return run(cell / cells_across, share(cells_in_a_rod, cells_across, cell % cells_across));
  }
  /// Those of one rod that may lie within `reach` periods of a point in the cube. The reach is below 0.45.
  std::array<Points, 2> near(const Position& at, double reach, Index rod) const;

 private:
  static constexpr Index cells_in_a_rod = 16;
  /// A cell is divided so often along y and along z, only to keep neighbours together.
  static constexpr Index finer = 4;

  int key_of(const Position& at) const;
  Points run(Index rod, Range cells) const;

  double period_;
  SourceBlock block_;
  std::vector<int> keys_;
  std::vector<int> starts_;  ///< Of each key's sources.
};

}  // namespace roofbeam::fmm::cpu
