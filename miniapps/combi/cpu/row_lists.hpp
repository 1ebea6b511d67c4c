#pragma once

#include "miniapps/combi/cpu/visits.hpp"

namespace roofbeam::combi::cpu {

/// The lists of a `GridRow`, which all grids with the same points along its axes share.
class RowLists {
 public:
  /// Without any axes, the row is one run.
  RowLists(std::span<const AxisPoints* const> axes, Index run);
  RowLists(const RowLists&) = delete;
  RowLists& operator=(const RowLists&) = delete;

  GridRow row() const { return {points_, subspace_sizes_, across_, run_, is_regular_}; }

 private:
  void extend_along(const AxisPoints& axis, std::span<const Visit> visits);

  Index run_;
  bool is_regular_;
  std::vector<Visit> points_{Visit{}};
  std::vector<Index> subspace_sizes_{1};
  std::vector<std::vector<Visit>> children_;
  std::vector<CrossAxis> across_;
};

}  // namespace roofbeam::combi::cpu
