#pragma once

#include "miniapps/ci/problem/interaction.hpp"

namespace roofbeam::ci {

/// The matrix to diagonalise.
struct Problem {
  Space space;
  Nucleus nucleus;
  Interaction interaction;  ///< With the Lawson term.
  double lawson = 0;
  /// The two-body ones of a built-in interaction, which a dry run does not make.
  std::optional<Index> counted_elements;

  // For the record.
  std::string form;                    ///< Of the file.
  std::string scaling;                 ///< Of its elements, by the mass.
  std::optional<std::string> nuclide;  ///< Where the core is known.
};

}  // namespace roofbeam::ci
