#pragma once

// InputError and RunError must be thrown on all ranks alike, so that one rank can report them and all can end
// cleanly. Communicator::agree turns one rank's finding into everyone's. Any other exception aborts a
// program.

#include "roofbeam/base.hpp"

namespace roofbeam {

inline constexpr int exit_failed = 1;     ///< After a RunError.
inline constexpr int exit_bad_input = 2;  ///< After an InputError.

}  // namespace roofbeam
