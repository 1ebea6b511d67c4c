#pragma once

#include "miniapps/ci/physics/interaction.hpp"

namespace roofbeam::ci {

/// The matrix to diagonalise.
struct Problem {
  Space space;
  Nucleus nucleus;
  Interaction interaction;  ///< With the Lawson term.
  double lawson = 0;
};

}  // namespace roofbeam::ci
