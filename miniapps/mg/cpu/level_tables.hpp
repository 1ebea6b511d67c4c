#pragma once

#include <optional>

#include "miniapps/mg/cpu/kernels/kernels.hpp"
#include "miniapps/mg/plan/blocking.hpp"

namespace roofbeam::mg::cpu {

/// All that the kernels need to know of one rank's part of a level.
struct LevelTables {
  LevelTables(const Plan& whole, std::size_t index, const Shape& its_position, const MemorySpace& memory);

  GridTransfer make_restriction(const std::array<Weighting, 3>& sampling) const;
  const Stencil& stencil_for(const GridField& field) const {
    return outer_stencil && !field.is_single() ? *outer_stencil : stencil;
  }
  /// Whether a row's cells lie apart in the user's array.
  bool transposes() const { return strides[2] != 1; }

  const LevelPlan& plan;
  Shape position;
  FieldLayout layout;
  FieldLayout image;  ///< Of what it restricts to.
  Shape strides;      ///< In the user's array.
  Blocking blocking;
  Stencil stencil;
  std::optional<Stencil> outer_stencil;  ///< In double, on the finest level of a mixed plan.
  GridTransfer restriction;
  GridTransfer interpolation;
};

}  // namespace roofbeam::mg::cpu
