#pragma once

// The check takes a periodic cube's sources cell by cell, so that a thread works on a small part of the mesh.

#include <vector>

#include "common/system/array.hpp"
#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm::cpu {

inline constexpr Index cells_across = 8;
inline constexpr Index cells_in_the_cube = cells_across * cells_across * cells_across;

/// Of a point in the cube around the origin, with x fastest.
Index cell_of(const Position& at, double period);

/// Some of the caller's sources, in the order of their cells.
class CellOrder {
 public:
  static constexpr Index most = Index{1} << 20;

  CellOrder(const Strided& sources, const Strided& charges, Range part, double period);

  Index size() const { return starts_.back(); }
  Range in_cell(Index cell) const { return {starts_[cell], starts_[cell + 1]}; }
  /// Rows of x, y, z and q, in the cube around the origin.
  std::vector<double> rows(Range places) const;

 private:
  Strided sources_;
  Strided charges_;
  Index first_;
  double period_;
  Buffer<int> numbers_;  ///< From `first_`.
  std::vector<Index> starts_;
};

}  // namespace roofbeam::fmm::cpu
